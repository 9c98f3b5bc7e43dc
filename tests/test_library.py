"""The wheel, installed in a virtual environment outside the checkout, where QGIS cannot be imported."""

import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import band_of, code_blocks, write_raster

from airform.algorithms import api
from airform.algorithms.geotiff import GeoTiff
from tools import ROOT

WIDE_MAP = """
    wide, survey = api.Grid.over((x - 2500, y, x + 2500, y + 200), 5), api.Survey(radii_m=[50])
    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        for name, executor in (("threads", None), ("dask", client.get_executor(pure=False))):
            write_geotiff(f"{name}.tif", wide, survey.on_grid(scene, wide, executor=executor))
    import sys
    assert "site-packages" in api.__file__ and not {"qgis", "osgeo", "sklearn"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """In which the manual's scripts have run."""
    folder = tmp_path_factory.mktemp("library")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(*command):
        subprocess.run(command, cwd=folder, env=environment, check=True)

    call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "--no-index", ROOT)
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    call("venv/bin/python", "-m", "pip", "install", "-q", "--no-index", *folder.glob("*.whl"))
    (folder / "script.py").write_text(code_blocks("library.md", "python") + WIDE_MAP)
    call("venv/bin/python", "script.py")
    return folder


def test_a_short_script_goes_from_geometries_to_a_map_that_the_plugin_understands(run, folder):
    nox = band_of(folder / "nox.tif")
    assert np.isnan(nox[50, 30])
    assert nox[50, 50] > 10 * nox[50, 10]
    with pytest.raises(Exception, match="It is NOx"):
        run("exposure", INPUT=folder / "nox.tif")


def test_maps_from_a_dask_cluster_are_identical(folder):
    assert np.array_equal(band_of(folder / "nox_on_dask.tif"), band_of(folder / "nox.tif"), equal_nan=True)
    assert (folder / "dask.tif").read_bytes() == (folder / "threads.tif").read_bytes()


def test_a_file_is_read_with_its_scale_and_nodata(tmp_path):
    raster = GeoTiff(write_raster(tmp_path / "scaled.tif", np.uint16([[0, 10, 65535]]), scale=(0.5, 1), nodata=65535))
    assert np.array_equal(raster.read(raster.grid), [[1, 6, np.nan]], equal_nan=True)
    with pytest.raises(api.AirFormError, match="metres"):
        GeoTiff(write_raster(tmp_path / "degrees.tif", np.ones((2, 2)), crs="EPSG:4326", origin=(24, 60))).read(
            raster.grid
        )
