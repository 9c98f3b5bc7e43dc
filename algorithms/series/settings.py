"""The choices that a user can make about a map series. Free of numpy, so that listing them costs QGIS no time."""

from dataclasses import dataclass

METHODS = {
    "auto": "the kernel or ridge, whichever validates better",
    "kernel": "level times pattern, by kernel regression",
    "mlp": "a neural network on principal components (MLP-PCA)",
    "ridge": "ridge regression",
    "lightgbm": "LightGBM for each terrain class",
}
TERRAIN_CLASSES = ("other", "greenery", "roads", "buildings")
MAX_MAPS = 8784


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    training_sizes: tuple[int, ...] = ()
    """How many maps each validation learns from. By default, four sizes from half of the maps on."""
    components: int | None = None
    """Of the MLP. By default they are chosen by cross-validation."""
    trees: int = 500
    tree_rows: int = 200_000
    """LightGBM learns from a seeded sample of this many pairs of a map and a cell."""
    most_maps: int | None = None
    """A longer archive is sampled. By default, as many as fit in 2 GB, up to 2,000."""
    seed: int = 0
