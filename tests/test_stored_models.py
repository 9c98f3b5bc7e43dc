import json

import pytest

from airform.algorithms.modelfile import FORMAT_VERSION
from tools.store_models import STORED, predictions


def test_every_format_version_is_stored():
    assert all(any(STORED.glob(f"places-v{version}/*.airform")) for version in range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize(
    "model", sorted(STORED.glob("places-*/*.airform")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_stored_model_predicts_as_it_did(run, model):
    expected, now = json.loads(model.with_suffix(".json").read_text("utf-8")), predictions(model)
    for name, values in expected.items():
        assert now[name] == pytest.approx(values, rel=2e-3, abs=2e-3), name
