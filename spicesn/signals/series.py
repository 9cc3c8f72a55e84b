"""The user's own time series, from a file, as evenly spaced samples."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.tables import Column, Table, read_table
from spicesn.tables.cells import CLOCK
from spicesn.tables.limits import MAX_ROWS
from spicesn.tables.table import listing
from spicesn.tables.units import scale

MIN_SAMPLES = 50
_SURELY_TIME = re.compile(r"t|(?i:time|timestamp)")  # T may be a temperature
_PERHAPS_TIME = re.compile(
    r"time|date|(?<![a-z])(t|zeit|x-axis|(sec|second|minute|hour|day|week|month|year)s?)(?![a-z])", re.IGNORECASE
)
_PERHAPS_INDEX = re.compile(
    r"|#|(?-i:[nNikxX])|no\.?|nr|id|idx|index|item|row|(sample|step|point)s?|unnamed: 0", re.IGNORECASE
)


@dataclass(frozen=True)
class Series:
    title: str
    values: Floats  # (step,)
    dt: float | None
    notes: list[str]  # what was done to the file's values, for the report


@dataclass(frozen=True)
class _Axis:
    column: Column
    times: Floats
    unit: str = ""  # as it follows a number
    is_index: bool = False


def read_series(path: Path, column: str | int | None = None, dt: float | None = None) -> Series:
    """One column of a table, resampled at `dt` if that is given and is not the file's own step."""
    table = read_table(path)
    chosen = _only_candidate(table) if column is None else table.column(column, "signal.column")
    title, notes = f"{chosen.heading} ({path.name})" if chosen.heading else path.name, list(table.notes)
    # Oscilloscopes write times past the end of the record.
    rows = len(chosen.cells) - int((chosen.cells != "")[::-1].argmax())
    if rows < len(chosen.cells):
        notes.append(f"Left out {len(chosen.cells) - rows:,} rows after line {chosen.lines[rows - 1]}: no values.")
    values = chosen[:rows].numbers()
    if rows < MIN_SAMPLES:
        raise InputError(
            f"{path}: {chosen.label} ends at line {chosen.lines[rows - 1]} after {rows} sample(s), and"
            f" {MIN_SAMPLES} are needed. Set signal.source to a longer series, with a sample in each row."
        )
    if axis := _axis([other[:rows] for other in table.columns if other is not chosen]):
        values, dt = _evenly_spaced(axis, values, dt, notes)
    else:
        notes.append("The file has no time column, so its rows are taken as evenly spaced.")
        if (skips := np.flatnonzero(np.diff(chosen.lines) > 1)).size:
            notes.append(f"Lines without data, first line {chosen.lines[skips[0]] + 1}, are not taken as gaps.")
    if values.min() == values.max():
        raise chosen.error(0, "is the value of every sample: the series is constant. Set signal.column to another")
    return Series(title, values, dt, notes)


def _only_candidate(table: Table) -> Column:
    numeric = [column for column in table.columns if column.has_values]
    axes = [column for column in numeric if column.has_dates or (len(table.columns) > 1 and _role(column))]
    # ngspice's wrdata repeats the time before each vector.
    candidates = [column for column in numeric if not any(np.array_equal(column.cells, axis.cells) for axis in axes)]
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise InputError(
            f"{table.path} has several columns of values. Set signal.column to the name or number of one of these:"
            f" {listing(candidates)}."
        )
    raise InputError(
        f"{table.path} has no column of values, only times, words or empty cells: {listing(table.columns)}."
        " Set signal.column to one of them, or signal.source to another file."
    )


def _role(column: Column) -> str:
    """'time', 'index', or nothing for a column of values. A doubtful name counts if its numbers run one way."""
    if _SURELY_TIME.fullmatch(column.name) and column.has_values:
        return "time"
    named_as_time = _PERHAPS_TIME.search(column.name) or scale(column.unit, "s")
    if not named_as_time and not (_PERHAPS_INDEX.fullmatch(column.name) and (column.name or column.number == 1)):
        return ""
    steps = []
    for row in range(min(len(column.cells) - 1, 100)):
        try:
            before, after = column[row : row + 2].numbers().tolist()
        except InputError:
            continue  # reported if the column is used
        steps.append(after - before)
    if not steps or abs(np.mean(np.sign(steps))) < 0.9:
        return ""
    if not named_as_time and np.mean(np.abs(steps) == 1) > 0.8:
        return "index"
    return "time" if named_as_time or not column.name else ""


def _axis(columns: list[Column]) -> _Axis | None:
    roles = {_role(column): column for column in reversed(columns) if not column.has_dates}
    if column := roles.get("time"):
        if scale(column.unit, "s"):
            return _Axis(column, column.in_si("s"), " s")
        return _Axis(column, column.numbers(), f" {column.unit}".rstrip())
    if dated := [column for column in columns if column.has_dates]:
        return _calendar(dated)
    return _Axis(column, column.numbers(), is_index=True) if (column := roles.get("index")) else None


def _calendar(columns: list[Column]) -> _Axis:
    """Counts in months, days or seconds: the coarsest that the dates allow."""
    clocks = [column for column in columns if CLOCK.fullmatch(column.cells[0])]
    column = next((column for column in columns if column not in clocks), columns[0])
    dates, day = column.dates(), np.timedelta64(1, "D")
    if clocks and column not in clocks and (dates == dates.astype("datetime64[D]")).all():
        dates = dates + (clocks[0].dates() - np.datetime64("1900-01-01"))
    months, days = dates.astype("datetime64[M]"), (dates - dates[0]) / day
    # The same day of each month, counted from its start or its end; or mid-month, give or take a day.
    if min(np.ptp(dates - months), np.ptp(months + 1 - dates)) <= 2 * day and np.median(np.abs(np.diff(days))) >= 28:
        return _Axis(column, (months - months[0]).astype(float), " month(s)")
    if (days % 1 == 0).all():
        return _Axis(column, days, " day(s)")
    return _Axis(column, (dates - dates[0]) / np.timedelta64(1, "s"), " s")


def _evenly_spaced(axis: _Axis, values: Floats, dt: float | None, notes: list[str]) -> tuple[Floats, float | None]:
    column, times, unit = axis.column, axis.times, axis.unit
    steps = np.diff(times)
    direction = -1 if np.median(steps) < 0 else 1
    column[1:].refuse(direction * steps < 0, "goes back in time. Sort the rows of signal.source, or keep one run")
    # Simulators print a time twice where their step is finer than their digits.
    differs = np.abs(np.diff(values)) > 0.01 * np.ptp(values)
    repeats = (steps == 0) & (differs | (np.mean(steps == 0) > 0.2))
    column[1:].refuse(repeats, "repeats the time before it. Keep one row for each time, or write more digits")
    kept = np.flatnonzero(np.append(True, steps != 0))[::direction]
    if len(kept) < len(times):
        notes.append(f"Left out {len(times) - len(kept):,} rows that repeat the row before.")
    if direction < 0:
        notes.append("Reversed the rows, because the file has the newest first.")
    column, times, values = column[kept], times[kept], values[kept]

    steps, step = np.diff(times), float(times[-1] - times[0]) / (len(times) - 1)
    tolerance = float(np.clip(_rounding(times), 0.01 * step, 0.3 * step))
    astray = np.abs(times - np.linspace(times[0], times[-1], len(times))) > tolerance
    if astray.any():
        usual = float(np.median(steps))
        odd = np.abs(steps - usual) > tolerance
        column[1:].refuse(
            _holes(steps, usual, odd) & (steps > (0 if axis.is_index else dt or 0)),
            f"follows a gap in time: the usual step is {usual:.6g}{unit}. Fill in the missing rows, cut"
            " signal.source there, or delete this column to take the rows as they are",
        )
        if dt is None or axis.is_index:
            column[1:].refuse(
                odd if odd.any() else astray[1:],
                f"makes the times uneven: the usual step is {usual:.6g}{unit}. Set signal.dt to resample the series",
            )
    elif axis.is_index:
        return values, dt
    elif dt is None or abs(dt - step) <= max(1e-4 * step, tolerance / len(steps)):
        notes.append(f"The samples are {step:.6g}{unit} apart, by {column.label}.")
        return values, dt or step
    assert dt is not None
    span = float(times[-1] - times[0])
    count = span / dt + 1 + 1e-6 if dt > 0 else 0
    if not MIN_SAMPLES <= count < MAX_ROWS + 1:
        raise InputError(
            f"{column.path} spans {span:.6g}{unit}, so signal.dt = {dt:g} does not give {MIN_SAMPLES} to {MAX_ROWS:,}"
            f" samples. Set signal.dt near the file's mean step, {step:.6g}{unit}."
        )
    notes.append(
        f"Resampled {len(times):,} {'uneven' if astray.any() else 'even'} samples (mean step {step:.6g}{unit})"
        f" to {int(count):,} at {dt:g}{unit}, by linear interpolation without a filter."
    )
    return np.interp(np.arange(int(count)), (times - times[0]) / dt, values), dt


def _holes(steps: Floats, usual: float, odd: np.ndarray) -> np.ndarray:
    """Missing rows on an even grid; among uneven times, a step ten times the usual and its neighbours."""
    long = steps > 1.5 * usual
    if (long == odd).all():
        return long
    around = np.pad(steps, 1, mode="reflect")
    return steps > 10 * np.maximum(usual, np.maximum(around[:-2], around[2:]))


def _rounding(times: Floats) -> float:
    """The worth of the last digit, whether times have a fixed number of decimals or of significant digits."""

    def last_digit(numbers: Floats) -> float:
        return next((10.0**-digits for digits in range(13) if (np.round(numbers, digits) == numbers).all()), 0.0)

    sample = np.abs(times[times != 0][:: len(times) // 1000 + 1])
    decades = 10.0 ** np.floor(np.log10(sample.clip(1e-300)))
    significant = last_digit(np.round(sample / decades, 13))
    return max(last_digit(sample), significant * decades.max() if significant <= 1e-3 else 0)
