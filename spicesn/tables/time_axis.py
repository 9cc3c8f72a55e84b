"""Which column of a table is its time or index, and the times that it gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.tables import Column
from spicesn.tables.dates import Dates
from spicesn.tables.row_dates import date_fields, row_dates
from spicesn.tables.units import scale

_SURELY_TIME = re.compile(r"t|(?i:time|timestamp)")  # T may be a temperature
_PERHAPS_TIME = re.compile(
    r"time|date|(?<![a-z])(t|zeit|x-axis|(sec|second|minute|hour|day|week|month|year)s?)(?![a-z])", re.IGNORECASE
)
_PERHAPS_INDEX = re.compile(
    r"|#|(?-i:[nNikxX])|no\.?|nr|id|idx|index|item|row|(sample|step|point)s?|unnamed: 0", re.IGNORECASE
)


@dataclass(frozen=True)
class Axis:
    column: Column
    times: Floats
    unit: str = ""  # as it follows a number
    is_index: bool = False

    @property
    def mean_step(self) -> float:
        return float(self.times[-1] - self.times[0]) / (len(self.times) - 1)


def role(column: Column) -> str:
    """'time', 'index', or nothing for a column of values. A doubtful name counts if its numbers run one way."""
    if _SURELY_TIME.fullmatch(column.name) and column.has_values:
        return "time"
    named_as_time = _PERHAPS_TIME.search(column.name) or scale(column.unit, "s")
    if not named_as_time and not (_PERHAPS_INDEX.fullmatch(column.name) and (column.name or column.number == 1)):
        return ""
    if not runs_one_way(column):
        return ""
    if not named_as_time and np.mean(np.abs(_first_steps(column)) == 1) > 0.8:
        return "index"
    return "time" if named_as_time or not column.name else ""


def runs_one_way(column: Column) -> bool:
    steps = _first_steps(column)
    return bool(steps and abs(np.mean(np.sign(steps))) >= 0.9)


def _first_steps(column: Column) -> list[float]:
    steps = []
    for row in range(min(len(column.cells) - 1, 100)):
        try:
            before, after = column[row : row + 2].numbers().tolist()
        except InputError:
            continue  # reported if the column is used
        steps.append(after - before)
    return steps


def date_parts(columns: Sequence[Column]) -> dict[str, Column]:
    """Year, Month and the like, where none of them is the time on its own."""
    fields = date_fields(columns)
    if any(column.has_dates for column in columns):
        return fields
    return fields if len(fields) > 1 and not runs_one_way(next(iter(fields.values()))) else {}


def find_axis(columns: list[Column]) -> Axis | None:
    parts, dated = date_parts(columns), [column for column in columns if column.has_dates]
    roles = {role(column): column for column in reversed(columns) if column not in (*dated, *parts.values())}
    if column := roles.get("time"):
        if scale(column.unit, "s"):
            return Axis(column, column.in_si("s"), " s")
        return Axis(column, column.numbers(), f" {column.unit}".rstrip())
    if dated or parts:
        return _calendar(*row_dates(dated, parts))
    return Axis(column, column.numbers(), is_index=True) if (column := roles.get("index")) else None


def _calendar(column: Column, dates: Dates) -> Axis:
    """Counts in months, days or seconds: the coarsest that the dates allow."""
    day = np.timedelta64(1, "D")
    months, days = dates.astype("datetime64[M]"), (dates - dates[0]) / day
    # The same day of each month, counted from its start or its end; or mid-month, give or take a day.
    if min(np.ptp(dates - months), np.ptp(months + 1 - dates)) <= 2 * day and np.median(np.abs(np.diff(days))) >= 28:
        return Axis(column, (months - months[0]).astype(float), " month(s)")
    if (days % 1 == 0).all():
        return Axis(column, days, " day(s)")
    return Axis(column, (dates - dates[0]) / np.timedelta64(1, "s"), " s")
