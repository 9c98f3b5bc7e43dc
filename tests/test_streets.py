import numpy as np
import pytest
import shapely
from helpers import bands_of, extent, layer, points, sample_scene

from airform.algorithms.features import registry
from airform.algorithms.features.families.street import STREET_FEATURES
from airform.algorithms.grid import Grid
from airform.algorithms.simulations import FEATURE_SETS
from airform.algorithms.tiling import mosaic, over_tiles
from airform.algorithms.weather import Situation


@pytest.fixture(scope="module")
def canyon(run):
    """A street 20 m wide from south to north, with a closed yard in the taller block to its east."""
    blocks = [shapely.box(0, 0, 40, 200), shapely.box(60, 0, 120, 200).difference(shapely.box(80, 80, 100, 120))]
    scene = {"BUILDINGS": layer("Polygon", blocks, height=[10, 30]), "TREES": points((50, 20), height=[12])}

    def at(x, y, wind):
        grid = {"EXTENT": extent(0, 0, 120, 200), "CELL_SIZE": 1}
        bands = bands_of(run("streetgeometry", **scene, **grid, HEIGHT_FIELD="height", WIND_DIRECTION=wind)["OUTPUT"])
        return {name: band[int(200 - y), int(x)] for name, band in bands.items()}

    return at


def test_a_canyon_in_a_cross_wind(canyon):
    cell = canyon(45.5, 100.5, 270)
    assert (cell["upwind_distance"], cell["upwind_height"]) == (6, 10)
    assert (cell["downwind_distance"], cell["downwind_height"]) == (15, 30)
    assert (cell["nearest_distance"], cell["nearest_height"], cell["nearest_direction"]) == (6, 10, 0)
    assert (cell["height_to_width"], cell["crosswind"]) == (1, 1)
    assert (cell["building_height"], cell["street"], cell["courtyard"]) == (0, 1, 0)


def test_directions_follow_the_wind(canyon):
    along = canyon(45.5, 100.5, 180)
    assert (along["nearest_direction"], along["crosswind"], along["upwind_height"]) == (90, 0, 0)
    assert canyon(45.5, 100.5, 90)["upwind_height"] == 30


def test_yards_roofs_and_trees(canyon):
    yard, roof = canyon(90.5, 100.5, 0), canyon(70.5, 100.5, 0)
    assert (yard["courtyard"], yard["street"]) == (1, 0)
    assert (roof["building_height"], roof["street"], roof["canopy_height"]) == (30, 0, 0)
    assert canyon(50.5, 20.5, 0)["canopy_height"] == 12


def test_tiled_features_equal_untiled():
    scene = sample_scene("b_built").with_no_trees_as_bare()
    grid, wind = Grid.around(scene.buildings.bounds, 2), Situation(200)
    for name_group in (FEATURE_SETS["all"], [feature.name for feature in STREET_FEATURES], ["BD_100", "AH_50"]):
        whole = registry.on_grid(name_group, scene, grid, wind)

        def work(part, tile, names=name_group):
            return registry.on_grid(names, part, tile, wind)

        tiled = mosaic(grid, over_tiles(work, scene, grid.tiles(90), 1.1 * registry.reach_m(name_group)))
        for name, one, other in zip(name_group, whole, tiled, strict=True):
            assert np.allclose(one, other, rtol=1e-4, atol=1e-4 * np.nanmax(one), equal_nan=True), name
