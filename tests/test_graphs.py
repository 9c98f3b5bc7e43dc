"""The model graphs, run from the toolbox as a user would."""

import numpy as np
import processing
import pytest
import shapely
from helpers import band_of, bands_of, columns_of, extent, layer, points, write_raster
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProject

from tools import ROOT, headless

BLOCKS = [shapely.box(x, y, x + 36, y + 24) for x in (-40, 4) for y in (-34, 10)]


@pytest.fixture
def run_graph(run, tmp_path):
    headless.start()

    def run_with_all_outputs(name, **parameters):
        graph = QgsApplication.processingRegistry().algorithmById(f"airform:{name}")
        outputs = {own.name(): "TEMPORARY_OUTPUT" for own in graph.destinationParameterDefinitions()}
        return processing.run(graph.id(), parameters | outputs)

    yield run_with_all_outputs
    QgsProject.instance().clear()


def plan(height, blocks=BLOCKS):
    return layer("Polygon", blocks, height=[float(height)] * len(blocks))


def road(emission=0.5):
    return layer("LineString", [shapely.LineString([(-60, 0), (60, 0)])], nox=[emission])


def test_every_graph_is_in_the_toolbox_and_fits_its_steps(run):
    headless.start()
    provider = QgsApplication.processingRegistry().providerById("airform")
    for _ in range(2):
        graphs = [own for own in provider.algorithms() if isinstance(own, QgsProcessingModelAlgorithm)]
        assert len(graphs) == len(list((ROOT / "resources" / "models").glob("*.model3"))) >= 3
        for graph in graphs:
            assert graph.validate() == (True, []) and graph.canExecute()[0]
            for step in graph.childAlgorithms().values():
                assert all(map(step.algorithm().parameterDefinition, step.parameterSources()))
        provider.refreshAlgorithms()


def test_monitors_to_map(run_graph, tmp_path):
    random = np.random.default_rng(0)
    lights, cells = random.uniform(0, 10, (20, 20)), random.permutation(400)[:60]
    xy = np.column_stack([cells % 20 * 100 + 50, 1950 - cells // 20 * 100])
    found = run_graph(
        "Monitors to map",
        INPUT=points(*xy, no2=10 + 3 * lights.ravel()[cells]),
        TARGET_FIELD="no2",
        RASTERS=[write_raster(tmp_path / "lights.tif", lights, cell=100)],
        METHOD="linear",
        CELL_SIZE=100,
        EXTENT=extent(0, 0, 2000, 2000),
    )
    np.testing.assert_allclose(band_of(found["concentration"]), 10 + 3 * lights, rtol=0.02)
    assert np.mean(bands_of(found["trust"])["in_range"]) > 0.5


def test_simulations_to_a_new_plan(run_graph, run):
    fields = {"HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox", "WIND_DIRECTION": 0}
    roads, *plans = QgsProject.instance().addMapLayers([road(), plan(9), plan(16), plan(30), plan(21)])
    *maps, truth = (run("predictraster", BUILDINGS=own, ROADS=roads, **fields)["OUTPUT"] for own in plans)
    columns = {"concentration": maps, "buildings": [own.id() for own in plans[:3]], "roads": [roads.id()] * 3}
    found = run_graph(
        "Simulations to a new plan",
        RUNS=layer("None", [None] * 3, wind_direction=[0.0] * 3, **columns),
        RUNS_HEIGHT_FIELD="height",
        RUNS_EMISSION_FIELD="nox",
        METHOD="loglinear",
        BUILDINGS=plans[3],
        ROADS=roads,
        **fields,
    )
    predicted, truth = band_of(found["concentration"]), band_of(truth)
    assert 1 - np.nanmean((predicted - truth) ** 2) / np.nanvar(truth) > 0.8


def test_plan_comparison_to_exposure(run_graph):
    found = run_graph(
        "Plan comparison to exposure",
        BUILDINGS=plan(18),
        HEIGHT_FIELD="height",
        ROADS=road(),
        EMISSION_FIELD="nox",
        ROADS_B=road(0.0),
        WIND_TABLE=layer("None", [None] * 2, wind_direction=[0.0, 180.0], wind_speed=[2.0, 3.0]),
        BACKGROUND=8,
    )
    table = columns_of(found["exposure"])
    means = dict(zip(table["map"], table["weighted_mean"], strict=True))
    assert means["Plan A"] > 9 and means["Plan B"] == pytest.approx(8, abs=0.05)
    assert np.nanmax(band_of(found["change"])) <= 0
