"""The choices that a user can make about training. Free of numpy, so that listing them costs QGIS no time."""

from dataclasses import dataclass

METHODS = {
    "auto": "the best of several, or a blend",
    "constant": "constant baseline",
    "linear": "linear regression",
    "ridge": "ridge regression",
    "loglinear": "log-linear regression",
    "poisson": "Poisson regression",
    "zip": "zero-inflated Poisson regression",
    "tree": "decision tree",
    "forest": "random forest",
    "gbrt": "gradient boosted trees (GBRT)",
    "lightgbm": "LightGBM",
    "svr": "support vector regression (SVR)",
    "logsvr": "log-SVR",
    "gp": "Gaussian process",
    "escape": "ESCAPE supervised linear regression",
    "monotone": "ridge with physical signs",
    "spatial": "ridge with physical signs and kriged residuals",
    "extratrees": "extremely randomised trees",
}
VALIDATIONS = ("auto", "plan", "plan_wind", "site", "spatial", "time", "random")
SELECTIONS = ("auto", "forward", "none")
SEARCHES = ("none", "grid", "random")


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    validation: str = "auto"
    folds: int = 5
    selection: str = "auto"
    """`auto` selects for the linear and kernel methods, where it is fast. `forward` refits for each trial."""
    search: str = "none"
    search_trials: int = 8
    kernel_rows: int = 2500
    """SVR and the Gaussian process train on a seeded sample of this many rows."""
    seed: int = 0
