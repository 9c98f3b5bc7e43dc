"""scikit-learn and LightGBM: imported when first needed, and their models reduced to plain forms."""

import os
import sys
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import MissingLibraryError
from .forms import KernelExpansion, Mlp
from .trees import Tree, TreeEnsemble

PACKAGES = {"sklearn": "scikit-learn", "lightgbm": "lightgbm"}


def is_installed(library: str) -> bool:
    try:
        return find_spec(library) is not None
    except ValueError:
        return False


def require(module: str) -> Any:
    library = module.partition(".")[0]
    try:
        return import_module(module)
    except (ImportError, OSError) as error:
        raise MissingLibraryError(
            f"This method needs {PACKAGES[library]}, which cannot be loaded ({error}). {install_advice([library])}"
        ) from error


def install_advice(libraries: list[str]) -> str:
    """The command for this Python. It pins numpy and scipy, since replacing QGIS's own breaks QGIS."""
    packages = " ".join(PACKAGES[library] for library in libraries)
    pip = f"-m pip install --user {packages} {' '.join(_pins())}"
    if (Path(sys.prefix) / "conda-meta").is_dir():
        where, command = "In a terminal", f'conda install -p "{sys.prefix}" -c conda-forge {packages}'
    elif "FLATPAK_ID" in os.environ:
        where, command = "In a terminal", f"flatpak run --command=python3 {os.environ['FLATPAK_ID']} {pip}"
    elif sys.platform == "win32":
        where, command = "In the OSGeo4W Shell", f"python {pip}"
    elif sys.platform == "darwin":
        # Inside QGIS, sys.executable is QGIS itself, and its Python lies beside it.
        beside = Path(sys.executable).parent
        python = next((path for path in (beside / "python", beside / "bin/python3") if path.exists()), "python3")
        where, command = "In Terminal", f'"{python}" {pip}'
        command += " && brew install libomp" if "lightgbm" in libraries else ""
    else:
        where, command = "In a terminal", f"python3 {pip} --break-system-packages"
    return f"{where}, run this, and then restart QGIS: {command}"


def _pins() -> list[str]:
    pins = []
    for package in ("numpy", "scipy"):
        try:
            pins.append(f"{package}=={version(package)}")
        except PackageNotFoundError:
            pins.append(f"{package}=={import_module(package).__version__}")
    return pins


def from_sklearn_trees(estimators: list[Any], weight: float, offset: float = 0.0) -> TreeEnsemble:
    """`offset` + `weight` * the sum of DecisionTreeRegressors."""
    trees = [estimator.tree_ for estimator in estimators]
    return TreeEnsemble.of(
        (Tree(t.feature, t.threshold, t.children_left, t.children_right, t.value[:, 0, 0] * weight) for t in trees),
        offset,
    )


def from_lightgbm(booster: Any) -> TreeEnsemble:
    """The raw score of a booster that was trained with no missing values and no categorical splits."""
    blocks = booster.model_to_string().partition("end of trees")[0].split("\nTree=")[1:]
    return TreeEnsemble.of(_lightgbm_tree(block) for block in blocks)


def _lightgbm_tree(block: str) -> Tree:
    lines = dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
    feature, threshold, left, right, value = (
        np.array(lines[key].split(), dtype=float)
        for key in ("split_feature", "threshold", "left_child", "right_child", "leaf_value")
    )
    splits, at_leaves = len(feature), np.full(len(value), -1)

    def node(child: Any) -> Any:
        # LightGBM numbers leaf k as ~k. Here the leaves follow the splits.
        return np.concatenate([np.where(child < 0, splits - 1 - child, child).astype(int), at_leaves])

    return Tree(
        np.concatenate([feature.astype(int), at_leaves]),
        np.concatenate([threshold, at_leaves]),
        node(left),
        node(right),
        np.concatenate([np.zeros(splits), value]),
    )


def from_svr(svr: Any) -> KernelExpansion:
    """An SVR with an RBF kernel and a numeric gamma."""
    return KernelExpansion(svr.support_vectors_, svr.dual_coef_[0], float(svr.intercept_[0]), (2 * svr.gamma) ** -0.5)


def from_mlp(mlp: Any) -> Mlp:
    return Mlp(tuple(mlp.coefs_), tuple(mlp.intercepts_))
