"""The cells of a file as a rectangle of text, before any row has a meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spicesn.base.types import Ints
from spicesn.tables.limits import MAX_CELLS, MAX_ROWS, check_size


@dataclass(frozen=True)
class Grid:
    path: Path
    cells: NDArray[np.object_]  # (row, column), without empty rows
    lines: Ints


def make_grid(path: Path, rows: Iterable[Sequence[str]]) -> Grid:
    """From one row for each line of the file."""
    flat: list[str] = []  # a list for each row would keep the garbage collector busy
    widths: list[int] = []
    for row in rows:
        flat += row
        widths.append(len(row))
        if len(flat) > MAX_CELLS or len(widths) > MAX_ROWS:
            break
    width = max(widths, default=0)
    check_size(path, len(widths), width)
    cells = np.full((len(widths), width), "", dtype=object)
    cells[np.arange(width) < np.array(widths)[:, None]] = np.fromiter(map(str.strip, flat), object, len(flat))
    filled = (cells != "").any(axis=1)
    return Grid(path, cells[filled], np.flatnonzero(filled) + 1)
