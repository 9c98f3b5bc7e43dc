"""What QGIS runs at its start for `desktop.play`: it installs the zip, steps through the scenario, and quits."""

import faulthandler
import json
import os
import runpy
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyplugin_installer
from qgis import utils
from qgis.core import QgsApplication, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QTimer

_POLL_MS = 10


class Player:
    def __init__(self, job: dict[str, Any]) -> None:
        self._job, self._errors = job, []
        self._steps, self._awaited = self._play(), None
        faulthandler.enable(sys.__stderr__, all_threads=False)
        # Also ends a QGIS that waits in a modal dialog, and says where.
        faulthandler.dump_traceback_later(job["timeout_s"], exit=True, file=sys.__stderr__)
        sys.excepthook = lambda *error: self._errors.append("".join(traceback.format_exception(*error)))
        QTimer.singleShot(0, self._step)

    def _play(self) -> Iterator[Any]:
        pyplugin_installer.instance().installFromZipFile(self._job["zip"])
        if "airform" not in utils.plugins:
            raise RuntimeError("QGIS did not install the zip.")
        # Only now, so that `airform` is the installed plugin and not the checkout.
        sys.path += [self._job["root"], str(Path(self._job["file"]).parent)]
        from tools.user import User

        scenario = runpy.run_path(self._job["file"])[self._job["scenario"]]
        return (yield from scenario(User(utils.iface), **self._job["arguments"]))

    def _step(self) -> None:
        result = None
        try:
            if self._awaited is None or self._awaited():
                self._awaited = next(self._steps)
            if not self._errors:
                QTimer.singleShot(_POLL_MS, self._step)
                return
        except StopIteration as end:
            result = end.value
        except BaseException:
            self._errors.append(traceback.format_exc())
        self._quit(result)

    def _quit(self, result: Any) -> None:
        for layer in QgsProject.instance().mapLayers().values():
            if isinstance(layer, QgsVectorLayer):
                layer.rollBack()
        QgsProject.instance().clear()
        Path(self._job["answer"]).write_text(json.dumps({"errors": self._errors, "result": result}), encoding="utf-8")
        self._exit()

    def _exit(self) -> None:
        # With a task still running, QGIS would ask before it quits.
        QgsApplication.taskManager().cancelAll()
        if QgsApplication.taskManager().countActiveTasks():
            QTimer.singleShot(_POLL_MS, self._exit)
        else:
            QgsProject.instance().setDirty(False)
            utils.iface.actionExit().trigger()


airform_player = Player(json.loads(os.environ["AIRFORM_JOB"]))
