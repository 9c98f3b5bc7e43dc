"""Convolution with a kernel that is one profile down the columns times the same along the rows."""

import numpy as np
from scipy.linalg import toeplitz

from ..arrays import Floats

_BLOCK = 48


def convolve_separable(padded: Floats, margin: int, profile: Floats) -> Floats:
    """For a symmetric profile of odd length, without the `margin`.

    Products with a banded matrix are faster than an FFT here, and leave zeros exact.
    """
    spare = margin - len(profile) // 2
    values = padded[spare : len(padded) - spare, spare : padded.shape[1] - spare]
    first_row = np.pad(profile, (0, _BLOCK - 1))
    band = toeplitz(np.pad(profile[:1], (0, _BLOCK - 1)), first_row).astype(padded.dtype)
    return _down_columns(_down_columns(values.T, band).T, band)


def _down_columns(values: Floats, band: Floats) -> Floats:
    overlap = band.shape[1] - _BLOCK
    result = np.empty((len(values) - overlap, values.shape[1]), values.dtype)
    for start in range(0, len(result), _BLOCK):
        rows = result[start : start + _BLOCK]
        np.matmul(band[: len(rows), : len(rows) + overlap], values[start : start + len(rows) + overlap], out=rows)
    return result
