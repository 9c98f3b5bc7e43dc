import pytest
import shapely
from helpers import layer

from airform.ui import guesses
from airform.ui.files import unused_path
from airform.ui.widgets import number


@pytest.mark.parametrize(
    ("parameter", "names", "expected"),
    [
        ("HEIGHT_FIELD", ["min_height", "roof_height", "measuredHeight"], "measuredHeight"),
        ("HEIGHT_FIELD", ["max_height", "HEIGHT"], "HEIGHT"),
        ("HEIGHT_FIELD", ["min_height", "name"], ""),
        ("FLOORS_FIELD", ["roof:levels", "building:levels"], "building:levels"),
        ("TARGET_FIELD", ["site", "value", "PM2.5"], "PM2.5"),
    ],
)
def test_fields_are_guessed_by_their_names(parameter, names, expected):
    assert guesses.guess_field(parameter, names) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("plan_090", 90), ("wd225_plan2", 225), ("Towers, 5°", 5), ("plan2", None), ("no2_2019", None), ("run_400", None)],
)
def test_a_wind_direction_is_read_from_a_name(name, expected):
    assert guesses.guess_direction(name) == expected


def test_an_optional_layer_is_guessed_only_with_evidence(qgis_app):
    streets, trees = (layer("Polygon", [shapely.box(0, 0, 1, 1)], name=name) for name in ("Streets", "Street trees"))
    assert guesses.guess_layer("TREES", [streets]) is None
    assert guesses.guess_layer("TREES", [streets, trees]) is trees


def test_a_models_raster_is_found_with_any_date():
    assert guesses.guess_by_subject(["no2"], ["NO2_2019_03", "no2 2020", "nox_2019"]) == ["NO2_2019_03", "no2 2020"]


def test_a_typed_name_stays_inside_its_folder_and_takes_no_files_place(tmp_path):
    first = unused_path(tmp_path, "../a/b", ".airform")
    first.touch()
    assert first.parent == tmp_path and unused_path(tmp_path, "../a/b", ".airform").name == "a b 2.airform"


def test_numbers_have_about_three_digits():
    shown = [number(value, signed=True) for value in (12.345, -0.5, 1e-5, float("nan"), None)]
    assert [text.replace(",", ".") for text in shown] == ["+12.3", "\N{MINUS SIGN}0.50", "0.000", "-", "-"]
