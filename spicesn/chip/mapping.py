"""From signed weights to the conductances of devices on + and - columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy import sparse

from spicesn.base.errors import InputError
from spicesn.base.types import Floats, Ints
from spicesn.base.units import format_quantity
from spicesn.chip.columns import column_of, opposite
from spicesn.design.hardware import Array

# Low conductance means little current, wire drop and read disturb; this margin keeps off the very end of the range.
END_MARGIN = 1.25
PAIR_SPAN = 3.0  # the largest conductance of a pair over the idle one
USUAL = (50e-6, 225e-6)  # siemens: where weights go on a device whose range has no lower end to start from
FINE_ROUNDING = 0.01  # rms, relative: levels that hold the weights this well need no higher conductance
ROUNDING = 1e-12  # of floats

Siemens = TypeVar("Siemens", float, Floats)


@dataclass(frozen=True)
class Mapping:
    """A weight is (G+ - G-) / unit_conductance."""

    row: Ints
    column: Ints
    conductance: Floats  # of each memristor, without its access transistor
    unit_conductance: float


@dataclass(frozen=True)
class Levels:
    """The conductances that a memristor can be programmed to: `count` even steps over its range, or any in it."""

    lowest: float
    highest: float
    count: int | None = None

    def nearest(self, conductance: Floats) -> Floats:
        if not self.count:
            return conductance
        spacing = (self.highest - self.lowest) / (self.count - 1)
        return self.lowest + spacing * np.round((conductance - self.lowest) / spacing)


def map_weights(weights: sparse.csr_array, array: Array, levels: Levels, switch_ratio: float = 1) -> Mapping:
    """A weight is the conductance of its whole cell, less that of the idle cell on the opposite column."""
    entries = weights.tocoo()
    row, sizes = entries.col.astype(np.int64), abs(entries.data)
    column = column_of(entries.row.astype(np.int64), entries.data < 0)
    series = array.access_on if array.unused == "1t1r" else 0.0

    def nearest(cell: Floats) -> Floats:
        return _in_series(levels.nearest(_in_series(cell, -series)), series)

    # A weight that switches must fit the device on both sides of the threshold.
    lowest = _in_series(levels.lowest / min(switch_ratio, 1), series)
    highest = _in_series(levels.highest / max(switch_ratio, 1), series)
    if highest <= lowest:
        raise InputError("The device's range cannot hold both reservoir.levels. Bring them closer, or widen it.")

    weight_span, unused = sizes.max() / sizes.min(), _unused_cell(array, levels.lowest)
    differential = array.mapping == "pair" or unused >= lowest > 0
    span = _pair_span(lowest, highest) if differential else min(weight_span, highest / lowest if lowest else np.inf)
    floor = _floor(lowest, highest, span, array.g_max)
    idle = float(nearest(np.array(floor))) if array.mapping == "pair" else unused
    least = max(idle + weight_span * (lowest - idle), 1.01 * idle)  # at which the smallest weight still fits
    _require_room(array, sizes, least, lowest, highest)

    largest = array.g_max or float(np.clip(floor * span, least, highest))
    if levels.count and not array.g_max:
        tops = np.unique(nearest(np.geomspace(largest, highest, 256)))
        fitting = tops[(tops >= least * (1 - ROUNDING)) & (tops <= highest * (1 + ROUNDING))]
        largest = _best_top(fitting, idle, sizes, nearest) if len(fitting) else largest
    if nearest(np.array(largest)) <= idle * (1 + ROUNDING):
        raise InputError(
            f"With variation.levels = {levels.count} over the device's range, {_describe(lowest, highest)}, even the"
            " largest weight rounds to zero. Raise array.g_max or variation.levels, or leave array.g_max unset."
        )

    unit = (largest - idle) / sizes.max()
    conductance = idle + unit * sizes
    if array.mapping == "pair":
        row, column = np.repeat(row, 2), np.column_stack([column, opposite(column)]).ravel()
        conductance = np.column_stack([conductance, np.full(len(sizes), idle)]).ravel()
    return Mapping(row, column, _in_series(conductance, -series), unit)


def usual_conductances(memristor_range: tuple[float, float], g_max: float | None) -> tuple[float, float]:
    """About the least and the most that weights are given, for a caller who has no weights."""
    lowest, highest = memristor_range
    span = _pair_span(lowest, highest)
    floor = _floor(lowest, highest, span, g_max)
    return floor, min(max(g_max or floor * span, floor), highest)


def _best_top(tops: Floats, idle: float, sizes: Floats, nearest: Callable[[Floats], Floats]) -> float:
    """The level for the largest weight: the lowest that rounds all weights finely, or else the one that does best."""
    shares = np.quantile(sizes, np.linspace(0, 1, 1000), method="nearest") / sizes.max()
    exact = np.outer(tops - idle, shares)
    rounded = nearest(idle + exact) - idle
    errors = np.linalg.norm(rounded - exact, axis=1) / np.linalg.norm(exact, axis=1)
    return float(tops[np.maximum(errors, FINE_ROUNDING).argmin()])


def _in_series(siemens: Siemens, ohms: float) -> Siemens:
    """Negative `ohms` take a resistance out again."""
    return siemens / (1 + siemens * ohms)


def _unused_cell(array: Array, lowest: float) -> float:
    """The conductance of a crosspoint that holds no weight."""
    return {"empty": 0.0, "passive": lowest, "1t1r": _in_series(lowest, array.access_off)}[array.unused]


def _pair_span(lowest: float, highest: float) -> float:
    return min(PAIR_SPAN, np.sqrt(highest / lowest)) if lowest else PAIR_SPAN


def _floor(lowest: float, highest: float, span: float, g_max: float | None) -> float:
    """The least conductance to use, if the most is `span` times as much."""
    if lowest:
        return lowest * min(END_MARGIN, np.sqrt(highest / lowest / span))
    return min(USUAL[0], min(USUAL[1], highest / END_MARGIN, g_max or np.inf) / span)


def _require_room(array: Array, sizes: Floats, least: float, lowest: float, highest: float) -> None:
    """The largest weight's conductance must lie between `least` and `highest`."""
    if least > highest * (1 + ROUNDING):
        remedy = 'Use array.mapping = "pair", closer reservoir.levels, or' if array.mapping == "single" else "Use"
        raise InputError(
            f"The weights span {sizes.min():.3g} to {sizes.max():.3g}, a ratio of {sizes.max() / sizes.min():.3g}, but"
            f" the device's range, {_describe(lowest, highest)}, is too narrow for that."
            f" {remedy} a device with a wider range."
        )
    if array.g_max and not least * (1 - ROUNDING) <= array.g_max <= highest * (1 + ROUNDING):
        raise InputError(
            f"array.g_max = {format_quantity(array.g_max, 'S')} puts weights outside the device's range,"
            f" {_describe(lowest, highest)}. Set it between {format_quantity(least, 'S', 4)}"
            f" and {format_quantity(highest, 'S', 4)}, or leave it unset."
        )


def _describe(lowest: float, highest: float) -> str:
    ohms = f"{format_quantity(1 / highest, 'ohm')} to {format_quantity(1 / lowest, 'ohm') if lowest else 'open'}"
    return f"{ohms} ({format_quantity(lowest, 'S')} to {format_quantity(highest, 'S')})"
