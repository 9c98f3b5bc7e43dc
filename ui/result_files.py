"""The files behind the panel's layers. One is deleted only if no layer uses it, and no saved project ever did."""

import os
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from qgis.core import QgsProject

from .files import own_folder, unused_path

_never_saved: set[Path] = set()


def folder() -> Path:
    """Beside the project, so that they move together. Until it has a file, in the user's profile."""
    project = QgsProject.instance()
    home = project.absolutePath()
    if home and os.access(home, os.W_OK):
        return Path(home) / f"{project.baseName()} (AirForm)"
    return own_folder() / "results"


def store(path: Path) -> str:
    """Moves the file to a name of its own: the file that it replaces may be open, or belong to a saved project."""
    folder().mkdir(parents=True, exist_ok=True)
    target = unused_path(folder(), f"{path.stem}_{datetime.now():%Y%m%d_%H%M%S_%f}"[:-3], path.suffix)
    shutil.move(path, target)
    _never_saved.add(target)
    return str(target)


def note_saved() -> None:
    _never_saved.difference_update(_in_use())


def drop_unused() -> None:
    for path in _never_saved - _in_use():
        # Windows refuses while a map is still being drawn from it. The next call tries again.
        with suppress(OSError):
            for ending in ("", ".aux.xml", "-wal", "-shm"):
                Path(f"{path}{ending}").unlink(missing_ok=True)
            _never_saved.remove(path)


def _in_use() -> set[Path]:
    sources = "\n".join(layer.source() for layer in QgsProject.instance().mapLayers().values())
    return {path for path in _never_saved if path.name in sources}
