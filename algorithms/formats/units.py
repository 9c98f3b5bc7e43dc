"""The units that simulators and networks use: how they are spelled, and concentrations in ug/m3."""

import re
from collections.abc import Mapping

from ..errors import InputError
from ..pollutants import pollutant_in
from ..tables.table import Table, simplified

_TO_MICROGRAMS = {"kgm3": 1e9, "gm3": 1e6, "mgm3": 1e3, "ugm3": 1.0, "μgm3": 1.0, "ngm3": 1e-3}
_PARTS_PER_BILLION = {"ppm": 1e3, "ppb": 1.0}
# NOx is counted as NO2.
_MOLAR_MASSES = {"no2": 46.006, "nox": 46.006, "no": 30.006, "o3": 47.998, "so2": 64.066, "co": 28.010}
_LITRES_PER_MOLE_AT_20_C = 24.055
_SPELLINGS = {"celsius": "c", "fahrenheit": "f", "kelvin": "k", "mbar": "hpa", "mb": "hpa"}


def in_micrograms(unit: str, species: str, notes: list[str]) -> tuple[float, str]:
    """The factor to ug/m3 and that unit, or 1 and the unit as it is, where there is no such factor.

    >>> in_micrograms("kg/m3", "PM10", []), round(in_micrograms("ppb", "NO2", [])[0], 4)
    ((1000000000.0, 'ug/m3'), 1.9125)
    """
    key, gas = simplified(unit), simplified(pollutant_in(species) or species)
    if key in _TO_MICROGRAMS:
        return _TO_MICROGRAMS[key], "ug/m3"
    if key in _PARTS_PER_BILLION and gas in _MOLAR_MASSES:
        notes.append(f"{species} in {unit} is converted to ug/m3 at 20 C and 1013 hPa.")
        return _PARTS_PER_BILLION[key] * _MOLAR_MASSES[gas] / _LITRES_PER_MOLE_AT_20_C, "ug/m3"
    notes.append(f"The unit '{unit}' is kept, as it cannot be converted to ug/m3.")
    return 1.0, unit


def is_same_unit(first: str, second: str) -> bool:
    """
    >>> is_same_unit("µg m-3", "ug/m3"), is_same_unit("°C", "deg C"), is_same_unit("mm h-1", "mm/h")
    (True, True, True)
    >>> is_same_unit("µmol/mol", "umol/mol")
    True
    >>> is_same_unit("kg m-3", "ug/m3"), is_same_unit("%", "-")
    (False, False)
    """
    return _spelling(first) == _spelling(second)


def require_unit(table: Table, column: str, given: str, learnt: str) -> None:
    """Refuses a predictor whose unit is known both in training and here, and differs."""
    # A file that is not UTF-8 has lost signs such as that of degrees.
    if learnt and given and "\ufffd" not in learnt + given and not is_same_unit(learnt, given):
        raise InputError(
            f"'{table.name}', field '{column}' is in '{given}', and the model learnt it in '{learnt}'. Convert "
            f"its values if they differ, and name the unit '{learnt}'."
        )


def require_units(table: Table, learnt: Mapping[str, str]) -> None:
    for name, unit in learnt.items():
        if column := table.find(name):
            require_unit(table, column, table.unit(column), unit)


def _spelling(unit: str) -> str:
    letters = re.sub(r"^deg(rees?)?|(?<=[a-z])1$", "", simplified(unit.replace("%", "percent")))
    letters = letters.replace("\u03bc", "u")
    return _SPELLINGS.get(letters, letters)
