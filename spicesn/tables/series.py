"""The user's own time series: one column of a table."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.tables import Column, Table
from spicesn.tables.row_dates import FIELDS
from spicesn.tables.spacing import MIN_SAMPLES, evenly_spaced
from spicesn.tables.table import listing
from spicesn.tables.time_axis import date_parts, find_axis, role, runs_one_way


@dataclass(frozen=True)
class Series:
    title: str
    values: Floats  # (step,)
    dt: float | None
    notes: list[str]  # what was done to the file's values, for the report


def series_in(table: Table, column: str | int | None = None, dt: float | None = None) -> Series:
    """Resampled at `dt` if that is given and is not the file's own step."""
    path = table.path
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
    if axis := find_axis([other[:rows] for other in table.columns if other is not chosen]):
        values, dt = evenly_spaced(axis, values, dt, notes)
    else:
        notes.append("The file has no time column, so its rows are taken as evenly spaced.")
        if (skips := np.flatnonzero(np.diff(chosen.lines) > 1)).size:
            notes.append(f"Lines without data, first line {chosen.lines[skips[0]] + 1}, are not taken as gaps.")
    if values.min() == values.max():
        raise chosen.error(0, "is the value of every sample: the series is constant. Set signal.column to another")
    return Series(title, values, dt, notes)


def _only_candidate(table: Table) -> Column:
    numeric = [column for column in table.columns if column.has_values]
    axes = [column for column in numeric if column.has_dates or _is_axis(column, table)]
    # Only after Year and Month is a Day surely a date's, and not the twin of a Night.
    parts = date_parts(table.columns)
    axes += [parts[field] for field in takewhile(parts.__contains__, FIELDS)]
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


def _is_axis(column: Column, table: Table) -> bool:
    """A lone column is the series, whatever its name, unless that and its numbers both say that it is a time."""
    return bool(role(column)) and (len(table.columns) > 1 or bool(column.name and runs_one_way(column)))
