"""Properties of the parsers: what is written comes back, and no text gets anything but a value or a named cause."""

import math
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airform.algorithms.errors import InputError
from airform.algorithms.formats.aermod import parse_fortran, parse_row
from airform.algorithms.tables.clocks import clock_in
from airform.algorithms.tables.numbers import parse_height, parse_number
from airform.algorithms.tables.sheets import read_csv
from airform.algorithms.tables.table import Table
from airform.algorithms.tables.times import as_texts, parse_time
from airform.algorithms.wind_rose import WindRose

HUNDREDTHS = st.integers(1, 90_000).map(lambda count: count / 100)
TIMES = st.datetimes(datetime(1970, 1, 1), datetime(2068, 1, 1)).map(lambda time: time.replace(second=0, microsecond=0))
WORDS = ("0", "1", "12", "24", "99", "2024", "1e999", "٣", "²", *" .,-+:/'\"Tm%", "ft", "Jan", "pm", "Z", "NNW", "NA")
JUMBLES = st.text(max_size=12) | st.lists(st.sampled_from(WORDS), max_size=10).map("".join)


def column(cells):
    return Table("table", {"own": cells}, range(len(cells)))


@given(HUNDREDTHS, st.sampled_from(".,"), st.sampled_from(["m", " m", " M", " metres", "\u00a0m"]))
def test_a_height_in_metres_ignores_the_setting(metres, mark, unit):
    assert parse_height(f"{metres}{unit}".replace(".", mark), 0.3048) == metres


@given(st.integers(1, 999), st.integers(0, 11))
def test_feet_and_inches(feet, inches):
    assert parse_height(f"{feet}'{inches}\"") == pytest.approx((12 * feet + inches) * 0.0254)
    assert parse_height(f"{feet} ft") == parse_height(str(feet), 0.3048) == parse_height(feet, 0.3048)


@given(JUMBLES | st.floats() | st.none())
def test_a_height_is_positive_or_unknown(cell):
    assert 0 < (height := parse_height(cell)) < math.inf or math.isnan(height)


@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]))
def test_numbers_with_thousands(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert parse_number(text, marks[1]) == column([text]).coordinates("own")[0] == hundredths / 100


@given(
    TIMES,
    st.sampled_from(["%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M", "%Y%m%d%H%M", "%d %b %Y %I:%M %p", "%B %d, %Y %H:%MZ"]),
)
def test_times_that_have_one_reading(time, pattern):
    assert parse_time(f"{time:{pattern}}", True) == parse_time(f"{time:{pattern}}", False) == time
    assert parse_time(as_texts(np.array([time], "datetime64[s]"))[0], True) == time


@given(TIMES, st.integers(-12, 14))
def test_midnight_and_offsets(time, hours):
    assert parse_time(f"{time:%Y-%m-%d} 24:00:00", True) == datetime(*time.timetuple()[:3]) + timedelta(1)
    assert parse_time(f"{time.isoformat()}{hours:+03}:00", True) == time - timedelta(hours=hours)


@given(st.lists(TIMES, min_size=1, max_size=3), st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%y %H:%M", "%d.%m.%Y %H:%M"]))
def test_day_and_month_are_never_guessed(times, pattern):
    table = column([f"{time:{pattern}}" for time in times])
    if any(time.day > 12 for time in times) or all(time.day == time.month for time in times):
        assert table.times("own").tolist() == times
    else:
        with pytest.raises(InputError, match="ambiguous"):
            table.times("own")


@given(st.lists(JUMBLES | st.none() | st.floats(), max_size=4))
def test_any_cells_give_values_or_a_cause(cells):
    for read in (Table.numbers, Table.directions, Table.speeds, Table.times, Table.names):
        with suppress(InputError):
            assert len(read(column(cells), "own")) == len(cells)


@given(
    st.sampled_from(["wd,ws,time", "date;hour;dir", "dir\t0-2\t>2", ""]),
    st.lists(JUMBLES | st.sampled_from(",;\t\n\n")),
)
def test_any_text_gives_a_table_or_a_cause(tmp_path_factory, header, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(f"{header}\n{''.join(pieces)}", encoding="utf-8")
    with suppress(InputError):
        table = read_csv(path, ["wd", "dir"])
        assert all(len(cells) == len(table) for cells in table.columns.values())
        assert (clock := clock_in(table)) is None or len(clock.times) == len(table)
        assert WindRose.of(table).shares.sum() == pytest.approx(1)


@given(st.integers(100_000, 999_999), st.integers(-300, 20))
def test_fortran_exponents(digits, exponent):
    word = f"0.{digits}{exponent:+04}" if exponent < -99 else f"0.{digits}E{exponent:+03}"
    assert parse_fortran(word) == float(f"0.{digits}e{exponent}")


@given(st.tuples(*[HUNDREDTHS] * 4), st.integers(0, 2), st.sampled_from(["", "POL1", "12345"]))
def test_aermod_rows(numbers, depositions, net_id):
    x, y, value, flagpole = numbers
    line = f"{-x:14.5f}{y:14.5f}{value:14.5f}{'       7.00000' * depositions}  1000.00  1000.00{flagpole:9.2f}"
    assert parse_row(f"{line}   24-HR  ALL       93051924  {net_id:8}\r\n") == (
        -x,
        *numbers[1:],
        "24-HR",
        "ALL",
        "93051924",
    )


@given(st.integers(0, 60), JUMBLES)
def test_a_damaged_aermod_row_is_finite_or_refused(position, jumble):
    line = "  1.00000  2.00000  0.282465-103  0.00  0.00  1.50  1-HR  ALL  23010101"
    row = parse_row(line[:position] + jumble + line[position:])
    assert row is None or np.isfinite(row[:4]).all()
