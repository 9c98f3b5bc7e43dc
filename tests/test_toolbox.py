"""What holds for every algorithm in the toolbox."""

import ast
import pkgutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
)
from qgis.gui import QgsGui, QgsProcessingGui
from qgis.PyQt.QtCore import QCoreApplication, QTranslator, QVariant

from airform.processing_provider import toolbox
from airform.processing_provider.resources import tr
from tools import ROOT, headless, translations

NAMES = [module.name for module in pkgutil.iter_modules(toolbox.__path__)]
STANDARD_DIALOG = QgsProcessingGui.WidgetType.Standard
FLAGS = Qgis.ProcessingParameterFlag


@pytest.fixture(params=NAMES)
def algorithm(request, run):
    headless.start()
    return QgsApplication.processingRegistry().createAlgorithmById(f"airform:{request.param}")


def test_it_has_help_tooltips_an_icon_and_few_required_parameters(algorithm):
    assert algorithm.displayName() and algorithm.group() and len(algorithm.shortHelpString()) > 80
    assert not algorithm.icon().pixmap(16).isNull()
    definitions = algorithm.parameterDefinitions()
    assert [own.name() for own in definitions if not (own.description() and own.help())] == []
    inputs = [own for own in definitions if not own.isDestination()]
    required = [own for own in inputs if not own.flags() & FLAGS.Optional and own.defaultValue() is None]
    assert len(required) <= 3 and not any(own.flags() & FLAGS.Advanced for own in required)
    assert sum(not own.flags() & FLAGS.Advanced for own in inputs) <= 14
    assert not algorithm.flags() & Qgis.ProcessingAlgorithmFlag.NoThreading


def test_it_opens_in_batch_mode(algorithm, qgis_iface):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    assert algorithm.flags() & Qgis.ProcessingAlgorithmFlag.SupportsBatch
    dialog = BatchAlgorithmDialog(algorithm)
    assert set(dialog.mainWidget().parameter_to_column) == {own.name() for own in algorithm.parameterDefinitions()}
    assert dialog.mainWidget().batchRowCount() == 1
    dialog.deleteLater()


def test_it_can_be_a_step_in_the_model_designer(algorithm, tmp_path):
    from processing.modeler.ModelerParametersDialog import ModelerParametersDialog

    assert not algorithm.flags() & Qgis.ProcessingAlgorithmFlag.HideFromModeler
    model, reread = QgsProcessingModelAlgorithm("test"), QgsProcessingModelAlgorithm()
    dialog = ModelerParametersDialog(algorithm, model)
    step = dialog.createAlgorithm()
    dialog.deleteLater()
    model.addChildAlgorithm(step)
    assert model.toFile(str(tmp_path / "test.model3")) and reread.fromFile(str(tmp_path / "test.model3"))
    (step,) = reread.childAlgorithms().values()
    optional = {own.name() for own in algorithm.parameterDefinitions() if own.flags() & FLAGS.Optional}
    outputs = {own.name() for own in algorithm.destinationParameterDefinitions()}
    assert step.algorithm().id() == algorithm.id() and set(step.parameterSources()) >= optional - outputs


def test_its_dialog_shows_each_default(algorithm):
    context, wrong = QgsProcessingContext(), []
    for definition in algorithm.parameterDefinitions():
        if definition.type() in ("number", "enum", "boolean"):
            wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(definition, STANDARD_DIALOG)
            widget = wrapper.createWrappedWidget(context)
            shown = wrapper.parameterValue()
            wrong += [definition.name()] * (
                (None if isinstance(shown, QVariant) else shown) != definition.defaultValue()
            )
            widget.deleteLater()
    assert wrong == []


def test_a_translation_reaches_the_toolbox_and_survives_an_update(run, tmp_path):
    assert all(isinstance(text, ast.Constant) for text in translations.marked_texts())
    path = translations.update("de", tmp_path)
    tree, german = ElementTree.parse(path), {"Predict a map": "Karte berechnen", "held-out R²": "geprüftes R²"}
    for message in tree.iter("message"):
        if message.findtext("source") in german:
            message.find("translation").clear()
            message.find("translation").text = german[message.findtext("source")]
    tree.write(path, encoding="utf-8")
    translator = QTranslator()
    assert translator.load(str(translations.update("de", tmp_path).with_suffix(".qm")))
    headless.start()
    QCoreApplication.installTranslator(translator)
    try:
        predict = QgsApplication.processingRegistry().createAlgorithmById("airform:predictraster")
        assert [predict.displayName(), tr("held-out R²"), tr("Run")] == [*german.values(), "Run"]
    finally:
        QCoreApplication.removeTranslator(translator)


def test_loading_the_plugin_and_opening_its_windows_imports_no_heavy_library():
    script = """
import sys
from tools import headless
import qgis.core, qgis.gui
before = set(sys.modules)
headless.start()
import airform.ui.panel, airform.ui.sample, airform.ui.side_by_side, airform.ui.training
print(sorted({"numpy", "scipy", "shapely", "sklearn", "lightgbm", "matplotlib"} & set(sys.modules) - before))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.stdout.strip() == "[]", done.stderr
