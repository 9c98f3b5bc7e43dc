"""A model file opens as it was saved, or is refused with its cause."""

import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from helpers import columns_of, layer
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from airform.algorithms import modelfile
from airform.algorithms.errors import ModelFileError
from airform.algorithms.model import BUILT_IN, Model
from airform.algorithms.modelfile import FORMAT_VERSION, load_model, save_model


def rows():
    traffic = np.random.default_rng(0).uniform(0, 100, 60)
    return layer("None", [None] * 60, traffic=traffic, no2=10 + traffic / 2)


@pytest.fixture(scope="module")
def original(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "Wrocław" / "哈尔滨 ä" / "tree.airform"
    run("trainpoints", INPUT=rows(), TARGET_FIELD="no2", METHOD="tree", FOLDS=2, OUTPUT=path)
    return path


def opened(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(members.pop("manifest.json")), members


def packed(path, manifest, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {"manifest.json": json.dumps(manifest), **members}.items():
            archive.writestr(name, content)
    return path


def slots(node):
    """Every container in the manifest, with each of its keys."""
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield node, key
        yield from slots(child)


def trees_in(manifest):
    return next(node for node, key in slots(manifest) if key == "type" and node[key] == "TreeEnsemble")


def looping(manifest, members):
    left = trees_in(manifest)["left"]
    members[left["array"]] = bytes(np.dtype(left["dtype"]).itemsize) + members[left["array"]][4:]


def with_other_values(manifest, members):
    value = trees_in(manifest)["value"]
    members[value["array"]] = (np.frombuffer(members[value["array"]], value["dtype"]) * 2).tobytes()


FAULTS = {
    "newer AirForm .format": lambda manifest, _: manifest.update(version=FORMAT_VERSION + 1),
    "newer AirForm, or damaged.*'colour'": lambda manifest, _: manifest["model"].update(colour="red"),
    "not an AirForm model": lambda manifest, _: manifest.update(format="other"),
    "a map-series model": lambda manifest, _: manifest["model"].update(type="SeriesModel"),
    "too large: it would unpack to 30 MB": lambda _, members: members.update(padding=bytes(30_000_000)),
    "cannot reshape": lambda manifest, _: trees_in(manifest)["left"].update(shape=[10**12]),
    "wrong type": lambda manifest, _: trees_in(manifest)["value"].update(dtype="|O"),
    "named twice": lambda manifest, _: trees_in(manifest).update(value=trees_in(manifest)["threshold"]),
    "a tree loops": looping,
    "no longer predicts": with_other_values,
}


def test_a_model_comes_back_byte_for_byte(run, original, tmp_path):
    save_model(load_model(original, Model), tmp_path / "again.airform")
    assert (tmp_path / "again.airform").read_bytes() == original.read_bytes()
    columns = columns_of(run("predictpoints", MODEL=original, INPUT=rows())["OUTPUT"])
    assert columns["predicted"] == pytest.approx(columns["no2"], abs=8)


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_model_is_refused(run, original, tmp_path, cause):
    manifest, members = opened(original)
    FAULTS[cause](manifest, members)
    with pytest.raises(QgsProcessingException, match=f"'other.airform' .*{cause}"):
        run("predictpoints", MODEL=packed(tmp_path / "other.airform", manifest, members), INPUT=rows())


@pytest.mark.parametrize("algorithm", ["predictraster", "predictpoints", "compareplans", "predictmapseries"])
@pytest.mark.parametrize(
    "content", [b"", b"\x80\x04 a pickle", BUILT_IN.read_bytes()[:5000]], ids=["empty", "foreign", "cut"]
)
def test_a_file_that_is_no_model_is_refused(run, tmp_path, algorithm, content):
    (tmp_path / "model.airform").write_bytes(content)
    with pytest.raises(QgsProcessingException, match="not an AirForm model, or it was cut short"):
        run(algorithm, MODEL=tmp_path / "model.airform", INPUT=rows(), TABLE=rows())


def test_the_size_limit_holds_for_saving_and_loading(run, original, monkeypatch):
    monkeypatch.setattr(modelfile, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(QgsProcessingException, match="too large"):
        run("predictpoints", MODEL=original, INPUT=rows())
    with pytest.raises(QgsProcessingException, match="Train on fewer rows"):
        run("trainpoints", INPUT=rows(), TARGET_FIELD="no2", METHOD="tree", FOLDS=2)


def assert_same_or_refused(path, original):
    with suppress(ModelFileError):
        model, expected = load_model(path, Model), load_model(original, Model)
        np.testing.assert_allclose(model.probe(expected.probe_rows()), expected.probe(expected.probe_rows()), 1e-3)


@given(st.data())
def test_damaged_bytes_change_nothing_or_are_refused(original, data):
    content, path = bytearray(original.read_bytes()), original.with_name("damaged.airform")
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    assert_same_or_refused(path, original)


@given(
    st.data(), st.sampled_from([None, -1, 0, 1e308, 10**400, float("nan"), "", "x", [], [[]], {}, {"type": "Model"}])
)
def test_any_edit_of_the_manifest_changes_nothing_or_is_refused(original, data, value):
    manifest, members = opened(original)
    node, key = data.draw(st.sampled_from(list(slots(manifest))))
    node[key] = value
    assert_same_or_refused(packed(original.with_name("edited.airform"), manifest, members), original)
