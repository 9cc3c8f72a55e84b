"""From signed weights to the conductances of devices on + and - columns."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spicesn.base.errors import InputError
from spicesn.base.types import Floats, Ints
from spicesn.base.units import format_quantity
from spicesn.design.hardware import Array

# Low conductance means little current, wire drop and read disturb; this margin keeps off the very end of the range.
END_MARGIN = 1.25
PAIR_SPAN = 3.0  # the largest conductance of a pair over the idle one
USUAL = (50e-6, 225e-6)  # siemens: where weights go on a device whose range has no lower end to start from


@dataclass(frozen=True)
class Mapping:
    """Neuron i has the + column 2 i and the - column 2 i + 1. A weight is (G+ - G-) / unit_conductance."""

    row: Ints
    column: Ints
    conductance: Floats  # of each memristor, without its access transistor
    unit_conductance: float


def map_weights(weights: sparse.csr_array, array: Array, memristor_range: tuple[float, float]) -> Mapping:
    entries = weights.tocoo()
    row, sizes = entries.col.astype(np.int64), abs(entries.data)
    column = 2 * entries.row.astype(np.int64) + (entries.data < 0)
    # A weight is the conductance of the whole cell, so a transistor in series narrows the range.
    series = array.access_on if array.unused == "1t1r" else 0.0
    lowest, highest = device_range = tuple(g / (1 + g * series) for g in memristor_range)
    if highest <= lowest:
        raise InputError("The device's range cannot hold both reservoir.levels. Bring them closer, or widen it.")
    ratio = highest / lowest if lowest else np.inf
    span = sizes.max() / sizes.min() if array.mapping == "single" else min(PAIR_SPAN, np.sqrt(ratio))
    if span > ratio * (1 + 1e-12):
        raise InputError(
            f"The weights span {sizes.min():.3g} to {sizes.max():.3g}, a ratio of {span:.3g}, but the device's range,"
            f" {_describe(device_range)}, has a ratio of only {ratio:.3g}."
            ' Use array.mapping = "pair", closer reservoir.levels, or a device with a wider range.'
        )
    floor = _floor(lowest, highest, span, array.g_max)
    largest = array.g_max or floor * span
    idle = 0.0 if array.mapping == "single" else floor
    least_allowed = idle * 1.01 or lowest * span
    if not least_allowed * (1 - 1e-12) <= largest <= highest * (1 + 1e-12) and array.g_max:
        raise InputError(
            f"array.g_max = {format_quantity(largest, 'S')} puts weights outside the device's range,"
            f" {_describe(device_range)}. Set it between {format_quantity(least_allowed, 'S', 4)}"
            f" and {format_quantity(highest, 'S', 4)}, or leave it unset."
        )
    unit = (largest - idle) / sizes.max()
    conductance = idle + unit * sizes
    if array.mapping == "pair":
        row, column = np.repeat(row, 2), np.column_stack([column, column ^ 1]).ravel()
        conductance = np.column_stack([conductance, np.full(len(sizes), idle)]).ravel()
    return Mapping(row, column, conductance / (1 - conductance * series), unit)


def usual_conductances(memristor_range: tuple[float, float], g_max: float | None) -> tuple[float, float]:
    """About the least and the most that weights are given, for a caller who has no weights."""
    lowest, highest = memristor_range
    span = min(PAIR_SPAN, np.sqrt(highest / lowest)) if lowest else PAIR_SPAN
    floor = _floor(lowest, highest, span, g_max)
    return floor, min(max(g_max or floor * span, floor), highest)


def _floor(lowest: float, highest: float, span: float, g_max: float | None) -> float:
    """The least conductance to use, if the most is `span` times as much."""
    if lowest:
        return lowest * min(END_MARGIN, np.sqrt(highest / lowest / span))
    return min(USUAL[0], min(USUAL[1], highest / END_MARGIN, g_max or np.inf) / span)


def _describe(device_range: tuple[float, ...]) -> str:
    lowest, highest = device_range
    ohms = f"{format_quantity(1 / highest, 'ohm')} to {format_quantity(1 / lowest, 'ohm') if lowest else 'open'}"
    return f"{ohms} ({format_quantity(lowest, 'S')} to {format_quantity(highest, 'S')})"
