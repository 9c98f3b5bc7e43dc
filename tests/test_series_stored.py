"""Model files of format 1 must open in every later release. They were trained on the simulated maps of data/hourly."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import bands_of

from airform.algorithms.modelfile import load_model
from airform.algorithms.series.model import SeriesModel
from airform.algorithms.series.settings import METHODS
from tools import ROOT

STORED = ROOT / "tests" / "stored"
EXPECTED = json.loads((STORED / "series-v1-expected.json").read_text())


@pytest.mark.parametrize("method", [name for name in METHODS if name != "auto"])
def test_a_stored_model_predicts_as_it_did_with_no_training_library(run, monkeypatch, method):
    for library in ("sklearn", "lightgbm", "threadpoolctl"):
        monkeypatch.setitem(sys.modules, library, None)
    inputs = {"MODEL": STORED / f"series-v1-{method}.airform", "TABLE": STORED / "series-v1-hours.csv"}
    result = run("predictmapseries", **inputs)
    maps = np.array([band[np.isfinite(band)] for band in bands_of(result["OUTPUT"]).values()])
    assert maps == pytest.approx(np.array(EXPECTED[method]), rel=1e-4, abs=1e-3)
    assert "With a missing reading: 1. Unlike any in training: 1." in result["SUMMARY"]


def test_a_model_whose_maps_do_not_fill_its_raster_is_refused():
    model = load_model(STORED / "series-v1-kernel.airform", SeriesModel)
    with pytest.raises(ValueError, match="do not fit its raster"):
        replace(model, layout=replace(model.layout, rows=1_000_000))
