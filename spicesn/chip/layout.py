"""Where the cells of a tiled crossbar are, and the wires between them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spicesn.base.types import Ints


@dataclass(frozen=True)
class Layout:
    """Cell k joins `row[k]` to `column[k]`. Each tile has its own drivers and amplifiers.

    A row is driven at its first-column end, a column is sensed at its last-row end, and one pitch of wire
    lies between each driver or amplifier and the nearest cell position.
    """

    row: Ints
    column: Ints
    shape: tuple[int, int]  # rows and columns of the whole array
    tile_shape: tuple[int, int]
    row_wire: float  # ohms a pitch
    column_wire: float

    def __len__(self) -> int:
        return len(self.row)

    @property
    def has_wires(self) -> bool:
        return bool(self.row_wire or self.column_wire)

    @property
    def tile_row(self) -> Ints:
        return self.row // self.tile_shape[0]

    @property
    def tile_column(self) -> Ints:
        return self.column // self.tile_shape[1]

    @property
    def row_line(self) -> Ints:
        """For each cell, a number that it shares with the cells on the same row driver."""
        return self.tile_column * self.shape[0] + self.row

    @property
    def column_line(self) -> Ints:
        """For each cell, a number that it shares with the cells on the same column amplifier."""
        return self.tile_row * self.shape[1] + self.column

    @property
    def pitches_to_driver(self) -> Ints:
        return self.column % self.tile_shape[1] + 1

    @property
    def pitches_to_amplifier(self) -> Ints:
        return np.minimum((self.tile_row + 1) * self.tile_shape[0], self.shape[0]) - self.row

    def tiles(self) -> list[Ints]:
        """The cells of each tile that has any."""
        return groups(self.tile_row * self.shape[1] + self.tile_column)

    def select(self, cells: Ints) -> Self:
        return replace(self, row=self.row[cells], column=self.column[cells])


def groups(labels: Ints) -> list[Ints]:
    """The indices of each label, by rising label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
