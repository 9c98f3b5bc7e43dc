"""Writes the model graphs in resources/models: `python -m tools.build_graphs`.

A graph's inputs are copies of the algorithms' own parameters, so run this when one of those changes.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.PyQt.QtCore import QPointF

from . import ROOT, headless

_INPUT_ROW, _STEP_ROW = 75, 260
_COLUMNS = (150, 620, 960)


class Graph:
    """Inputs stand in a column on the left, steps in the middle, and each step's outputs to its right."""

    def __init__(self, name: str, *paragraphs: str) -> None:
        self.model = QgsProcessingModelAlgorithm(name, "Model graphs", "graphs")
        self.model.setHelpContent(
            {"SHORT_DESCRIPTION": paragraphs[0], "ALG_DESC": "".join(f"<p>{text}</p>" for text in paragraphs)}
        )
        self._inputs: list[str] = []

    def add_step(
        self,
        algorithm: str,
        inputs: Sequence[str],
        outputs: Mapping[str, str],
        sources: Mapping[str, Any] | None = None,
        required: Sequence[str] = (),
    ) -> None:
        """An input such as "HEIGHT_FIELD=RUNS_HEIGHT_FIELD" takes another name in the graph."""
        step = QgsProcessingModelChildAlgorithm(f"airform:{algorithm}")
        step.setChildId(algorithm)
        step.setDescription(step.algorithm().displayName())
        top = 120 + _STEP_ROW * len(self.model.childAlgorithms())
        step.setPosition(QPointF(_COLUMNS[1], top))
        for entry in inputs:
            parameter, _, name = entry.partition("=")
            self._add_input(step.algorithm().parameterDefinition(parameter), name or parameter, parameter in required)
            step.addParameterSources(parameter, [Source.fromModelParameter(name or parameter)])
        for parameter, source in (sources or {}).items():
            step.addParameterSources(parameter, [source])
        step.setModelOutputs(
            {
                name: _output(algorithm, parameter, name, top + _INPUT_ROW * (place - 1))
                for place, (parameter, name) in enumerate(outputs.items())
            }
        )
        self.model.addChildAlgorithm(step)

    def save(self) -> None:
        self.model.setParameterOrder(self._inputs)
        self.model.updateDestinationParameters()
        path = ROOT / "resources" / "models" / f"{self.model.name().lower().replace(' ', '_')}.model3"
        path.parent.mkdir(exist_ok=True)
        if not self.model.toFile(str(path)):
            raise OSError(f"{path} cannot be written.")
        print(f"Wrote {path.relative_to(ROOT)}")

    def _add_input(self, original: Any, name: str, is_required: bool) -> None:
        if name in self._inputs:
            return
        definition = original.clone()
        definition.setName(name)
        if is_required:
            hidden = Qgis.ProcessingParameterFlag.Optional | Qgis.ProcessingParameterFlag.Advanced
            definition.setFlags(definition.flags() & ~hidden)
        box = QgsProcessingModelParameter(name)
        box.setPosition(QPointF(_COLUMNS[0], 45 + _INPUT_ROW * 0.75 * len(self._inputs)))
        self.model.addModelParameter(definition, box)
        self._inputs.append(name)


def _output(step: str, parameter: str, name: str, top: float) -> QgsProcessingModelOutput:
    output = QgsProcessingModelOutput(name, name)
    output.setChildId(step)
    output.setChildOutputName(parameter)
    output.setPosition(QPointF(_COLUMNS[2], top))
    return output


def monitors_to_map() -> Graph:
    graph = Graph(
        "Monitors to map",
        "Trains a model on one reading for each monitor, such as annual means, and maps the city with it.",
        "Read the report's verdict before the map: it says how well the model does where there is no monitor.",
    )
    scene = ["BUILDINGS", "HEIGHT_FIELD", "ROADS", "EMISSION_FIELD", "ROAD_CLASS_FIELD", "TRAFFIC_FIELD"]
    scene += ["LAND_COVER", "LAND_COVER_FIELD", "RASTERS"]
    graph.add_step("trainpoints", ["INPUT", "TARGET_FIELD", *scene, "METHOD"], {"OUTPUT": "Model", "REPORT": "Report"})
    graph.add_step(
        "predictraster",
        [*scene, "EXTENT", "CELL_SIZE"],
        {"OUTPUT": "Concentration", "TRUST": "Trust"},
        {"MODEL": Source.fromChildOutput("trainpoints", "OUTPUT")},
    )
    return graph


def simulations_to_a_new_plan() -> Graph:
    graph = Graph(
        "Simulations to a new plan",
        "Trains a stand-in for a dispersion solver on its runs, and maps a plan that was never simulated.",
        "The table of runs is that of 'Train on simulations'. The trust layer dims what is unlike those runs.",
    )
    graph.add_step(
        "trainsimulations",
        ["RUNS", "HEIGHT_FIELD=RUNS_HEIGHT_FIELD", "EMISSION_FIELD=RUNS_EMISSION_FIELD", "METHOD", "ROWS"],
        {"OUTPUT": "Model", "REPORT": "Report"},
    )
    graph.add_step(
        "predictraster",
        ["BUILDINGS", "HEIGHT_FIELD", "ROADS", "EMISSION_FIELD", "WIND_DIRECTION", "WIND_SPEED", "EXTENT"],
        {"OUTPUT": "Concentration", "TRUST": "Trust"},
        {"MODEL": Source.fromChildOutput("trainsimulations", "OUTPUT")},
        required=["BUILDINGS", "ROADS", "WIND_DIRECTION"],
    )
    return graph


def plan_comparison_to_exposure() -> Graph:
    graph = Graph(
        "Plan comparison to exposure",
        "Compares two plans as annual mean NO2, and counts the people above WHO, EU and Chinese limits in each.",
        "It takes a model of NOx, a year of wind and the NO2 background. Both plans are judged on the same people: "
        "those of the zones, or else those who fit into plan A's buildings.",
    )
    plans = ["BUILDINGS", "HEIGHT_FIELD", "ROADS", "EMISSION_FIELD", "ROAD_CLASS_FIELD", "BUILDINGS_B", "ROADS_B"]
    graph.add_step(
        "compareplans",
        ["MODEL", *plans, "WIND_TABLE", "SECTORS", "BACKGROUND", "EXTENT"],
        {"OUTPUT": "Change", "VERDICT": "Verdict", "REPORT": "Comparison report"},
        {"TO_NO2": Source.fromStaticValue(True)},
        required=["BUILDINGS", "ROADS", "WIND_TABLE", "BACKGROUND"],
    )
    graph.add_step(
        "exposure",
        ["BUILDINGS", "HEIGHT_FIELD", "ZONES", "POPULATION_FIELD"],
        {"OUTPUT": "Exposure", "REPORT": "Exposure report"},
        {"INPUT": Source.fromChildOutput("compareplans", "OUTPUT")},
    )
    return graph


if __name__ == "__main__":
    headless.start()
    for build in (monitors_to_map, simulations_to_a_new_plan, plan_comparison_to_exposure):
        build().save()
