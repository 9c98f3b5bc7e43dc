"""NO2 from NOx, by the Romberg form with the constants that Bächlin and Bösinger (2008) fitted to annual means.

NO2 = 29 NOx / (NOx + 35) + 0.217 NOx, in ug/m3 with NOx counted as NO2.
"""

import numpy as np

from .arrays import Floats

_LIMIT, _HALF_WAY, _SLOPE = 29.0, 35.0, 0.217


def no2_from_nox(nox: Floats) -> Floats:
    """
    >>> no2_from_nox(np.array([0.0, 100.0])).round(1).tolist()
    [0.0, 43.2]
    """
    # Below 2 ug/m3 the fit gives slightly more NO2 than there is NOx.
    return np.minimum(_LIMIT * nox / (nox + _HALF_WAY) + _SLOPE * nox, nox)


def nox_from_no2(no2: Floats) -> Floats:
    linear = _LIMIT + _SLOPE * _HALF_WAY - no2
    return np.maximum((np.sqrt(linear**2 + 4 * _SLOPE * _HALF_WAY * no2) - linear) / (2 * _SLOPE), no2)
