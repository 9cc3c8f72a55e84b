from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spicesn.base.errors import InputError
from spicesn.tables import read_table
from spicesn.tables.series import series_in
from spicesn.tasks.keys import Signal
from spicesn.tasks.making import make_task

STEPS = np.arange(60)
VALUES = np.sin(STEPS).round(4)
MONTHS = np.datetime64("1749-01") + STEPS
HOURS = np.datetime64("2024-01-01T00:00") + 60 * STEPS
UNEVEN = np.cumsum(1 + 0.4 * (STEPS % 3)).round(1)


@pytest.fixture
def read(tmp_path):
    def read(header, *columns, column=None, dt=None, separator=","):
        path = tmp_path / "data.csv"
        path.write_text("\n".join([header, *(separator.join(map(str, row)) for row in zip(*columns, strict=True))]))
        return series_in(read_table(path), column, dt)

    return read


def changed(items, row, value):
    return [*items[:row], value, *items[row + 1 :]]


@pytest.mark.parametrize(
    ("header", "axes", "dt"),
    [
        ("v", [], None),
        ("Index,v", [STEPS], None),
        (",v", [STEPS], None),
        ("", [STEPS / 4], 0.25),
        ("time (ms),v", [2 * STEPS], 0.002),
        ("Item,Smu1.Time[1][1],v", [STEPS + 1, STEPS / 2], 0.5),
        ("t,v", [(STEPS / 30).round(2)], 1 / 30),
        ("t,v", [[f"{0.5 + n / 3:.4g}" for n in STEPS]], 1 / 3),
        ("Year,v", [1900 + STEPS], 1),
        ("Month,T", [MONTHS], 1),
        ("Month,v", [(MONTHS + 1).astype("datetime64[D]") - 1], 1),
        ("Month,v", [np.char.replace(MONTHS.astype(str), "-", "")], 1),
        ("", [np.char.replace((np.datetime64("2023-12-01") + STEPS).astype(str), "-", "")], 1),
        ("Day,v", [np.datetime64("2024-01-01") + 28 * STEPS], 28),
        ("When,v", [HOURS], 3600),
        ("Date,Time,v", list(zip(*(str(hour).split("T") for hour in HOURS), strict=True)), 3600),
    ],
)
def test_an_even_series_is_taken_as_it_is(read, header, axes, dt):
    series = read(header, *axes, VALUES)
    np.testing.assert_array_equal(series.values, VALUES)
    assert series.dt == (dt and pytest.approx(dt, rel=0.005))


@pytest.mark.parametrize(
    ("header", "formats", "step", "dt"),
    [
        ("Year,Month", "%Y,%m", "MS", 1),
        ("YEAR,MONTH,DAY", "%Y,%b,%d", "D", 1),
        ("Day,Month,Year", "%d,%m,%Y", "7D", 7),
        ("Year,Day", "%Y,%j", "3D", 3),
        ("year,month,day,hour", "%Y,%m,%d,%H", "h", 3600),
        ("Year,Month,Day,Time", "%Y,%m,%d,%H:%M", "90min", 5400),
        ("Date,Hour", "%Y-%m-%d,%H", "h", 3600),
        ("Date,Year,Month,Day", "%Y-%m-%d,%Y,%m,%d", "D", 1),
        ("Date,Hour", "%Y-%m-%d %H:%M,%H", "h", 3600),
        ("Hour,Minute,Second", "%H,%M,%S", "20s", 20),
    ],
)
def test_a_date_split_over_columns_shows_the_step_and_any_gap(read, header, formats, step, dt):
    dates = pd.date_range("2023-12-31", periods=61, freq=step).strftime(formats)
    column = "v" if header.startswith("Hour") else None
    series = read(f"{header},v", dates[:60], VALUES, column=column)
    np.testing.assert_array_equal(series.values, VALUES)
    assert series.dt == dt
    with pytest.raises(InputError, match=r"line 12.*gap in time"):
        read(f"{header},v", dates.delete(10), VALUES, column=column)


def test_values_named_like_part_of_a_date_stay_values(read):
    with pytest.raises(InputError, match=r"several columns.*'Day'.*'Night'"):
        read("Date,Day,Night", MONTHS, VALUES, -VALUES)
    assert read("Date,Day,Night", MONTHS, VALUES, -VALUES, column="Night").dt == 1


def test_without_times_dt_is_a_label(read):
    for series in (read("v", VALUES, dt=0.1), read("n,v", STEPS, VALUES, dt=0.1)):
        assert (series.title, series.dt, len(series.values)) == ("v (data.csv)", 0.1, 60)


@pytest.mark.parametrize(("times", "dt"), [(UNEVEN, 1.5), (STEPS, 1.1)])
def test_resampling_is_exact_for_a_line(read, times, dt):
    series = read("t,v", times, 3 * times, dt=dt)
    np.testing.assert_allclose(series.values, 3 * np.arange(times[0], times[-1] + 1e-9, dt))
    assert "Resampled 60" in series.notes[-1]


@pytest.mark.parametrize(("times", "dt"), [(UNEVEN, 1.3), (UNEVEN, 1.5), (STEPS, 1.1)])
def test_no_resampled_point_depends_on_a_later_sample(read, times, dt):
    whole = read("t,v", times, VALUES, dt=dt).values
    at = times[0] + dt * np.arange(len(whole))
    for row in range(1, 60):
        moved = read("t,v", times, changed(VALUES, row, 9), dt=dt).values != whole
        assert (at[moved] >= times[row] - 1e-6).all()


def test_a_lone_column_of_times_is_not_forecast(read):
    with pytest.raises(InputError, match="only times"):
        read("time", STEPS / 8)
    np.testing.assert_array_equal(read("t", VALUES).values, VALUES)


def test_a_series_in_one_row(read):
    np.testing.assert_array_equal(read("", *VALUES[:, None]).values, VALUES)


def test_newest_first_is_reversed(read):
    series = read("Month,v", MONTHS[::-1], VALUES[::-1])
    np.testing.assert_array_equal(series.values, VALUES)
    assert "Reversed" in series.notes[0]


def test_times_past_the_record_are_left_out(read):
    series = read("t,v", STEPS, [*VALUES[:55], *[""] * 5])
    np.testing.assert_array_equal(series.values, VALUES[:55])
    assert "5 rows after line 56" in series.notes[0]


def test_the_repeated_time_of_wrdata_is_no_candidate(read):
    columns = STEPS / 8, VALUES, STEPS / 8, -VALUES
    with pytest.raises(InputError, match=r"signal\.column.*: column 2, column 4\.$"):
        read("", *columns, separator="  ")
    np.testing.assert_array_equal(read("", *columns, column=4, separator="  ").values, -VALUES)


@pytest.mark.parametrize(
    ("times", "values", "dt", "message"),
    [
        (changed(STEPS, 9, 9.4), VALUES, None, r"line 11.*uneven.*signal\.dt"),
        (STEPS + (STEPS > 9), VALUES, None, "line 12.*gap in time"),
        (MONTHS + (STEPS > 9), VALUES, 1, "line 12.*gap in time"),
        (UNEVEN + 100 * (STEPS > 9), VALUES, 1, "line 12.*gap in time"),
        (changed(STEPS, 9, 2), VALUES, None, "line 11.*back in time"),
        (changed(STEPS, 9, 8), VALUES, None, "line 11.*repeats"),
        (changed(STEPS, 9, ""), VALUES, None, "line 11.*gap"),
        (STEPS, changed(VALUES, 0, "NaN"), None, "line 2.*gap"),
        (STEPS, 0 * STEPS + 7, None, "line 2.*constant"),
        (STEPS[:49], VALUES[:49], None, r"line 50 after 49.*signal\.source"),
        (STEPS, VALUES, 10, r"signal\.dt = 10"),
        (MONTHS, VALUES, 0.25, r"signal\.dt = 0.25 is finer.*1 month"),
        (UNEVEN, VALUES, 0.5, r"signal\.dt = 0.5 is finer.*longest step, 1\.8"),
        (UNEVEN, VALUES, 1e-300, r"signal\.dt = 1e-300"),
    ],
)
def test_an_unusable_series_is_refused_with_its_cause(read, times, values, dt, message):
    with pytest.raises(InputError, match=message):
        read("t,v", times, values, dt=dt)


CELLS = st.floats() | st.sampled_from(["", "x", "2024-01", "10:30", "1e308", "-1e308"])


@settings(derandomize=True, max_examples=100, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    header=st.sampled_from(["t,v", "", "n,v", "Date (h),v", "Year,Month,v", "Day,Hour,v"]),
    times=st.sampled_from([STEPS, -UNEVEN, MONTHS, HOURS, 0 * STEPS, STEPS * 1e-320, VALUES]),
    damage=st.lists(st.tuples(st.integers(0, 1), st.integers(0, 59), CELLS), max_size=2),
    column=st.sampled_from([None, 1, 2]),
    dt=st.sampled_from([None, 0.7, 1e-320, 1e300]),
)
def test_no_series_gives_a_traceback(read, header, times, damage, column, dt):
    columns = [list(times), list(VALUES)]
    for index, row, cell in damage:
        columns[index][row] = cell
    if header.count(",") == 2:
        columns = [STEPS // 12, *columns]
    with suppress(InputError):
        values = read(header, *columns, column=column, dt=dt).values
        assert len(values) >= 50 and np.isfinite(values).all()


def test_an_edited_file_is_read_again_and_its_unused_part_is_noted(tmp_path):
    signal = Signal(source=str(tmp_path / "long.txt"))
    for speed in (1, 2):
        np.savetxt(signal.source, values := np.sin(speed * np.arange(9000)), "%+.6f")
        task = make_task(signal, 0)
        assert np.corrcoef(task.inputs[:, 0], values[:7200])[0, 1] > 0.999
    assert "first 7,201 of 9,000" in task.notes[-1]
