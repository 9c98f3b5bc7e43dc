"""Convolution by FFT, with no wrap-around."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy import fft

from ..arrays import Floats

# Results below this many rounding steps of the largest input are noise, and stand for exact zeros.
_NOISE_STEPS = 4

Spectrum = Callable[[tuple[int, int]], Any]
"""A kernel's transform for an FFT of a given shape, with the kernel's centre at cell (0, 0)."""


def convolve(padded: Floats, margin: int, spectra: Iterable[Spectrum]) -> Iterator[Floats]:
    """The field convolved with each kernel of unit sum, without the `margin`, which no kernel may exceed.

    The field is transformed once. Neither it nor the results are anywhere negative.
    """
    rows, columns = (length - 2 * margin for length in padded.shape)
    shape = fft.next_fast_len(padded.shape[0], real=True), fft.next_fast_len(padded.shape[1], real=True)
    transform = fft.rfft2(padded, shape)
    noise = _NOISE_STEPS * np.finfo(padded.dtype).eps * padded.max()
    for spectrum in spectra:
        # The second pass is spared the rows of the margin.
        half_way = fft.ifft(times(transform, spectrum(shape)), axis=0, overwrite_x=True)[margin : margin + rows]
        result = fft.irfft(half_way, shape[1], axis=1)[:, margin : margin + columns]
        result[result <= noise] = 0
        yield result


def times(transform: Any, spectrum: Any) -> Any:
    """Not `*`, which swaps its operands to reuse one that nobody else holds, and so rounds differently.

    Whether a cache holds the spectrum depends on which thread computed it first.
    """
    return np.multiply(transform, spectrum)


def spectrum_of(kernel: Floats, shape: tuple[int, int]) -> Any:
    """For a square kernel of odd width."""
    reach = len(kernel) // 2
    offsets = np.arange(-reach, reach + 1)
    rows = np.zeros((len(kernel), shape[1]), kernel.dtype)
    rows[:, offsets] = kernel
    transformed_rows = fft.rfft(rows, axis=1)
    whole = np.zeros((shape[0], transformed_rows.shape[1]), transformed_rows.dtype)
    whole[offsets] = transformed_rows
    return fft.fft(whole, axis=0, overwrite_x=True)
