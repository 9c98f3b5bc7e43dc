"""NetCDF through GDAL's multidimensional interface, which leaves the axes as the file has them."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal

from ...algorithms.arrays import Floats
from ...algorithms.errors import InputError
from ...algorithms.tables.numbers import LARGEST_VALUE
from .gdal_errors import raised_as

SIGNATURES = (b"CDF", b"\x89HDF")


class NetCdfFile:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        with self._reading():
            # The prefix is needed for a file with no extension, as PALM writes them.
            self._dataset = gdal.OpenEx(f'NETCDF:"{path}"', gdal.OF_MULTIDIM_RASTER)
            self._root = self._dataset.GetRootGroup()
            self._arrays = {name: self._root.OpenMDArray(name) for name in self._root.GetMDArrayNames(["SHOW_ALL=YES"])}
        self.dimensions: Mapping[str, tuple[str, ...]] = {
            name: tuple(axis.GetName() for axis in array.GetDimensions()) for name, array in self._arrays.items()
        }

    def attributes(self, variable: str = "") -> Mapping[str, Any]:
        owner = self._arrays[variable] if variable else self._root
        found = {attribute.GetName(): attribute.Read() for attribute in owner.GetAttributes()}
        return {**found, "units": owner.GetUnit()} if variable else found

    def read(self, variable: str, *leading: int) -> Floats:
        if variable not in self._arrays:
            raise InputError(f"'{self.name}' lacks the variable '{variable}'.")
        array = self._arrays[variable]
        rest = [axis.GetSize() for axis in array.GetDimensions()][len(leading) :]
        if not all(rest):
            return np.zeros(rest)
        with self._reading():
            raw = array.ReadAsArray([*leading, *[0] * len(rest)], [*[1] * len(leading), *rest]).reshape(rest)
        fill, values = array.GetNoDataValueAsDouble(), raw.astype(float)
        values[np.abs(values) > LARGEST_VALUE] = np.nan
        if fill is not None:
            values[raw == np.array(fill, np.result_type(raw, np.float32))] = np.nan
        return values * (array.GetScale() or 1.0) + (array.GetOffset() or 0.0)

    def _reading(self) -> AbstractContextManager[None]:
        return raised_as(InputError, f"'{self.name}' cannot be read as NetCDF")
