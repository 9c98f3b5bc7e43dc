"""Stores a small model of each kind in tests/stored, with what it predicts. Run it once for each new format version.

Every later release must open these files and predict the same, so the files of a released version are never replaced.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsVectorLayer

from airform.algorithms.model import BUILT_IN
from airform.algorithms.modelfile import FORMAT_VERSION

from . import ROOT
from .headless import run

STORED = ROOT / "tests" / "stored"
SAMPLE = ROOT / "resources" / "sample"
FIELDS = {"HEIGHT_FIELD": "height", "EMISSION_FIELD": "nox_kg_km_h"}
SCENE = {**FIELDS, **{part.upper(): f"{SAMPLE}/b_built.gpkg|layername={part}" for part in ("buildings", "roads")}}
SITES = {"INPUT": STORED / "sites.csv", "INPUT_CRS": "EPSG:3067"}
"""Points in the sample district, with the simulated NOx there."""

_METHODS = ("auto", "zip", "forest", "logsvr", "gp", "spatial")
_RESULTS = ("predicted", "lower", "upper", "dissimilar")


def predictions(model: Path) -> dict[str, list[Any]]:
    rows: QgsVectorLayer = run("predictpoints", MODEL=model, **SITES, **SCENE, WIND_DIRECTION=200)["OUTPUT"]
    return {name: [row[name] for row in rows.getFeatures()] for name in _RESULTS}


def main() -> None:
    folder = STORED / f"places-v{FORMAT_VERSION}"
    if folder.exists():
        sys.exit(f"{folder.name} is already stored.")
    folder.mkdir()
    shutil.copy(BUILT_IN, folder)
    runs = {"RUNS": SAMPLE / "runs.csv", **FIELDS, "ROWS": 1000}
    run("trainsimulations", **runs, METHOD="lightgbm", OUTPUT=folder / "simulations.airform")
    for method in _METHODS:
        run(
            "trainpoints",
            **SITES,
            **SCENE,
            TARGET_FIELD="nox",
            METHOD=method,
            OUTPUT=folder / f"monitors_{method}.airform",
        )
    for model in folder.glob("*.airform"):
        rounded = {name: np.round(values, 5).tolist() for name, values in predictions(model).items()}
        model.with_suffix(".json").write_text(json.dumps(rounded) + "\n", "utf-8")


if __name__ == "__main__":
    main()
