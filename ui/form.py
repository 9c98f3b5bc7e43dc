"""A form for some of an algorithm's parameters, with that algorithm's own labels and tooltips."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProject, QgsVectorLayer
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import QObject, QSignalBlocker, pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QFormLayout, QLabel, QWidget

from ..algorithms.learning.settings import METHODS
from ..algorithms.series.settings import METHODS as SERIES_METHODS
from ..processing_provider import parameters as p
from ..processing_provider.resources import tr
from . import editors, guesses
from .choices import Choices
from .editors import MultiPicker, Option, Picker
from .project_layers import LayerWatch, layer_by_id, layers_of, options_of
from .widgets import as_tooltip, column, row, tool_button

_LAYER_TYPES = ("source", "raster", "layer", "multilayer")
_TABLE_GEOMETRIES = (Qgis.GeometryType.Point, Qgis.GeometryType.Null)
_LABEL_LETTERS = 13


class Form(QObject):
    """`main` and `more` are its two widgets. A choice is kept in the project, and what was never chosen is guessed."""

    changed = pyqtSignal()

    def __init__(self, parent: QWidget, section: str, label_letters: int = _LABEL_LETTERS) -> None:
        super().__init__(parent)
        self._label_letters = label_letters
        self.choices = Choices(section)
        self.editors: dict[str, Any] = {}
        self.field_layers: dict[str, Callable[[], Any]] = {}
        """For text parameters that name a field, the layer to take the fields from."""
        self.main, self.more = QWidget(parent), QgsCollapsibleGroupBoxBasic(tr("More"), parent)
        # The group box folds only the children that it has at that time, so the rows live in one lasting child.
        more_rows = QWidget()
        column(more_rows, into=self.more, margin=6)
        self._layouts = form_layout(self.main), form_layout(more_rows)
        self.more.setCollapsed(True)
        self._algorithm: Any = None
        self._subjects: Mapping[str, Sequence[str]] = {}
        self._is_main: Callable[[Any], bool] = is_basic
        self._last: dict[str, Any] = {}
        LayerWatch(self).changed.connect(self.refresh)

    def ask(
        self,
        algorithm_id: str,
        subjects: Mapping[str, Sequence[str]],
        is_main: Callable[[Any], bool],
        labels: Mapping[str, str] | None = None,
    ) -> None:
        """`subjects` holds the parameters to ask for, each with any names that its value should match."""
        self._algorithm, self._subjects = (
            QgsApplication.processingRegistry().createAlgorithmById(algorithm_id),
            subjects,
        )
        self.editors, self._is_main = {}, is_main
        for layout in self._layouts:
            while layout.rowCount():
                layout.removeRow(0)
        for definition in self._algorithm.parameterDefinitions():
            if definition.name() in subjects and (editor := self._editor_for(definition)) is not None:
                label = (labels or {}).get(definition.name(), definition.description())
                self._add_row(self._layouts[not is_main(definition)], definition, label, editor)
        self.refresh()

    def refresh(self) -> None:
        """Offers what the project holds now. Layers come before their fields, so one pass is enough."""
        for name, editor in self.editors.items():
            definition, stored = self._algorithm.parameterDefinition(name), self.choices.get(name)
            with QSignalBlocker(editor):
                if isinstance(editor, Picker | MultiPicker):
                    self._offer(definition, editor, stored)
                else:
                    editor.present(definition.defaultValue() if stored is None else stored)
        last, self._last = self._last, {name: editor.chosen() for name, editor in self.editors.items()}
        if last != self._last:
            self.changed.emit()

    def values(self) -> dict[str, Any]:
        """As parameters of the algorithm. Those left empty are left out."""
        values = {}
        for name, editor in self.editors.items():
            value = editor.chosen()
            if self._algorithm.parameterDefinition(name).type() in _LAYER_TYPES:
                layers = [layer for layer in map(layer_by_id, _listed(value)) if layer is not None]
                value = layers if isinstance(value, list) else next(iter(layers), None)
            if not _is_empty(value):
                values[name] = value
        return values

    def problem(self, also_needed: Sequence[str] = ()) -> str:
        """Names the required parameters that are empty."""
        definitions, values = map(self._algorithm.parameterDefinition, self.editors), self.values()
        needed = [own for own in definitions if _is_required(own) or own.name() in also_needed]
        missing = [own.description() for own in needed if own.name() not in values]
        return tr("Still to choose: {}.").format(", ".join(missing)) if missing else ""

    def keep_guesses(self) -> None:
        """Once guesses have been used, a new layer in the project must not change them."""
        for name, editor in self.editors.items():
            if isinstance(editor, Picker | MultiPicker) and editor.chosen():
                self.choices.set(name, editor.chosen())

    def layer(self, name: str) -> Any:
        return layer_by_id(self.editors[name].chosen()) if name in self.editors else None

    def _editor_for(self, definition: Any) -> Any:
        """None for a kind that only the algorithm's own dialog can ask for."""
        kind = "field" if definition.name() in self.field_layers else definition.type()
        if kind in (*_LAYER_TYPES, "field", "enum"):
            is_multiple = kind == "multilayer" or (hasattr(definition, "allowMultiple") and definition.allowMultiple())
            return MultiPicker() if is_multiple else Picker()
        if kind == "number":
            decimals = 0 if definition.dataType() == Qgis.ProcessingNumberParameterType.Integer else 2
            default = definition.defaultValue() if isinstance(definition.defaultValue(), int | float) else None
            return editors.NumberEditor(definition.minimum(), definition.maximum(), decimals, default)
        if kind == "file":
            is_folder = definition.behavior() == Qgis.ProcessingFileParameterBehavior.Folder
            return editors.FileEditor(definition.fileFilter(), is_folder)
        if kind == "boolean":
            return editors.FlagEditor(definition.description())
        return editors.TextEditor() if kind == "string" else editors.CrsEditor() if kind == "crs" else None

    def _add_row(self, layout: QFormLayout, definition: Any, label: str, editor: Any) -> None:
        name = definition.name()
        self.editors[name] = editor
        editor.setToolTip(as_tooltip(f"{definition.description()}. {definition.help()}"))
        editor.edited.connect(partial(self._store, name))
        if isinstance(editor, editors.TextEditor):
            editor.setPlaceholderText("; ".join(f"{subject}=" for subject in self._subjects[name]))
        if isinstance(editor, editors.FlagEditor):
            layout.addRow(editor)
        elif definition.type() == "source" and p.TABLES in _kinds_of(definition):
            browse = tool_button("/mActionFileOpen.svg", tr("Open a file…"), partial(self._open_table, name))
            add_row(layout, label, editor, row(editor, browse, stretched=editor), self._label_letters)
        else:
            add_row(layout, label, editor, letters=self._label_letters)

    def _offer(self, definition: Any, editor: Any, stored: Any) -> None:
        options, guess = self._options_and_guess(definition)
        known = [option.value for option in options]
        if isinstance(editor, MultiPicker):
            editor.offer(options, stored if isinstance(stored, list) else _listed(guess))
            return
        if definition.type() != "enum":
            known, options = ["", *known], [Option("", tr("None")), *options]
        editor.offer(options, stored if stored in known else next(iter(_listed(guess)), ""))

    def _options_and_guess(self, definition: Any) -> tuple[list[Option], Any]:
        name, subjects = definition.name(), self._subjects[definition.name()]
        if definition.type() == "enum":
            labels = next((own for own in (METHODS, SERIES_METHODS) if list(own) == definition.options()), {})
            return [Option(key, labels.get(key, key)) for key in definition.options()], definition.defaultValue()
        if definition.type() in _LAYER_TYPES:
            layers = layers_of(_kinds_of(definition))
            if subjects:
                named = guesses.guess_by_subject(subjects, [layer.name() for layer in layers])
                return options_of(layers), [layer.id() for layer in layers if layer.name() in named]
            is_table = p.TABLES in _kinds_of(definition)
            likely = [layer for layer in layers if not is_table or layer.geometryType() in _TABLE_GEOMETRIES]
            # Folded away, a guessed layer would change the result unseen.
            guess = guesses.guess_layer(name, likely, _is_required(definition)) if self._is_main(definition) else None
            return options_of(layers), "" if guess is None else guess.id()
        is_borrowed = name in self.field_layers
        layer = self.field_layers[name]() if is_borrowed else self.layer(definition.parentLayerParameterName())
        fields = layer.fields() if isinstance(layer, QgsVectorLayer) else None
        names = [] if fields is None else fields.names()
        options = [Option(field, field, fields and fields.iconForField(index)) for index, field in enumerate(names)]
        if fields is not None and not is_borrowed and definition.allowMultiple() and _is_required(definition):
            return options, guesses.guess_predictors(fields)
        return options, guesses.guess_by_subject(subjects, names) if subjects else guesses.guess_field(name, names)

    def _store(self, name: str) -> None:
        self.choices.set(name, self.editors[name].chosen())
        for dependent, editor in self.editors.items():
            # That the last layer had no such field says nothing about the new one.
            if (
                name in self._algorithm.parameterDefinition(dependent).dependsOnOtherParameters()
                and not editor.chosen()
            ):
                self.choices.forget(dependent)
        self.refresh()

    def _open_table(self, name: str) -> None:
        filters = f"{tr('Tables')} (*.csv *.tsv *.txt *.xlsx *.ods *.gpkg *.shp *.geojson);;{tr('All files')} (*)"
        path, _ = QFileDialog.getOpenFileName(self.main, tr("Open a table"), QgsProject.instance().homePath(), filters)
        if not path:
            return
        # Even if it cannot be read: QGIS then lists it with its own warning sign.
        layer = QgsProject.instance().addMapLayer(QgsVectorLayer(path, Path(path).stem, "ogr"))
        self.choices.set(name, layer.id())
        self.refresh()


def form_layout(holder: QWidget) -> QFormLayout:
    layout = QFormLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setVerticalSpacing(4)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


def add_row(
    layout: QFormLayout, text: str, editor: QWidget, field: QWidget | None = None, letters: int = _LABEL_LETTERS
) -> None:
    """Labels share one width, so that the rows of neighbouring layouts line up."""
    label = QLabel(text)
    label.setWordWrap(True)
    label.setFixedWidth(label.fontMetrics().horizontalAdvance("n" * letters))
    label.setToolTip(editor.toolTip())
    editor.setAccessibleName(text)
    layout.addRow(label, editor if field is None else field)


def parameters_of(algorithm_id: str, but: Sequence[str]) -> dict[str, Sequence[str]]:
    """An algorithm's inputs, as `Form.ask` takes them."""
    definitions = QgsApplication.processingRegistry().algorithmById(algorithm_id).parameterDefinitions()
    return {own.name(): () for own in definitions if not own.isDestination() and own.name() not in but}


def is_basic(definition: Any) -> bool:
    return not definition.flags() & Qgis.ProcessingParameterFlag.Advanced


def _is_required(definition: Any) -> bool:
    return not definition.flags() & Qgis.ProcessingParameterFlag.Optional


def _kinds_of(definition: Any) -> list[Any]:
    if definition.type() in ("raster", "multilayer"):
        return [p.RASTERS if definition.type() == "raster" else definition.layerType()]
    return [Qgis.ProcessingSourceType(kind) for kind in definition.dataTypes()]


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list) and not value)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if _is_empty(value) else [value]
