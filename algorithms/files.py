"""Outputs that appear whole and together, or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .errors import InputError

# The coordinate system, field types and indexes of an old file would be taken for those of the new one.
_COMPANIONS = {".shp": (".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx"), ".csv": (".csvt",)}
_SPARE_BYTES = 1 << 16


class Drafts(ExitStack):
    """Files that are written aside. Leaving the block removes whatever was not moved to its place."""

    def __init__(self) -> None:
        super().__init__()
        self._scratches: list[Path] = []
        self._places: dict[Path, Path] = {}

    def scratch(self, path: Path) -> Path:
        """A file of the same name in a new folder beside it. Only a move within one file system is atomic."""
        if path.is_dir():
            raise InputError(f"'{path}' is a folder. Give the name of a file.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"'{path}' is read-only. Choose another file.")
        # Not mkdtemp: on Windows, a file keeps that folder's owner-only permissions when it moves out.
        folder = path.parent / f".airform-{uuid.uuid4().hex[:8]}"
        folder.mkdir(parents=True)
        self.callback(shutil.rmtree, folder, ignore_errors=True)
        self._scratches.append(folder / path.name)
        return self._scratches[-1]

    def add(self, path: Path) -> Path:
        """Where to write `path`. Files that are written beside the draft move with it."""
        draft = self.scratch(path)
        self._places[draft] = path
        return draft

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Moves every draft to its place. If a move or the block fails, the old files come back."""
        for file in (file for draft in self._scratches for file in draft.parent.iterdir() if file.is_file()):
            _require_whole(file)
        with ExitStack() as undo:
            for draft, path in self._places.items():
                written, old = list(draft.parent.iterdir()), draft.parent / ".old"
                old.mkdir()
                for name in {file.name for file in written} | _companions(path):
                    if (path.parent / name).is_file():
                        _move(path.parent / name, old / name, undo)
                for file in written:
                    _move(file, path.parent / file.name, undo)
            yield
            undo.pop_all()


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` on success."""
    with Drafts() as drafts:
        yield drafts.add(path)
        with drafts.in_place():
            pass


def _require_whole(file: Path) -> None:
    """Many of GDAL's drivers say nothing when their last bytes do not fit. A file that can still grow was not cut."""
    size = file.stat().st_size
    with file.open("ab") as opened:
        opened.write(bytes(_SPARE_BYTES))
        opened.truncate(size)


def _companions(path: Path) -> set[str]:
    own = {path.stem + suffix for suffix in _COMPANIONS.get(path.suffix.lower(), ())}
    return own | {f"{path.name}.aux.xml", f"{path.name}.ovr"}


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    source.replace(target)
    undo.callback(target.replace, source)
