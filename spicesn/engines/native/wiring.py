"""Cells arranged so that sums along the wires vectorise.

The lines (rows or columns) of a block are sorted, fullest first. Level k holds the k-th cell of every line that
has one, counted from the line's driver or amplifier. Each level is then one contiguous run, and a prefix of it
lies right beside the next.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from spicesn.base.types import Floats, Ints
from spicesn.chip import Layout


class Wiring(NamedTuple):
    """Arrays of (block, ...), padded. No wire joins two blocks. Cells are in the order of the column levels."""

    column_levels: Ints  # where each level starts; the last entry is the number of cells
    row_levels: Ints
    to_row_order: Ints
    to_column_order: Ints
    column_segments: Floats  # ohms from each cell to the one before it on its line, or to the line's end
    row_segments: Floats  # in row order
    own_path: Floats  # ohms from a cell to its driver and to its amplifier


@dataclass(frozen=True)
class Lines:
    """One block's cells, level by level along its rows or its columns."""

    order: Ints  # of the cells
    labels: Ints  # of the lines, fullest first
    levels: Ints
    segments: Floats


def arrange_lines(line: Ints, pitches: Ints, ohms_from_end: Floats) -> Lines:
    along = np.argsort(line * (pitches.max() + 1) + pitches, kind="stable")
    firsts = np.flatnonzero(np.diff(line[along], prepend=-1))
    lengths = np.diff(firsts, append=len(line))
    fullest = np.argsort(-lengths, kind="stable")
    level = np.arange(len(line)) - np.repeat(firsts, lengths)
    levels = np.append(0, np.cumsum(np.bincount(level)))
    place = _inverse(levels[level] + np.repeat(_inverse(fullest), lengths))
    ohms = ohms_from_end[along]
    segments = np.where(level == 0, ohms, np.diff(ohms, prepend=0))
    return Lines(along[place], line[along[firsts[fullest]]], levels, segments[place])


def arrange(
    layout: Layout, blocks: Sequence[Ints], column_line: Ints, driver_ohms: float, amplifier_ohms: Floats | float
) -> tuple[Wiring, list[Ints], list[Ints]]:
    """The wiring; and for each block its cells and its column lines, in the order that the wiring has them."""
    row_line, to_driver, to_amplifier = layout.row_line, layout.pitches_to_driver, layout.pitches_to_amplifier
    row_ohms = driver_ohms + layout.row_wire * to_driver
    column_ohms = amplifier_ohms + layout.column_wire * to_amplifier
    # Where one line serves several tiles, their distances repeat. The row tells the cells apart.
    columns = [arrange_lines(column_line[b], layout.shape[0] - layout.row[b], column_ohms[b]) for b in blocks]
    cells = [block[lines.order] for block, lines in zip(blocks, columns, strict=True)]
    rows = [arrange_lines(row_line[c], to_driver[c], row_ohms[c]) for c in cells]
    wiring = Wiring(
        column_levels=padded([lines.levels for lines in columns], np.int64),
        row_levels=padded([lines.levels for lines in rows], np.int64),
        to_row_order=padded([lines.order for lines in rows], np.uint32),
        to_column_order=padded([_inverse(lines.order) for lines in rows], np.uint32),
        column_segments=padded([lines.segments for lines in columns]),
        row_segments=padded([lines.segments for lines in rows]),
        own_path=padded([row_ohms[c] + column_ohms[c] for c in cells]),
    )
    return wiring, cells, [lines.labels for lines in columns]


def padded(parts: Sequence[np.ndarray], dtype: DTypeLike = float) -> np.ndarray:
    """Stack arrays of unequal last dimension. Each repeats its last entry, which makes any further level empty."""
    stacked = aligned((len(parts), *parts[0].shape[:-1], max(part.shape[-1] for part in parts)), dtype)
    for row, part in zip(stacked, parts, strict=True):
        row[..., : part.shape[-1]], row[..., part.shape[-1] :] = part, part[..., -1:]
    return stacked


def aligned(shape: tuple[int, ...], dtype: DTypeLike = float) -> np.ndarray:
    """Zeros, a little wider than asked: rows start on cache lines, and not all in the same set of the cache."""
    shape = (*shape[:-1], (-(-shape[-1] // 8) | 1) * 8)
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def _inverse(permutation: Ints) -> Ints:
    inverse = np.empty_like(permutation)
    inverse[permutation] = np.arange(len(permutation))
    return inverse
