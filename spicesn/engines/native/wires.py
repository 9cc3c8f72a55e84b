"""The currents of cells that share wires.

With the cells' currents as unknowns, (R + Z) i = v. Z[a, b] is the resistance that the paths of cells a and b have
in common, so the matrix is symmetric and positive definite, and a product with it is a running sum along each line.
Conjugate gradients then take about five products where wires lose a few percent, and still converge where they
lose nearly everything.
"""

import numpy as np

from spicesn.base.compiling import inlined, inner
from spicesn.base.types import Floats, Ints
from spicesn.engines.native.wiring import Wiring

MAX_ITERATIONS = 50_000
SCRATCH_ROWS = 6
ALONE, RESIDUAL = 0, 1  # the rows in which a solution leaves its preconditioner and its residual
FIRST_DROPS = 5  # the row in which a solution leaves the volts between each driver and its first cell


@inlined
def gather_flow(levels: Ints, flow: Floats) -> None:
    """In place, from each cell's current to the current in its segment. Level 0 then holds the lines' totals."""
    for level in range(len(levels) - 2, 0, -1):
        farther, nearer = flow[levels[level] : levels[level + 1]], flow[levels[level - 1] :]
        for k in range(len(farther)):
            nearer[k] += farther[k]


@inner
def drop_along(levels: Ints, segments: Floats, flow: Floats) -> None:
    """In place, from each cell's current to the voltage between it and its line's end."""
    gather_flow(levels, flow)
    for k in range(levels[1]):
        flow[k] *= segments[k]
    for level in range(1, len(levels) - 1):
        farther, nearer = flow[levels[level] : levels[level + 1]], flow[levels[level - 1] :]
        ohms = segments[levels[level] :]
        for k in range(len(farther)):
            farther[k] = nearer[k] + ohms[k] * farther[k]


@inlined
def wire_drops(wiring: Wiring, block: int, current: Floats, in_columns: Floats, in_rows: Floats) -> None:
    """The voltage that each cell loses in its column and, in row order, in its row."""
    to_row_order = wiring.to_row_order[block]
    for k in range(len(current)):
        in_rows[k] = current[to_row_order[k]]
    for k in range(len(current)):
        in_columns[k] = current[k]
    drop_along(wiring.row_levels[block], wiring.row_segments[block], in_rows)
    drop_along(wiring.column_levels[block], wiring.column_segments[block], in_columns)


@inner
def _product(wiring: Wiring, block: int, resistance: Floats, current: Floats, volts: Floats, spare: Floats) -> float:
    """volts = (R + Z) current. Returns current . volts."""
    wire_drops(wiring, block, current, volts, spare)
    to_column_order = wiring.to_column_order[block]
    for k in range(len(current)):
        volts[k] += spare[to_column_order[k]]
    power = 0.0
    for k in range(len(current)):
        volts[k] += resistance[k] * current[k]
        power += current[k] * volts[k]
    return power


@inner
def solve_currents(
    wiring: Wiring,
    block: int,
    resistance: Floats,
    source: Floats,
    current: Floats,
    warm: bool | np.bool_,
    tolerance: float,
    scratch: Floats,
) -> bool:
    """Fill `current`, starting from its contents if `warm`. Returns whether the relative residual met `tolerance`."""
    count, own_path = len(current), wiring.own_path[block]
    alone, residual = scratch[ALONE], scratch[RESIDUAL]
    direction, volts, spare = scratch[2, :count], scratch[3], scratch[4]
    first_drops = scratch[FIRST_DROPS, : wiring.row_levels[block, 1]]
    if warm:
        _product(wiring, block, resistance, current, volts, spare)
    else:
        for k in range(count):
            current[k] = volts[k] = 0.0
    for k in range(len(first_drops)):
        first_drops[k] = spare[k] if warm else 0.0
    size = error = 0.0
    for k in range(count):
        alone[k] = 1 / (resistance[k] + own_path[k])  # the preconditioner: each cell as if it had the wires to itself
        size += alone[k] * source[k] ** 2
    for k in range(count):
        residual[k] = source[k] - volts[k]
        direction[k] = alone[k] * residual[k]
        error += direction[k] * residual[k]
    size = max(size, error)
    for _ in range(MAX_ITERATIONS):
        if not error > tolerance**2 * size:
            break
        length = error / _product(wiring, block, resistance, direction, volts, spare)
        for k in range(len(first_drops)):
            first_drops[k] += length * spare[k]
        previous, error = error, 0.0
        for k in range(count):
            residual[k] -= length * volts[k]
            error += alone[k] * residual[k] ** 2
        turn = error / previous
        for k in range(count):
            current[k] += length * direction[k]
            direction[k] = alone[k] * residual[k] + turn * direction[k]
    return error <= tolerance**2 * size < np.inf
