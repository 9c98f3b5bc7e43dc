from collections.abc import Iterable

from qgis.core import QgsProcessingOutputNumber

from .. import parameters as p
from .. import shared
from ..base import Algorithm, Definition
from ..job import Job
from ..resources import tr


class ComparePlans(Algorithm):
    theme = "assessment"

    def displayName(self) -> str:
        return tr("Compare two plans")

    def explanation(self) -> list[str]:
        return [
            tr(
                "Maps plan B minus plan A, and says where B is better, where it is worse, and where the model "
                "cannot tell."
            ),
            tr(
                "Only ground that is open in both plans counts, so building over a hot spot is not a gain. Plan B "
                "takes from plan A each layer and field that it does not name itself."
            ),
            tr("With no model, the built-in screening model compares the NOx that the roads add."),
        ]

    def definitions(self) -> Iterable[Definition]:
        as_in_a = tr("Leave it empty if it is as in plan A.")
        return [
            shared.model(),
            *shared.scene(),
            p.vector("BUILDINGS_B", tr("Buildings of plan B"), as_in_a, p.POLYGONS, optional=True),
            p.vector("ROADS_B", tr("Roads of plan B"), as_in_a, p.LINES, optional=True),
            *shared.conditions(),
            *shared.grid(None),
            *p.advanced(
                p.field("HEIGHT_FIELD_B", tr("Height field of plan B"), as_in_a, "BUILDINGS_B"),
                p.field("FLOORS_FIELD_B", tr("Floors field of plan B"), as_in_a, "BUILDINGS_B"),
                p.field("EMISSION_FIELD_B", tr("Emission field of plan B"), as_in_a, "ROADS_B"),
                p.vector("TREES_B", tr("Trees of plan B"), as_in_a, p.GEOMETRIES, optional=True),
                p.flag(
                    "CHANGED_ONLY",
                    tr("Map only what the differences can reach"),
                    tr("Much faster for a small edit in a large district. The means are then over that ground alone."),
                ),
            ),
            p.raster_output("OUTPUT", tr("Change"), tr("Bands change (B minus A), plan_a, plan_b, form and traffic.")),
            p.raster_output(
                "VERDICT",
                tr("Verdict"),
                tr("-1 is better, 1 worse, 0 cannot tell, and 2 outside the training range."),
                optional=True,
            ),
            shared.report(),
            *(QgsProcessingOutputNumber(name, label) for name, label in _figures().items()),
            shared.summary(),
        ]

    def run_job(self, job: Job) -> None:
        from ...algorithms.assessment.balance import Balance, floor_area_m2
        from ...algorithms.assessment.comparison import BANDS, Comparison
        from ...algorithms.assessment.verdicts import STYLES, Verdict
        from ...algorithms.reports.page import Page
        from .. import layers
        from ..layers.plans import Plans

        model = layers.read_model(job)
        plans = Plans(job, model)
        prediction, crs = layers.read_prediction(job, model, plans.first.frame, trust=False), plans.first.frame.crs
        for reader in (plans.first, plans.second):
            prediction.require(reader.without_features())
        before, after, whole = plans.read(prediction.reach_m, model.cell_m)
        comparison, quantity = Comparison(prediction, before, after, job.flag("CHANGED_ONLY")), prediction.quantity
        grid = comparison.changed_part(whole) if comparison.changed_only else whole
        tiles, balance = comparison.on_grid(grid, job.progress(0, 0.95)), Balance(grid)
        output = layers.RasterOutput(job, "OUTPUT", crs, grid, [(name, quantity.unit) for name in BANDS], quantity)
        verdict = layers.RasterOutput(job, "VERDICT", crs, grid, [("verdict", "-")]) if job.given("VERDICT") else None
        for tile, bands in tiles:
            balance.add(tile, bands)
            output.write(tile, bands[:-1])
            if verdict:
                verdict.write(tile, bands[-1:])
        output.finish(output.ramp(layers.styles.CHANGE))
        if verdict:
            verdict.finish(layers.styles.classes({int(kind): style for kind, style in STYLES.items()}))
        figures = [
            *map(balance.mean, BANDS),
            *map(balance.area_m2, (Verdict.BETTER, Verdict.WORSE, Verdict.CANNOT_TELL, Verdict.OUTSIDE)),
            floor_area_m2(after, grid) - floor_area_m2(before, grid),
        ]
        job.results |= dict(zip(_figures(), figures, strict=True))
        layers.write_summary(job, balance.summary(quantity.unit))

        def report() -> Page:
            from ...algorithms.reports.comparison import comparison_report

            return comparison_report(comparison, balance, job.notes)

        layers.write_report(job, report)


def _figures() -> dict[str, str]:
    return {
        "MEAN_CHANGE": tr("Mean change"),
        "MEAN_A": tr("Mean of plan A"),
        "MEAN_B": tr("Mean of plan B"),
        "FORM_CHANGE": tr("Mean change from urban form"),
        "TRAFFIC_CHANGE": tr("Mean change from traffic"),
        "AREA_BETTER": tr("Area that is better (m2)"),
        "AREA_WORSE": tr("Area that is worse (m2)"),
        "AREA_UNCLEAR": tr("Area where the model cannot tell (m2)"),
        "AREA_OUTSIDE": tr("Area outside the training range (m2)"),
        "FLOOR_AREA_CHANGE": tr("Change of floor area (m2)"),
    }


ALGORITHM = ComparePlans
