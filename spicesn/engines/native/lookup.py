"""The law of a device that has `Tables`, for compiled loops. `law.py` says what each function returns.

A state past an end of its range counts as that end. Beyond the tables' voltages, `evaluate` gives NaN.
"""

import math

from spicesn.base.compiling import inlined
from spicesn.base.types import Floats
from spicesn.devices.tables import DEGREE, Tables

CURRENT, RATE = range(2)
ROUNDING = 1e-9  # relative: how far past the last voltage still counts as on it

Shares = tuple[float, float, float, float, float]


@inlined
def _locate(edges: Floats, value: float) -> tuple[int, float]:
    """The panel, and the place in it from 0 to `DEGREE`."""
    panel, count = 0, len(edges) - 1
    while count > 1:  # a bisection without a branch to mispredict
        half = count >> 1
        panel += half * (edges[panel + half] <= value)
        count -= half
    return panel, DEGREE * (value - edges[panel]) / (edges[panel + 1] - edges[panel])


@inlined
def _shares(place: float) -> Shares:
    """Lagrange's, of a panel's five points."""
    a, b, c, d, e = place, place - 1, place - 2, place - 3, place - 4
    return b * c * d * e / 24, -a * c * d * e / 6, a * b * d * e / 4, -a * b * c * e / 6, a * b * c * d / 24


@inlined
def _share_slopes(place: float) -> Shares:
    a, b, c, d, e = place, place - 1, place - 2, place - 3, place - 4
    return (
        (b * c * (d + e) + d * e * (b + c)) / 24,
        -(a * c * (d + e) + d * e * (a + c)) / 6,
        (a * b * (d + e) + d * e * (a + b)) / 4,
        -(a * b * (c + e) + c * e * (a + b)) / 6,
        (a * b * (c + d) + c * d * (a + b)) / 24,
    )


@inlined
def _blend(values: Floats, quantity: int, row: int, column: int, by_state: Shares, by_volts: Shares) -> float:
    total = 0.0
    for j in range(DEGREE + 1):
        along = 0.0
        for k in range(DEGREE + 1):
            along += by_volts[k] * values[DEGREE * row + j, DEGREE * column + k, quantity]
        total += by_state[j] * along
    return total


def tangent(key: int, tables: Tables, x: float, v: float) -> tuple[float, float]:
    """Straight beyond the tables, where Newton's method may pass on its way."""
    edges = tables.volt_edges
    inside = min(max(v, edges[0]), edges[-1])
    row, state_place = _locate(tables.state_edges, min(max(x, 0.0), 1.0))
    column, volt_place = _locate(edges, inside)
    by_state = _shares(state_place)
    amps = _blend(tables.values, CURRENT, row, column, by_state, _shares(volt_place))
    slope = _blend(tables.values, CURRENT, row, column, by_state, _share_slopes(volt_place))
    slope *= DEGREE / (edges[column + 1] - edges[column])
    return amps + slope * (v - inside), slope


def evaluate(key: int, tables: Tables, x: float, v: float) -> tuple[float, float, float]:
    if not abs(v) <= tables.volt_edges[-1] * (1 + ROUNDING):
        return math.nan, math.nan, 1.0
    row, state_place = _locate(tables.state_edges, min(max(x, 0.0), 1.0))
    column, volt_place = _locate(tables.volt_edges, v)
    by_state, by_volts = _shares(state_place), _shares(volt_place)
    amps = _blend(tables.values, CURRENT, row, column, by_state, by_volts)
    rate = _blend(tables.values, RATE, row, column, by_state, by_volts)
    return amps, rate, tables.weights[row]


def end_weight(key: int, tables: Tables, x: float, v: float) -> float:
    return 1 / (4 * abs(x * (1 - x)) + 1e-9) - 1 if tables.sticks_at_its_ends else 0.0
