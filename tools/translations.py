"""Starts or updates a translation: `python -m tools.translations de`.

Fill in resources/i18n/airform_de.ts with Qt Linguist, and run this again to compile it.
"""

import ast
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from . import ROOT

FOLDER = ROOT / "resources" / "i18n"


def marked_texts() -> list[ast.expr]:
    """The argument of every call of tr()."""
    paths = sorted(path for package in ("processing_provider", "ui") for path in (ROOT / package).rglob("*.py"))
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    return [node.args[0] for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr"]


def update(language: str, folder: Path = FOLDER) -> Path:
    """What is already translated is kept. Returns the file to translate."""
    path = folder / f"airform_{language}.ts"
    earlier = ElementTree.parse(path).iter("message") if path.exists() else ()
    messages = {message.findtext("source"): message for message in earlier}
    root = ElementTree.Element("TS", version="2.1", language=language)
    context = ElementTree.SubElement(root, "context")
    ElementTree.SubElement(context, "name").text = "@default"
    for text in dict.fromkeys(map(ast.literal_eval, marked_texts())):
        context.append(messages[text] if text in messages else _untranslated(text))
    ElementTree.indent(root)
    folder.mkdir(exist_ok=True)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    subprocess.run(["lrelease", "-silent", str(path)], check=True)
    return path


def _untranslated(text: str) -> ElementTree.Element:
    message = ElementTree.Element("message")
    ElementTree.SubElement(message, "source").text = text
    ElementTree.SubElement(message, "translation", type="unfinished")
    return message


if __name__ == "__main__":
    for code in sys.argv[1:] or sys.exit(__doc__):
        print(f"Wrote {update(code).relative_to(ROOT)}")
