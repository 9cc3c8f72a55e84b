"""From cells to numbers, with either decimal mark."""

import re
from collections.abc import Iterable
from math import nan

from spicesn.base.units import parse_quantity
from spicesn.tables.cells import GAP, tidy

# A number has one separator between all its thousands, so the comma of 1 200,000 can only be a decimal mark.
_FORMS = {
    mark: re.compile(rf"[+-]?(?:[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\1\d{{3}})*|\d*)(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?")
    for mark, group in (".,", ",.")
}
_TO_PYTHON = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark of the first number that can be read in only one way; empty if there is none."""
    for cell in map(tidy, cells):
        marks = [mark for mark, form in _FORMS.items() if form.fullmatch(cell)]
        if len(marks) == 1 and cell not in ".,":
            return marks[0]
    return ""


def parse_number(cell: str, mark: str, unit: str) -> float:
    """NaN for a gap. An empty `mark` is one not known. Raises ValueError, with the remedy, if the cell is not clear."""
    cell = tidy(cell)
    if not mark and _EITHER_WAY.fullmatch(cell):
        whole, part = re.split("[.,]", cell)
        raise ValueError(f"is ambiguous. Write {whole}{part} or {whole}.{part}0, and the other numbers likewise")
    if GAP.fullmatch(cell):
        return nan
    mark = mark or "."
    try:
        return float(cell.translate(_TO_PYTHON[mark])) if _FORMS[mark].fullmatch(cell) else parse_quantity(cell, unit)
    except ValueError:
        if decimal_mark([cell]) not in ("", mark):
            raise ValueError(f"does not have the decimal mark {mark!r} of other numbers. Use one mark") from None
        raise ValueError("is not a number. Write it like -1234.5, 1e-4, 4.7k or 1Meg, or delete the row") from None
