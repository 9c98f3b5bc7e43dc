import numpy as np
import pytest
import shapely
from helpers import band_of, bands_of, extent, layer, points, write_raster
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import signal

from airform.algorithms import convolution
from airform.algorithms.convolution import Kernel, convolution_map
from airform.algorithms.emissions import emission_per_cell
from airform.algorithms.grid import Grid
from airform.algorithms.rasters import ArrayRaster
from airform.algorithms.scene import Sources
from airform.algorithms.tiling import mosaic

corners = st.lists(st.tuples(*[st.integers(-40, 140).map(lambda step: step / 2)] * 2), min_size=3, max_size=6)


@pytest.mark.parametrize(
    ("kind", "geometry", "kg_h"),
    [
        ("LineString", shapely.LineString([(3, 1), (303, 401), (303, 701)]), 2.5 * 0.8),
        ("Point", shapely.Point(7, 7), 2.5),
        ("Polygon", shapely.Point(50, 50).buffer(33).difference(shapely.box(40, 40, 60, 60)), 2.5),
    ],
)
def test_mass_is_conserved(run, kind, geometry, kg_h):
    result = run("emissionraster", INPUT=layer(kind, [geometry], e=[2.5]), EMISSION_FIELD="e", CELL_SIZE=3)
    assert band_of(result["OUTPUT"]).sum() == pytest.approx(kg_h, rel=1e-6)
    assert result["TOTAL"] == pytest.approx(kg_h, rel=1e-9)


def test_traffic_times_the_factor_is_the_emission(run):
    road = layer("LineString", [shapely.LineString([(0, 0), (500, 0)])], aadt=[24_000])
    assert run("emissionraster", INPUT=road, TRAFFIC_FIELD="aadt", EMISSION_FACTOR=0.5)["TOTAL"] == pytest.approx(0.25)


def test_points_have_no_traffic(run):
    with pytest.raises(Exception, match="holds points or polygons"):
        run("emissionraster", INPUT=points((0, 0), aadt=[5]), TRAFFIC_FIELD="aadt")


@given(corners, st.booleans())
def test_each_cell_gets_what_lies_in_it(xy, is_area):
    # Off the cells' borders, where either neighbour may claim a line.
    hull = shapely.MultiPoint(np.array(xy) + 0.01).convex_hull
    assume(hull.area > 1e-6)
    shape = hull if is_area else hull.boundary
    grid = Grid(0, 50, 10, 5, 5)
    parts = shapely.intersection(shapely.box(*np.hstack([grid.centres() - 5, grid.centres() + 5]).T), shape)
    expected = shapely.area(parts) / shape.area if is_area else shapely.length(parts) / 1000
    assert emission_per_cell(Sources(np.array([shape]), np.ones(1)), grid).ravel() == pytest.approx(expected, abs=1e-9)


@pytest.fixture
def spot(tmp_path):
    values = np.zeros((301, 301), np.float32)
    values[150, 150] = 5
    return write_raster(tmp_path / "spot.tif", values)


def test_gaussians_keep_the_mass_and_have_their_scale(run, spot):
    bands = bands_of(run("emissionconvolution", INPUT=spot)["OUTPUT"])
    assert list(bands) == [f"emission_gauss_{scale}" for scale in (2, 4, 8, 16, 32)]
    offsets_m = (np.arange(301) - 150) * 2.0
    for scale, band in zip((2, 4, 8, 16, 32), bands.values(), strict=True):
        assert band.min() == 0
        assert band.sum() == pytest.approx(5, rel=1e-3)
        assert np.sqrt(band.sum(axis=0) @ offsets_m**2 / 5) == pytest.approx(scale, rel=0.05)


@pytest.mark.parametrize(("wind", "bearing"), [(270, 90), (0, 180), (37, 217)])
def test_the_plume_lies_downwind(run, spot, wind, bearing):
    plume = bands_of(run("emissionconvolution", INPUT=spot, WIND_DIRECTION=wind)["OUTPUT"])["emission_upwind_32"]
    offsets = np.arange(301) - 150
    east, north = plume.sum(axis=0) @ offsets, -plume.sum(axis=1) @ offsets
    assert np.degrees(np.arctan2(east, north)) % 360 == pytest.approx(bearing, abs=1)


def test_nothing_wraps_round_and_sources_outside_the_extent_count(run, tmp_path):
    values = np.zeros((100, 100), np.float32)
    values[50, 1] = 1
    source = write_raster(tmp_path / "edge.tif", values)
    whole = band_of(run("emissionconvolution", INPUT=source, SCALES="16")["OUTPUT"])
    part = band_of(run("emissionconvolution", INPUT=source, SCALES="16", EXTENT=extent(20, 0, 200, 200))["OUTPUT"])
    assert not whole[:, 40:].any()
    assert part.sum() > 0.1
    assert part == pytest.approx(whole[:, 10:], abs=1e-8)


def test_tiles_equal_one_plain_convolution(monkeypatch):
    monkeypatch.setattr(convolution, "_TILE_CELLS", 40)
    grid, values = Grid(0, 0, 2, 130, 170), np.random.default_rng(0).exponential(size=(130, 170)) ** 4
    kernels = [Kernel(2), Kernel(8), Kernel(16, 200)]
    tiles = list(convolution_map(ArrayRaster(grid, values), kernels, grid))
    assert len(tiles) > 4
    for kernel, band in zip(kernels, mosaic(grid, tiles), strict=True):
        assert band == pytest.approx(signal.convolve2d(values, kernel.weights(2), "same"), abs=1e-6 * values.max())
