"""The four forms that every fitted model is reduced to, so that numpy alone can evaluate it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Floats, batches
from ..modelfile import check
from .trees import TreeEnsemble

_CACHED_PAIRS = 1 << 17


@dataclass(frozen=True, eq=False)
class Linear:
    coefficients: Floats
    intercept: float

    def accepts(self, width: int) -> bool:
        return self.coefficients.shape == (width,)

    def __call__(self, inputs: Floats) -> Floats:
        return inputs @ self.coefficients + self.intercept


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """intercept + sum of weight * k(distance to centre / length), with k one of the `kernel` shapes."""

    centres: Floats
    weights: Floats
    intercept: float
    length: float
    shape: str = "gaussian"

    def __post_init__(self) -> None:
        check(self.centres.ndim == 2 and len(self.centres) == len(self.weights), "a kernel's arrays do not fit")
        check(self.length > 0 and self.shape in ("gaussian", "exponential", "matern"), "an unknown kernel")

    def accepts(self, width: int) -> bool:
        return self.centres.shape[1] == width

    def __call__(self, inputs: Floats) -> Floats:
        scores = np.empty((len(inputs), *self.weights.shape[1:]))
        for rows in batches(len(inputs), max(16, _CACHED_PAIRS // max(1, len(self.centres)))):
            scores[rows] = kernel(squared_distances(inputs[rows], self.centres), self.length, self.shape) @ self.weights
        return scores + self.intercept


@dataclass(frozen=True, eq=False)
class Mlp:
    """Dense layers with ReLU between them. With one output, the result has no axis for it."""

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]

    def __post_init__(self) -> None:
        widths = [len(self.weights[0]), *(len(bias) for bias in self.biases)]
        check([w.shape for w in self.weights] == list(pairwise(widths)), "its layers do not fit")

    def accepts(self, width: int) -> bool:
        return len(self.weights[0]) == width

    def __call__(self, inputs: Floats) -> Floats:
        values = inputs.astype(self.weights[0].dtype, copy=False)
        for layer, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = (np.maximum(values, 0, out=values) if layer else values) @ weights
            values += bias
        return values[:, 0] if values.shape[1] == 1 else values


Form = Linear | TreeEnsemble | KernelExpansion | Mlp


def squared_distances(first: Floats, second: Floats) -> Floats:
    squares = first @ (-2 * second.T)
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.maximum(squares, 0, out=squares)


def kernel(squares: Floats, length: float, shape: str) -> Floats:
    """Gaussian exp(-d^2 / 2), exponential exp(-d), or Matern 3/2, of d = distance / length."""
    if shape == "gaussian":
        return np.exp(squares * (-0.5 / length**2))
    if shape == "exponential":
        return np.exp(np.sqrt(squares) / -length)
    scaled = np.sqrt(squares * (3 / length**2))
    return (1 + scaled) * np.exp(-scaled)
