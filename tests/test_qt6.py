"""QGIS 4 has only Qt6. Every Qt name that the plugin spells out must be in PyQt6's type stubs."""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tools import ROOT

SOURCES = [
    ROOT / "plugin.py",
    *(path for name in ("processing_provider", "ui") for path in (ROOT / name).rglob("*.py")),
]
# QGIS keeps these in their Qt5 modules too.
MOVED = {"QAction": "QtGui", "QActionGroup": "QtGui", "QShortcut": "QtGui"}
GONE = {"exec_", "print_", "setMargin", "midButton", "toTime_t", "fromTime_t"}


@cache
def stub(module):
    folder = Path(find_spec("PyQt6").submodule_search_locations[0])
    return ast.parse((folder / f"{module}.pyi").read_text("utf-8"))


def member(owner, name, module):
    """What the module or class defines under that name, itself or through its bases."""
    for node in owner.body:
        targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", node)]
        if name in (getattr(target, "id", getattr(target, "name", None)) for target in targets):
            return node
    for base in getattr(owner, "bases", []):
        home, _, parent = ast.unparse(base).rpartition(".")
        home = home or module
        if (
            home.startswith("Qt")
            and (found := member(stub(home), parent, home))
            and (found := member(found, name, home))
        ):
            return found
    return None


def unknown_names(source):
    tree, unknown = ast.parse(source), []
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and "PyQt.Qt" in (node.module or "")]
    homes = {alias.name: MOVED.get(alias.name, node.module.split(".")[-1]) for node in imports for alias in node.names}
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    for first, *rest in (name.split(".") for name in [*homes, *map(ast.unparse, attributes)]):
        if first in homes and all(map(str.isidentifier, rest)):
            found = stub(homes[first])
            for name in (first, *rest):
                found = member(found, name, homes[first]) if isinstance(found, ast.Module | ast.ClassDef) else found
            unknown += [] if found else [".".join([first, *rest])]
    return unknown + [node.attr for node in attributes if node.attr in GONE]


def test_the_check_knows_the_qt5_spellings():
    source = "from qgis.PyQt.QtCore import Qt, QVariant, QRegExp\n"
    source += "Qt.AlignLeft, Qt.AlignmentFlag.AlignLeft, QVariant.Int, d.exec_()"
    assert sorted(unknown_names(source)) == ["QRegExp", "QVariant.Int", "Qt.AlignLeft", "exec_"]


def test_every_qt_name_is_in_pyqt6():
    assert {path.name: names for path in SOURCES if (names := unknown_names(path.read_text("utf-8")))} == {}
