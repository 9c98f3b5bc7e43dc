"""The `.airform` file: a zip of a JSON manifest and plain arrays.

A model is a tree of frozen dataclasses. Their annotations are the schema, so a file can only ever build the classes
that the expected model type names, and each class checks its own arrays in `__post_init__`. A new field with a default
keeps older files readable. Renaming a class or a field needs a new FORMAT_VERSION and a migration.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Protocol, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from .arrays import Floats, Integers, Mask
from .errors import InputError, ModelFileError
from .files import staged
from .limits import MAX_MANIFEST_BYTES, MAX_MODEL_BYTES, require_at_most

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_ARRAY_TYPES: dict[Any, tuple[str, ...]] = {
    Floats: ("<f4", "<f8"),
    Integers: ("<i2", "<i4", "<i8", "|i1", "|u1", "<u2", "<u4"),
    Mask: ("|b1",),
}
_KINDS = {"Model": "a model of places (trained on simulations or monitors)", "SeriesModel": "a map-series model"}
# Real arrays deflate by far less than this.
_MOST_INFLATION = 200


class Storable(Protocol):
    def probe_rows(self) -> Floats:
        """A few typical inputs."""

    def probe(self, rows: Floats) -> Floats:
        """A few predictions for them. They are stored, and must come out the same on loading."""


Stored = TypeVar("Stored", bound=Storable)


class OtherKindError(ModelFileError):
    """The file holds a model of another kind than was asked for."""


class _UnknownPartError(Exception):
    """A later release may add fields within one format version."""


def check(condition: object, problem: str) -> None:
    """For `__post_init__`: refuse arrays that do not fit together."""
    if not condition:
        raise ValueError(problem)


def save_model(model: Storable, path: Path | str) -> None:
    arrays: dict[str, bytes] = {}
    rows = model.probe_rows()
    manifest = {
        "format": "airform",
        "version": FORMAT_VERSION,
        "model": _encode(model, arrays),
        "probe_rows": _encode(rows, arrays),
        "probe_predictions": _encode(model.probe(rows), arrays),
    }
    members = {_MANIFEST: json.dumps(manifest, indent=1, ensure_ascii=False).encode(), **arrays}
    size = sum(map(len, members.values()))
    require_at_most(size, MAX_MODEL_BYTES, "Bytes in the model", "Train on fewer rows, or choose another method.")
    with staged(Path(path)) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in members.items():
            # Deflating large arrays of floats costs seconds and gains little. ZipInfo's fixed date keeps files equal.
            method = zipfile.ZIP_DEFLATED if len(content) < 4_000_000 else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, method)


def digest_of(model: Storable) -> bytes:
    """The same for models that would be stored alike."""
    arrays: dict[str, bytes] = {}
    return hashlib.sha256(b"".join([json.dumps(_encode(model, arrays)).encode(), *arrays.values()])).digest()


def load_model(path: Path | str, kind: type[Stored]) -> Stored:
    path = Path(path)
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive, path.name, path.stat().st_size)
            found = manifest["model"]["type"]
            if found != kind.__name__ and found in _KINDS:
                raise OtherKindError(f"'{path.name}' is {_KINDS[found]}, and this job needs {_KINDS[kind.__name__]}.")
            reader = _Reader(archive)
            model: Stored = reader.decode(manifest["model"], kind)
            rows, stored = (reader.decode(manifest[key], Floats) for key in ("probe_rows", "probe_predictions"))
        with np.errstate(all="ignore"):
            predicted = model.probe(rows)
        check(stored.size and predicted.shape == stored.shape, "its probe rows do not fit")
        tolerance = 1e-4 * float(np.abs(stored).max())
        check(np.allclose(predicted, stored, rtol=1e-4, atol=tolerance), "it no longer predicts what it did when saved")
    except OSError as error:
        raise ModelFileError(f"The model file '{path}' cannot be read: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ModelFileError(f"'{path.name}' is not an AirForm model, or it was cut short or damaged.") from error
    except (InputError, _UnknownPartError) as error:
        raise ModelFileError(
            f"'{path.name}' is from a newer AirForm, or damaged. {error} Update the plugin."
        ) from error
    except (ValueError, TypeError, LookupError, ArithmeticError, RuntimeError, AttributeError) as error:
        raise ModelFileError(f"'{path.name}' is damaged and cannot be used: {error}") from error
    return model


def _read_manifest(archive: zipfile.ZipFile, name: str, packed: int) -> dict[str, Any]:
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    if _MANIFEST not in archive.namelist():
        raise ModelFileError(f"'{name}' is not an AirForm model.")
    if (
        size > min(MAX_MODEL_BYTES, max(MAX_MANIFEST_BYTES, _MOST_INFLATION * packed))
        or archive.getinfo(_MANIFEST).file_size > MAX_MANIFEST_BYTES
    ):
        raise ModelFileError(f"'{name}' is too large: it would unpack to {size / 1e6:,.0f} MB, unlike any real model.")
    # zipfile holds only these two methods to the declared size while it unpacks.
    check(all(m.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members), "unknown compression")
    manifest = json.loads(_unpack(archive, _MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != "airform":
        raise ModelFileError(f"'{name}' is not an AirForm model.")
    if manifest["version"] > FORMAT_VERSION:
        raise ModelFileError(f"'{name}' is from a newer AirForm (format {manifest['version']}). Update the plugin.")
    return manifest


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def _encode(value: Any, arrays: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray):
        name = f"arrays/{len(arrays)}"
        dtype = value.dtype.newbyteorder("<")
        arrays[name] = value.astype(dtype, copy=False).tobytes()
        return {"array": name, "dtype": dtype.str, "shape": value.shape}
    if is_dataclass(value):
        parts = {part.name: _encode(getattr(value, part.name), arrays) for part in fields(value)}
        return {"type": type(value).__name__, **parts}
    if isinstance(value, Mapping):
        return {key: _encode(item, arrays) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._unread = set(archive.namelist())

    def decode(self, value: Any, expected: Any) -> Any:
        origin, arguments = get_origin(expected), get_args(expected)
        if expected in _ARRAY_TYPES:
            check(value["dtype"] in _ARRAY_TYPES[expected], "an array has the wrong type")
            # Each array is read once, so that a small file cannot fill the memory by naming one many times.
            check(value["array"] in self._unread, "an array is missing, or is named twice")
            self._unread.remove(value["array"])
            check(min(value["shape"], default=0) >= 0, "an array has a negative size")
            return np.frombuffer(_unpack(self._archive, value["array"]), value["dtype"]).reshape(value["shape"])
        if origin in (Union, UnionType):
            return self._decode_one_of(value, arguments)
        if origin is tuple:
            check(isinstance(value, list), "a list was expected")
            return tuple(self.decode(item, arguments[0]) for item in value)
        if origin in (dict, Mapping):
            return {key: self.decode(item, arguments[1]) for key, item in value.items()}
        if isinstance(expected, type) and is_dataclass(expected):
            check(value["type"] == expected.__name__, f"a {expected.__name__} was expected")
            hints = get_type_hints(expected)
            if unknown := sorted(set(value) - {"type", *hints}):
                raise _UnknownPartError(f"It has an unknown part '{unknown[0]}'.")
            return expected(**{key: self.decode(item, hints[key]) for key, item in value.items() if key != "type"})
        check(isinstance(value, (int, float) if expected is float else expected), f"a {expected.__name__} was expected")
        return value

    def _decode_one_of(self, value: Any, options: tuple[Any, ...]) -> Any:
        if value is None and type(None) in options:
            return None
        tag = value.get("type") if isinstance(value, dict) else None
        named = [option for option in options if is_dataclass(option) and getattr(option, "__name__", None) == tag]
        return self.decode(value, (named or options)[0])
