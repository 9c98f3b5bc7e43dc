"""Plays a scenario in the real QGIS desktop, on a virtual screen, with the built zip installed in a clean profile.

A scenario is a generator function that takes a `User`. It yields a condition to wait for, and may return plain data.
"""

import inspect
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import ROOT
from .package import build_zip

# QGIS would otherwise ask the network for news, fonts and plugin updates.
_SETTINGS = """
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
httpsfeedqgisorg\\disabled=true
[plugin-manager]
automatically-check-for-updates=false
[fonts]
downloadMissingFonts=false
"""


def has_screen() -> bool:
    return shutil.which("xvfb-run") is not None


def play(scenario: Callable[..., Any], folder: Path, timeout_s: float = 900, **arguments: Any) -> Any:
    """`folder` takes the profile and the zip. Raises if the scenario fails, or QGIS shows a Python error."""
    settings = folder / "profiles" / "default" / "QGIS" / "QGIS3.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text(_SETTINGS, encoding="utf-8")
    # QGIS marks any layer under the temporary folder as one that will be lost, so that must not hold the profile.
    temporary = folder / "temporary"
    temporary.mkdir()
    answer = folder / "answer.json"
    job = {
        "root": str(ROOT),
        "zip": str(build_zip(folder)),
        "file": inspect.getfile(scenario),
        "scenario": scenario.__name__,
        "arguments": arguments,
        "answer": str(answer),
        "timeout_s": timeout_s,
    }
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1360x860x24 -dpi 96 -nolisten tcp"]
    qgis = ["qgis", "--nologo", "--noversioncheck", "--lang", "en_US", "--profiles-path", str(folder)]
    process = subprocess.run(
        [*screen, *qgis, "--code", str(ROOT / "tools" / "desktop_player.py")],
        env=os.environ | {"QT_QPA_PLATFORM": "xcb", "TMPDIR": str(temporary), "AIRFORM_JOB": json.dumps(job)},
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    found = json.loads(answer.read_text(encoding="utf-8")) if answer.exists() else {"errors": ["QGIS gave no answer."]}
    if found["errors"] or process.returncode:
        raise RuntimeError(
            "\n".join(
                [*found["errors"], f"Exit code {process.returncode}", process.stdout[:6000], process.stderr[:6000]]
            )
        )
    return found["result"]
