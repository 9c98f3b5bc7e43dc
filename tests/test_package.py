"""The built zip, in a clean profile of a QGIS that has only numpy, scipy and shapely."""

import ast
import configparser
import os
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from helpers import SAMPLE, band_of, bands_of, code_blocks, columns_of, sample_plan

from tools import ROOT
from tools.profiles import Profile

ABSENT = ("sklearn", "lightgbm", "rasterio", "threadpoolctl", "distributed", "pandas")
PLAN = {**sample_plan("b_built"), "WIND_DIRECTION": 225}


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({ABSENT}))")
    return Profile(
        folder, PYTHONPATH=os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")]), SAMPLE=str(SAMPLE)
    )


def test_the_command_line_recipes(profile):
    profile.call("bash", "-ec", code_blocks("recipes.md", "sh"))
    assert "FAI_100" in bands_of(profile.folder / "morphology.tif")
    assert np.nanmin(band_of(profile.folder / "no2.tif")) >= 11.99
    assert len(columns_of(profile.folder / "exposure.csv")["standard"]) == 4


def test_it_compares_plans_as_the_checkout_does(run, profile):
    plans = {**PLAN, **sample_plan("b_redesign", "_B")}
    installed = profile.run("compareplans", **plans, OUTPUT="change.tif", VERDICT="verdict.tif")
    assert installed["MEAN_CHANGE"] == pytest.approx(run("compareplans", **plans)["MEAN_CHANGE"], rel=1e-4)


def test_it_predicts_with_trees_that_it_could_not_train(run, profile):
    runs = {"RUNS": SAMPLE / "runs.csv", "HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox_kg_km_h"}
    settings = {**runs, "METHOD": "lightgbm", "FEATURES": "paper", "ROWS": 4000}
    with pytest.raises(RuntimeError, match=r"needs lightgbm.*install"):
        profile.run("trainsimulations", **settings, OUTPUT="refused.airform")
    model = run("trainsimulations", **settings)["OUTPUT"]
    profile.run("predictraster", MODEL=model, **PLAN, OUTPUT=profile.folder / "map.tif")
    expected = band_of(run("predictraster", MODEL=model, **PLAN)["OUTPUT"])
    assert np.allclose(band_of(profile.folder / "map.tif"), expected, rtol=1e-5, equal_nan=True)


def test_the_zip_keeps_the_plugin_repositorys_rules(profile):
    (path,) = profile.folder.glob("*.zip")
    with zipfile.ZipFile(path) as archive:
        names, metadata = archive.namelist(), configparser.ConfigParser()
        metadata.read_string(archive.read("airform/metadata.txt").decode())
    assert path.stat().st_size < 25e6
    assert {"airform/LICENSE", "airform/__init__.py", f"airform/{metadata['general']['icon']}"} <= set(names)
    assert not [name for name in names if re.search(r"^(?!airform/)|/\.|/tests/|__pycache__|\.(so|dll|exe|pyd)$", name)]
    assert all(metadata["general"][key] for key in ("name", "qgisMinimumVersion", "description", "about", "version"))
    assert f'version = "{metadata["general"]["version"]}"' in (ROOT / "pyproject.toml").read_text()


def test_bandit_finds_nothing(profile):
    plugin = profile.folder / "profiles" / "default" / "python" / "plugins" / "airform"
    scan = subprocess.run([sys.executable, "-m", "bandit", "-q", "-r", plugin], capture_output=True, text=True)
    assert scan.returncode == 0, scan.stdout


def test_imports_point_one_way():
    for folder, banned in (("algorithms", {"ui", "processing_provider"}), ("processing_provider", {"ui"})):
        for path in (ROOT / folder).rglob("*.py"):
            imports = [
                node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)
            ]
            assert not {(node.module or "").split(".")[0] for node in imports} & {*banned, "airform"}, path
