from collections.abc import Iterable

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class EmissionConvolution(Algorithm):
    theme = "features"

    def displayName(self) -> str:
        return tr("Emission convolutions")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Spreads an emission raster with Gaussian kernels at several scales and, given a wind, with kernels "
                "that gather what lies upwind."
            ),
            tr(
                "Each kernel gives one band in the input's unit, and keeps its mass. Sources outside the extent "
                "count if they are within reach. The kernels pass through buildings."
            ),
        ]

    def definitions(self) -> Iterable[Definition]:
        return [
            p.raster(
                "INPUT", tr("Emission raster"), tr("An amount in each cell, such as kg/h. Nodata counts as zero.")
            ),
            p.text("SCALES", tr("Gaussian scales (m)"), tr("Standard deviations, separated by commas."), "2,4,8,16,32"),
            shared.wind_direction(tr("Without it, there are no upwind bands.")),
            *p.advanced(
                p.text("UPWIND_SCALES", tr("Upwind scales (m)"), tr("How far upwind each kernel gathers."), "16,32,64"),
                p.extent("EXTENT", tr("Extent"), tr("By default, that of the raster.")),
            ),
            p.raster_output(
                "OUTPUT", tr("Convolutions"), tr("Bands emission_gauss_2 and so on, then emission_upwind_16 and so on.")
            ),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.convolution import Kernel, convolution_map
        from .. import layers

        kernels = [Kernel(scale) for scale in job.distances("SCALES")]
        if job.given("WIND_DIRECTION"):
            kernels += [Kernel(scale, job.number("WIND_DIRECTION")) for scale in job.distances("UPWIND_SCALES")]
        source = layers.RasterSource.of(job, "INPUT")
        reader = layers.SceneReader.of(job, [source.placed])
        emissions = source.band(reader.frame)
        grid = reader.window_of(emissions.grid)
        tiles = convolution_map(emissions, kernels, grid, job.progress())
        output = layers.RasterOutput(job, "OUTPUT", reader.frame.crs, grid, [(kernel.name, "") for kernel in kernels])
        output.write_all(tiles).finish(output.ramp(layers.styles.POLLUTION))


ALGORITHM = EmissionConvolution
