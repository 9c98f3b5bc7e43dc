"""Where a vector output goes: a file, a layer within a file, or a sink that QGIS looks after."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsVectorFileWriter,
)

from ...algorithms.errors import InputError
from ..job import Job
from . import geopackages


@dataclass(frozen=True)
class FileDestination:
    path: Path
    layer: str
    driver: str

    @classmethod
    def of(cls, job: Job, parameter: str) -> FileDestination | None:
        """None for a temporary layer, a database, or a layer that is appended to."""
        value = job.parameters.get(parameter)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            if value.useRemapping():
                return None
            value = value.sink
        if isinstance(value, QgsProperty):
            value = value.valueAsString(job.context.expressionContext())[0]
        text = str(value or "")
        if text.startswith("ogr:"):
            uri = QgsDataSourceUri(text.removeprefix("ogr:"))
            file, layer = uri.database() or text.removeprefix("ogr:"), uri.table()
        elif text in ("", "TEMPORARY_OUTPUT") or re.match(r"\w{2,}:", text):
            return None
        else:
            file, _, layer = text.partition("|layername=")
        path = Path(file if Path(file).suffix else f"{file}.gpkg")
        driver = QgsVectorFileWriter.driverForExtension(path.suffix)
        if not driver:
            raise InputError(f"QGIS cannot write '{path.suffix}' files. Choose .gpkg, .shp or .csv.")
        return cls(path, layer or path.stem, driver)

    def draft(self, job: Job, parameter: str) -> Path:
        """Where to write. The result takes its place when the job has succeeded."""
        if self.path.suffix.lower() not in geopackages.SUFFIXES:
            _announce(job, parameter, str(self.path))
            return job.draft_of(self.path)
        file, name = self.path.resolve(), self.layer.casefold()
        present = [other.casefold() for other in geopackages.layer_names(self.path)]
        # A source that names no layer is the file's first.
        if (file, name) in job.layers_in_use or ((file, "") in job.layers_in_use and present[:1] == [name]):
            raise InputError(
                f"The layer '{self.layer}' of '{self.path}' is already an input or output of this run. "
                "Choose another name."
            )
        job.layers_in_use.add((file, name))
        is_alone = self.layer == self.path.stem and set(present) <= {name}
        _announce(job, parameter, str(self.path) if is_alone else f"{self.path}|layername={self.layer}")
        if file not in job.added_layers:
            job.added_layers[file] = []
            if not geopackages.is_database(file):
                return job.draft_of(self.path)
        if not job.added_layers[file]:
            job.last_steps.append(partial(geopackages.add_layers, file, job.added_layers[file]))
        job.added_layers[file].append(job.drafts.scratch(self.path))
        return job.added_layers[file][-1]


def _announce(job: Job, parameter: str, source: str) -> None:
    job.results[parameter], value = source, job.parameters.get(parameter)
    if isinstance(value, QgsProcessingOutputLayerDefinition) and value.destinationProject:
        name, hint = value.destinationName or job.label(parameter), QgsProcessingUtils.LayerHint.Vector
        details = QgsProcessingContext.LayerDetails(name, value.destinationProject, parameter, hint)
        job.context.addLayerToLoadOnCompletion(source, details)
