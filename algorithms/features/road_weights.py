"""How much each metre of road counts towards a feature."""

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..scene import Sources
from ..tables.table import named


def road_weights(roads: Sources, kind: str, subject: str) -> Floats:
    """`road` is 1 for the class `subject`, or for all with none. `traffic` is that field. `emitted` is kg/(m h)."""
    if kind == "road":
        return np.asarray(roads.classes == subject if subject else np.ones(len(roads)), dtype=float)
    weights = named(roads.traffic, subject) if kind == "traffic" else roads.emissions
    if weights is None:
        raise InputError(f"The roads have no {subject or 'emissions'}.")
    return weights if kind == "traffic" else weights / 1000
