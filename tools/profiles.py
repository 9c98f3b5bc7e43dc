"""A clean QGIS profile with the built zip installed, and `qgis_process` run in it."""

import json
import os
import subprocess
import zipfile
from pathlib import Path
from typing import Any

from .package import build_zip


class Profile:
    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder, self.environment = folder, {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(folder), **variables}
        with zipfile.ZipFile(build_zip(folder)) as archive:
            archive.extractall(folder / "profiles" / "default" / "python" / "plugins")
        self.call("qgis_process", "plugins", "enable", "airform")

    def run(self, algorithm: str, **parameters: Any) -> dict[str, Any]:
        inputs = json.dumps({"inputs": parameters}, default=str)
        return json.loads(self.call("qgis_process", "run", f"airform:{algorithm}", "-", given=inputs))["results"]

    def call(self, *command: str, given: str = "") -> str:
        done = subprocess.run(
            command, input=given, env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout
