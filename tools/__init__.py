"""Commands for developers. Importing this package makes the checkout importable as `airform`, whatever its folder."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"
"""Data that may not be shipped. Tests and benchmarks that need it skip when it is absent."""

if "airform" not in sys.modules:
    _spec = spec_from_file_location("airform", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)])
    assert _spec and _spec.loader
    sys.modules["airform"] = module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["airform"])
