"""Rows as CSV."""

import csv
import io
from collections.abc import Iterable
from itertools import chain
from typing import Any

Row = dict[str, Any]


def csv_text(rows: Iterable[Row]) -> str:
    """The first row names the columns."""
    text, rows = io.StringIO(), iter(rows)
    first = next(rows)
    cells = chain([list(first)], (list(row.values()) for row in chain([first], rows)))
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in cells)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.9g}"
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value  # so that a spreadsheet shows text as text
