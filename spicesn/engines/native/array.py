"""One block of the array through one phase of the clock: currents, device states, and amplifier outputs."""

import math
from typing import NamedTuple

import numpy as np

from spicesn.base.compiling import inlined, inner
from spicesn.base.types import Floats
from spicesn.devices.model import STATE_SLACK
from spicesn.engines.native import wires
from spicesn.engines.native.law import Parameters, end_weight, evaluate, tangent
from spicesn.engines.native.meter import BACK_AMPS, CLOSING_AMPS, OPENING_AMPS, WATTS, allow_for_droop, mean_watts
from spicesn.engines.native.packing import LAG, LEVEL, SAMPLING, SECONDS, Columns, Constants, Devices
from spicesn.engines.native.wiring import Wiring
from spicesn.engines.neurons import add_inputs

MOVE_TOLERANCE = 1e-6  # in x, and relative in conductance: of a move too small to matter, and of a substep's error
THIRD_STAGE_FROM = 0.05  # of that tolerance
USUAL_WEIGHT = 4.0  # the largest, in units of 1 / feedback_resistance
OPEN_WEIGHT = 1e-8  # a cell with less is as good as open
MAX_NEWTON = 60
MAX_SUBSTEPS = 1_000_000
SCRATCH_ROWS = 13 + wires.SCRATCH_ROWS

OK, UNCONVERGED, OUT_OF_RANGE, TOO_FAST, BEYOND_TABLES = range(5)
WARM = np.True_  # not a literal, for which numba would compile everything again


class Block(NamedTuple):
    """One block's share of the chip, and room to work in."""

    number: int
    parameters: Parameters
    wiring: Wiring
    devices: Devices
    columns: Columns
    constants: Constants
    scratch: Floats
    tolerance: float  # of the wires
    reading: Floats  # for the meter, of this phase
    hold_reading: Floats


# The rows of the scratch array.
SOURCE, VOLTS, CURRENT, RATE, TRIAL, FIRST_RATE, SLOPE, OHMS, INTERCEPT, LOAD, FLOW, COLUMN_VOLTS, FIXED, SOLVER = (
    range(14)
)


@inlined
def _cells(block: Block, row: int) -> Floats:
    return block.scratch[row, : block.wiring.column_levels[block.number, -1]]


@inlined
def _apply_rows(block: Block, held: Floats, level: float) -> None:
    """The voltage across each cell if no current flowed."""
    source, row, volts = _cells(block, SOURCE), block.devices.row[block.number], level * block.constants.read_voltage
    for k in range(len(source)):
        source[k] = volts * held[row[k]]
    if block.constants.floating:
        levels, column_volts = block.wiring.column_levels[block.number], block.scratch[COLUMN_VOLTS]
        for depth in range(len(levels) - 1):
            cells = source[levels[depth] : levels[depth + 1]]
            for k in range(len(cells)):
                cells[k] -= column_volts[k]


@inlined
def _share_voltage(key: int, block: Block, state: Floats, warm: bool | np.bool_) -> bool:
    """Divide each source between device and wires, by Newton's method: one pass if the device is ohmic."""
    source, volts, current = _cells(block, SOURCE), _cells(block, VOLTS), _cells(block, CURRENT)
    ohms, intercept, load, drive = (
        _cells(block, OHMS),
        _cells(block, INTERCEPT),
        _cells(block, LOAD),
        _cells(block, FLOW),
    )
    gain, series, parameters = block.devices.gain[block.number], block.devices.series[block.number], block.parameters
    # An open cell's resistance would swamp the solver. Newton's method reaches the same answer on a steeper tangent.
    least_slope = OPEN_WEIGHT / block.constants.feedback_resistance
    if not warm:
        for k in range(len(source)):
            volts[k] = source[k]
    for iteration in range(MAX_NEWTON):
        for k in range(len(source)):  # the device's tangent: volts = intercept + ohms current
            amps, slope = tangent(key, parameters, state[k], volts[k])
            ohms[k] = 1 / max(gain[k] * slope, least_slope)
            intercept[k] = volts[k] - ohms[k] * gain[k] * amps
        for k in range(len(source)):
            load[k], drive[k] = ohms[k] + series[k], source[k] - intercept[k]
        solver = block.scratch[SOLVER:]
        if not wires.solve_currents(
            block.wiring, block.number, load, drive, current, warm | (iteration > 0), block.tolerance, solver
        ):
            return False
        alone, residual = solver[wires.ALONE], solver[wires.RESIDUAL]
        change = size = 0.0
        for k in range(len(source)):
            # The solver may leave an open cell much of its voltage as residual, since no current depends on it.
            solved = intercept[k] + ohms[k] * (current[k] + alone[k] * residual[k])
            change += (solved - volts[k]) ** 2
            size += source[k] ** 2
            volts[k] = solved
        if block.constants.ohmic or change <= block.tolerance * size + 1e-30:  # Newton's error is the change squared
            return True
    return False


@inlined
def _read_drivers(block: Block, held: Floats, level: float) -> None:
    """The reading, driver by driver: cells of one row that flow opposite ways cancel before they reach it."""
    levels, to_row_order = block.wiring.row_levels[block.number], block.wiring.to_row_order[block.number]
    current, flow, row = _cells(block, CURRENT), _cells(block, FLOW), block.devices.row[block.number]
    ohms, drops = block.wiring.row_segments[block.number], block.scratch[SOLVER + wires.FIRST_DROPS]
    if ohms[0]:  # then the solver has already summed along the rows
        for k in range(levels[1]):
            flow[k] = drops[k] / ohms[k]
    else:
        for k in range(len(flow)):
            flow[k] = current[to_row_order[k]]
        wires.gather_flow(levels, flow)
    amps = 0.0
    for k in range(levels[1]):
        amps += abs(flow[k])
    block.reading[CLOSING_AMPS] = amps
    if block.constants.floating:  # then SOURCE is not the rows' own voltage
        power = 0.0
        for k in range(levels[1]):
            power += held[row[to_row_order[k]]] * flow[k]
        block.reading[WATTS] = level * block.constants.read_voltage * power


@inlined
def _strictness(block: Block, amps: float) -> float:
    """A cell that carries many times the current of a usual weight is held to a tolerance that much tighter."""
    return max(1.0, abs(amps) * block.constants.feedback_resistance / (USUAL_WEIGHT * block.constants.read_voltage))


@inner
def _settle(
    key: int, block: Block, state: Floats, held: Floats, level: float, warm: bool | np.bool_, seconds: float
) -> int:
    """Fill CURRENT, RATE and the reading for these states, and move them by one Euler step of `seconds`.

    Returns how many moved too far for that to be exact; -1 on failure.
    """
    _apply_rows(block, held, level)
    if block.constants.coupled and not _share_voltage(key, block, state, warm):
        return -1
    source, volts = _cells(block, SOURCE), _cells(block, VOLTS if block.constants.coupled else SOURCE)
    current, rate, parameters = _cells(block, CURRENT), _cells(block, RATE), block.parameters
    gain, pace = block.devices.gain[block.number], block.devices.pace[block.number]
    too_far, watts, total = 0, 0.0, 0.0
    for k in range(len(volts)):
        amps, speed, weight = evaluate(key, parameters, state[k], volts[k])
        watts += source[k] * abs(gain[k]) * amps  # on a merged line, a - column's cells have a negative gain
        amps, speed = gain[k] * amps, pace[k] * speed
        moved = state[k] + seconds * speed
        weight += end_weight(key, parameters, state[k], 0.0)
        move = seconds * weight * abs(speed) * _strictness(block, amps)
        too_far += not ((move <= MOVE_TOLERANCE) & (abs(moved - 0.5) <= 0.5 + STATE_SLACK))
        total += abs(amps)
        current[k], rate[k], state[k] = amps, speed, moved
    block.reading[WATTS], block.reading[CLOSING_AMPS] = watts, total
    if block.constants.backflow:
        _read_drivers(block, held, level)
    return too_far


@inlined
def _integrate(key: int, block: Block, held: Floats, droop: float, seconds: float) -> int:
    """Heun's method with Euler's as its error estimate, solving the wires again at every stage.

    A device that runs away to R_on magnifies every earlier error ten thousand times. So a substep that is not far
    inside the tolerance gets a third stage, which makes it Shu and Osher's method of the third order.
    """
    state, rate, current = block.devices.state[block.number], _cells(block, RATE), _cells(block, CURRENT)
    trial, first_rate, slope = _cells(block, TRIAL), _cells(block, FIRST_RATE), _cells(block, SLOPE)
    left = step = seconds
    joules = 0.0
    for _ in range(MAX_SUBSTEPS):
        for k in range(len(rate)):
            first_rate[k] = rate[k]
        first_watts = block.reading[WATTS]
        while True:
            for k in range(len(rate)):  # beyond its range a device may have a negative resistance
                trial[k] = min(max(state[k] + step * first_rate[k], 0.0), 1.0)
            level = math.exp(-droop * (seconds - left + step))
            if _settle(key, block, trial, held, level, WARM, 0.0) < 0:
                return UNCONVERGED
            error = 1e-9
            for k in range(len(rate)):
                weight = evaluate(key, block.parameters, trial[k], 0.0)[2]
                weight += end_weight(key, block.parameters, state[k], 0.0)
                weight *= _strictness(block, current[k])
                overshoot = abs(state[k] + step * first_rate[k] - trial[k])
                error = max(error, (weight * step / 2 * abs(rate[k] - first_rate[k]) + overshoot / 20) / MOVE_TOLERANCE)
            if error <= 1:
                break
            step *= max(0.05, 0.9 / math.sqrt(error))
            if not step > 1e-15 * seconds:
                return TOO_FAST
        joules += step * mean_watts(first_watts, block.reading[WATTS], droop * step)
        for k in range(len(rate)):
            slope[k] = (first_rate[k] + rate[k]) / 2
        if error > THIRD_STAGE_FROM:
            for k in range(len(rate)):
                trial[k] = min(max(state[k] + step / 2 * slope[k], 0.0), 1.0)
            if _settle(key, block, trial, held, math.exp(-droop * (seconds - left + step / 2)), WARM, 0.0) < 0:
                return UNCONVERGED
            for k in range(len(rate)):
                slope[k] = (slope[k] + 2 * rate[k]) / 3
        for k in range(len(rate)):
            state[k] += step * slope[k]
            if not -STATE_SLACK <= state[k] <= 1 + STATE_SLACK:
                return OUT_OF_RANGE
            trial[k] = min(max(state[k], 0.0), 1.0)
        if error > THIRD_STAGE_FROM and _settle(key, block, trial, held, level, WARM, 0.0) < 0:
            return UNCONVERGED
        if step >= left:
            block.reading[WATTS] = joules / seconds
            return OK
        left -= step
        step = min(left, step * min(4.0, 0.9 / math.sqrt(error)))
    return TOO_FAST


@inlined
def _is_beyond_tables(block: Block) -> bool:
    """There a cell's current and rate are NaN, which `_settle` counts as a move too far."""
    return math.isnan(_cells(block, CURRENT).sum())


@inlined
def _prepare_columns(block: Block, inputs: Floats) -> None:
    """FIXED: the amps from input and bias into a column at 0 V. COLUMN_VOLTS: its volts if no device conducted."""
    columns, ohms = block.columns, block.constants.input_resistance
    fixed, column_volts = block.scratch[FIXED, : columns.lines[block.number]], block.scratch[COLUMN_VOLTS]
    for k in range(len(fixed)):
        fixed[k] = 0.0
    add_inputs(fixed, columns.fixed[block.number], inputs)
    if block.constants.floating:
        offset, conductance = columns.offset[block.number], columns.fixed_conductance[block.number]
        for k in range(len(fixed)):
            column_volts[k] = (offset[k] + ohms * fixed[k]) / (1 + ohms * conductance[k])


@inlined
def _amplify(block: Block, share: float, summed: Floats) -> None:
    """Add `share` of each amplifier's output, in units of x, to its neuron."""
    columns, constants, index = block.columns, block.constants, block.number
    levels, current, flow = block.wiring.column_levels[index], _cells(block, CURRENT), block.scratch[FLOW]
    total, output = columns.current[index], block.scratch[FIXED, : columns.lines[index]]
    for k in range(len(output)):
        total[k] = output[k]
    for depth in range(len(levels) - 1):
        cells = current[levels[depth] : levels[depth + 1]]
        for k in range(len(cells)):
            total[k] += cells[k]
    offset, conductance, sign = columns.offset[index], columns.fixed_conductance[index], columns.sign[index]
    ohms, scale = constants.input_resistance, share / constants.read_voltage
    if constants.floating:
        for k in range(len(output)):
            total[k] = (total[k] - conductance[k] * offset[k]) / (1 + ohms * conductance[k])
    for k in range(len(output)):
        volts = (constants.feedback_resistance - ohms) * total[k] - offset[k]
        flow[k] = scale * sign[k] * min(max(volts, -constants.swing), constants.swing)
    neuron = columns.neuron[index]
    for k in range(len(output)):
        summed[neuron[k]] += flow[k]


@inlined
def _note_back_amps(block: Block) -> None:
    """What the columns' own volts take off the current of each input and of the bias."""
    columns, constants, index = block.columns, block.constants, block.number
    offset, total = columns.offset[index], columns.current[index]
    for source in range(columns.fixed.shape[1]):
        fixed, back = columns.fixed[index, source], 0.0
        for k in range(columns.lines[index]):
            back += fixed[k] * (offset[k] + constants.input_resistance * total[k])
        block.reading[BACK_AMPS + source] = back / constants.read_voltage


@inlined
def run_phase(key: int, block: Block, phase: Floats, held: Floats, inputs: Floats, warm: bool, summed: Floats) -> int:
    """`phase` is a `Phase`."""
    seconds, level = phase[SECONDS], phase[LEVEL]
    droop = phase[SAMPLING] * block.constants.droop
    state, rate = block.devices.state[block.number], _cells(block, RATE)
    _prepare_columns(block, inputs)
    too_far = _settle(key, block, state, held, level, warm, seconds)
    if too_far < 0:
        return UNCONVERGED
    reading = block.reading
    reading[OPENING_AMPS] = reading[CLOSING_AMPS]
    if too_far:
        if _is_beyond_tables(block):
            return BEYOND_TABLES
        for k in range(len(rate)):  # take that step back
            state[k] -= seconds * rate[k]
        if droop and _settle(key, block, state, held, 1.0, WARM, 0.0) < 0:
            return UNCONVERGED
        reading[OPENING_AMPS] = reading[CLOSING_AMPS]
        status = _integrate(key, block, held, droop, seconds)
        if status != OK:
            return status
        watts = reading[WATTS]
        if droop and _settle(key, block, state, held, level, WARM, 0.0) < 0:
            return UNCONVERGED
        if _is_beyond_tables(block):
            return BEYOND_TABLES
        reading[WATTS] = watts
    elif droop * seconds:
        allow_for_droop(reading, block.hold_reading, level, droop * seconds)
    _amplify(block, 1 - phase[LAG], summed)
    if block.constants.floating:
        _note_back_amps(block)
    return OK
