"""Builds the zip that QGIS installs: `make zip`."""

import configparser
import zipfile
from pathlib import Path

from . import ROOT

_FILES = ("__init__.py", "plugin.py", "metadata.txt", "LICENSE", "README.md", "CHANGELOG.md")
_FOLDERS = ("algorithms", "processing_provider", "ui", "resources", "docs")
_LITTER = (".pyc", ".aux.xml", ".gpkg-shm", ".gpkg-wal")


def build_zip(folder: Path) -> Path:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    paths = [*(ROOT / name for name in _FILES), *(path for name in _FOLDERS for path in (ROOT / name).rglob("*"))]
    target = folder / f"airform-{metadata['general']['version']}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(paths):
            if path.is_file() and not path.name.endswith(_LITTER):
                archive.write(path, "airform" / path.relative_to(ROOT))
    return target


if __name__ == "__main__":
    print(f"Wrote {build_zip(ROOT / 'dist').relative_to(ROOT)}")
