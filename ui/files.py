"""Where the interface keeps files that outlive a project."""

import re
from itertools import count
from pathlib import Path

from qgis.core import QgsApplication

_LONGEST_NAME = 80


def own_folder() -> Path:
    """In the user's profile, which an upgrade of the plugin leaves alone."""
    return Path(QgsApplication.qgisSettingsDirPath()) / "airform"


def unused_path(folder: Path, name: str, suffix: str = "") -> Path:
    """With a number added if the name is taken, so that nothing is ever overwritten."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", name)[:_LONGEST_NAME].strip(" .") or "airform"
    paths = (folder / (f"{name}{suffix}" if number == 1 else f"{name} {number}{suffix}") for number in count(1))
    return next(path for path in paths if not path.exists())
