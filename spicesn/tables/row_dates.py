"""The date of each row, from one column or from several: a date and a clock, or Year, Month, Day, Hour."""

import calendar
from collections.abc import Sequence

import numpy as np

from spicesn.base.types import Floats
from spicesn.tables import Column
from spicesn.tables.cells import CLOCK
from spicesn.tables.dates import Dates

FIELDS = ("year", "month", "day", "hour", "minute", "second")  # in full: HR, dy and min are often values
_SECONDS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}


def date_fields(columns: Sequence[Column]) -> dict[str, Column]:
    """The columns that are named as one field of a date, coarsest first."""
    return {
        field: column
        for field in FIELDS
        for column in reversed(columns)
        if column.name.lower() == field
        and not column.has_dates
        and (column.has_values or (field == "month" and str(column.cells[0]).strip()[:3].lower() in _MONTHS))
    }


def row_dates(dated: list[Column], fields: dict[str, Column]) -> tuple[Column, Dates]:
    """With the column that messages name. Fields that only repeat what a date says are not added to it."""
    clocks = [column for column in dated if CLOCK.fullmatch(column.cells[0])]
    of_day = {field: fields[field] for field in FIELDS[3:] if field in fields}
    of_date = {field: column for field, column in fields.items() if field not in of_day}
    if days := [column for column in dated if column not in clocks]:
        column, dates = days[0], days[0].dates()
    else:
        column = [*of_date.values()][-1] if of_date else [*clocks, *of_day.values()][0]
        dates = _joined(of_date, len(column.cells))
    if (dates != dates.astype("datetime64[D]")).any():
        return column, dates
    if clocks:
        return column, dates + (clocks[0].dates() - np.datetime64("1900-01-01"))
    if of_day and (dates[1:] == dates[:-1]).any():
        return [*of_day.values()][-1], dates + sum(_duration(*item) for item in of_day.items())
    return column, dates


def _joined(fields: dict[str, Column], rows: int) -> Dates:
    months = np.zeros(rows)
    if "year" in fields:
        months += 12 * (_counts(fields["year"]) - 1970)
    if "month" in fields:
        months += _month_numbers(fields["month"]) - 1
    starts = months.astype(int).astype("datetime64[M]").astype("datetime64[us]")
    return starts + _duration("day", fields["day"]) - np.timedelta64(1, "D") if "day" in fields else starts


def _month_numbers(column: Column) -> Floats:
    if column.has_values:
        return _counts(column)
    numbers = np.array([_MONTHS.get(cell.strip()[:3].lower(), 0.0) for cell in column.cells])
    column.refuse(numbers == 0, "is not a month. Write its English name or its number")
    return numbers


def _duration(field: str, column: Column) -> np.ndarray:
    return np.round(_counts(column) * _SECONDS[field] * 1e6).astype("timedelta64[us]")


def _counts(column: Column) -> Floats:
    numbers = column.numbers()
    column.refuse((numbers < 0) | (numbers > 1e5), "cannot be part of a date. Correct it, or rename the column")
    return numbers
