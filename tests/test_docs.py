import doctest
import pkgutil
import re
from importlib import import_module

import pytest
from helpers import code_blocks

import airform.algorithms
from tools import ROOT, headless

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_examples_in_docstrings():
    modules = pkgutil.walk_packages(airform.algorithms.__path__, "airform.algorithms.")
    results = [doctest.testmod(import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 20
    assert not any(result.failed for result in results)


def test_the_console_recipes(run):
    headless.start()
    names = {}
    exec(code_blocks("recipes.md", "python"), names)
    assert "Plan B" in names["change"]["SUMMARY"]
    assert names["exposure"]["WEIGHTED_MEAN"] > 0
    assert names["scores"]["FAC2"] > 0.5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
