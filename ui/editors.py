"""A widget for each kind of parameter, all with one interface. Values are plain, so that a project can store them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from qgis.core import QgsCoordinateReferenceSystem
from qgis.gui import QgsCheckableComboBox, QgsDoubleSpinBox, QgsFileWidget, QgsProjectionSelectionWidget
from qgis.PyQt.QtCore import QEvent, QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSizePolicy

from ..processing_provider.resources import tr

# Each editor has `chosen()`, `present(value)`, and a signal `edited`. The form blocks the signal while it presents.


class Option(NamedTuple):
    value: str
    label: str
    icon: QIcon | None = None


class Picker(QComboBox):
    edited = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        _fit_in_a_form(self)
        self.currentIndexChanged.connect(self.edited)

    def offer(self, options: Sequence[Option], value: Any = None) -> None:
        with QSignalBlocker(self):
            # Refilling would close the list under the user's pointer.
            if [option[:2] for option in options] != [
                (self.itemData(i), self.itemText(i)) for i in range(self.count())
            ]:
                self.clear()
                for option in options:
                    self.addItem(option.icon or QIcon(), option.label, option.value)
            self.present(value)

    def chosen(self) -> str:
        return self.currentData() or ""

    def present(self, value: Any) -> None:
        self.setCurrentIndex(max(0, self.findData(value)))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(600, self.view().sizeHintForColumn(0) + 24))
        super().showPopup()

    def wheelEvent(self, event: Any) -> None:
        # Scrolling the form must not change whatever passes under the pointer.
        event.ignore()


class MultiPicker(QgsCheckableComboBox):
    edited = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        _fit_in_a_form(self)
        self.setDefaultText(tr("None"))
        self._offered: list[tuple[Any, ...]] = []
        self.checkedItemsChanged.connect(self.edited)

    def offer(self, options: Sequence[Option], value: Any) -> None:
        with QSignalBlocker(self):
            if (offered := [option[:2] for option in options]) != self._offered:
                self._offered = offered
                self.clear()
                for option in options:
                    self.addItemWithCheckState(option.label, Qt.CheckState.Unchecked, option.value)
            self.present(value)

    def chosen(self) -> list[str]:
        return list(self.checkedItemsData())

    def present(self, value: Any) -> None:
        for index in range(self.count()):
            is_chosen = self.itemData(index) in value
            self.setItemCheckState(index, Qt.CheckState.Checked if is_chosen else Qt.CheckState.Unchecked)


class NumberEditor(QgsDoubleSpinBox):
    edited = pyqtSignal()

    def __init__(self, least: float, most: float, decimals: int, default: float | None, unset: str = "") -> None:
        """With no default, it may be left unset, and then reads `unset`."""
        super().__init__()
        _fit_in_a_form(self)
        self._default = default
        self.setDecimals(decimals)
        self.setKeyboardTracking(False)
        self.setRange(least - (10**-decimals if default is None else 0), most)
        if default is None:
            self.setClearValueMode(QgsDoubleSpinBox.ClearValueMode.MinimumValue, unset or tr("Not set"))
        else:
            self.setClearValue(default)
        self.valueChanged.connect(self.edited)

    def chosen(self) -> float | None:
        return None if self._default is None and self.value() == self.minimum() else self.value()

    def present(self, value: Any) -> None:
        value = value if isinstance(value, int | float) else self.clearValue()
        if value != self.value():
            self.setValue(value)
        # Settles its clear button now. Left until a change of theme, deleting that button crashes Qt.
        self.changeEvent(QEvent(QEvent.Type.EnabledChange))


class TextEditor(QLineEdit):
    edited = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.textChanged.connect(self.edited)

    def chosen(self) -> str:
        return self.text()

    def present(self, value: Any) -> None:
        if (text := value if isinstance(value, str) else "") != self.text():
            self.setText(text)


class FlagEditor(QCheckBox):
    edited = pyqtSignal()

    def __init__(self, label: str) -> None:
        super().__init__(label)
        self.toggled.connect(self.edited)

    def chosen(self) -> bool:
        return self.isChecked()

    def present(self, value: Any) -> None:
        self.setChecked(value is True)


class FileEditor(QgsFileWidget):
    edited = pyqtSignal()

    def __init__(self, filters: str, is_folder: bool) -> None:
        super().__init__()
        self.setFilter(filters)
        self.setStorageMode(QgsFileWidget.StorageMode.GetDirectory if is_folder else QgsFileWidget.StorageMode.GetFile)
        self.fileChanged.connect(self.edited)

    def chosen(self) -> str:
        return self.filePath()

    def present(self, value: Any) -> None:
        if (path := value if isinstance(value, str) else "") != self.filePath():
            self.setFilePath(path)


class CrsEditor(QgsProjectionSelectionWidget):
    edited = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setOptionVisible(QgsProjectionSelectionWidget.CrsOption.CrsNotSet, True)
        self.crsChanged.connect(self.edited)

    def chosen(self) -> str:
        return self.crs().authid() or self.crs().toWkt()

    def present(self, value: Any) -> None:
        self.setCrs(QgsCoordinateReferenceSystem(value if isinstance(value, str) else ""))


def _fit_in_a_form(widget: Any) -> None:
    """A long name or a large maximum must not widen the dock."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    widget.setMinimumWidth(widget.fontMetrics().averageCharWidth() * 12)
    widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
