"""Outputs that appear whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A path to write to. On success, that file and any written beside it replace `path` and its companions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # In the same folder, since only a move within one file system is atomic.
    folder = Path(tempfile.mkdtemp(prefix=".airform-", dir=path.parent))
    try:
        yield folder / path.name
        for written in sorted(folder.iterdir(), key=lambda file: file.name != path.name):
            written.replace(path.parent / written.name)
        # Statistics, overviews and indexes of the old file would be taken for those of the new one.
        for stale in (f"{path.name}.aux.xml", f"{path.name}.ovr", f"{path.stem}.qix" * (path.suffix == ".shp")):
            if stale:
                (path.parent / stale).unlink(missing_ok=True)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
