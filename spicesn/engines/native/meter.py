"""The energy and the peak current of all that feeds the array: row drivers, inputs and bias.

Each block notes its own rows, phase by phase. An input or the bias, at V, joins column l through a conductance g_l,
so it delivers V sum(g_l) - sum(g_l u_l). The blocks note the second sum too, if their columns' volts u_l can leave 0.
"""

import math
from typing import NamedTuple

import numpy as np

from spicesn.base.compiling import inlined, inner
from spicesn.base.types import Floats
from spicesn.chip import Chip
from spicesn.engines.native.wiring import aligned

# A block's readings in one phase: the rows' mean power; their current at its start and at its end; and from
# BACK_AMPS on, sum(g_l u_l) for each input and for the bias.
STATUS, WATTS, OPENING_AMPS, CLOSING_AMPS, BACK_AMPS = range(5)
JOULES, SECONDS, PEAK_AMPS = range(3)  # of the totals


class Meter(NamedTuple):
    readings: Floats  # (block, phase, reading), padded to whole cache lines
    totals: Floats
    conductance: Floats  # (channel + 1,): sum(g_l)
    read_voltage: float
    half_period: float


def new_meter(chip: Chip, blocks: int, phases: int) -> Meter:
    conductance = chip.amplifiers.fixed.sum(axis=1)
    readings = aligned((blocks, phases, BACK_AMPS + len(conductance)))
    return Meter(readings, np.zeros(3), conductance, float(chip.read_voltage), chip.period / 2)


@inlined
def mean_watts(first: float, last: float, decay: float) -> float:
    """Over a time step in which the rows fall by exp(-decay): the trapezoid rule, made exact for that fall."""
    share = 0.5 if decay < 1e-4 else 1 / (2 * decay) - 1 / math.expm1(2 * decay)
    return share * first + (1 - share) * last


@inlined
def allow_for_droop(reading: Floats, hold: Floats, level: float, decay: float) -> None:
    """`reading` was taken with the rows at `level`. The hold phase's says what they deliver before they droop."""
    mean_square = -math.expm1(-2 * decay) / (2 * decay)
    reading[WATTS] += (mean_square - level**2) * hold[WATTS]
    reading[OPENING_AMPS] += (1 - level) * hold[CLOSING_AMPS]


@inlined
def _of_all_blocks(meter: Meter, phase: int, reading: int) -> float:
    total = 0.0
    for block in range(len(meter.readings)):
        total += meter.readings[block, phase, reading]
    return total


@inner
def add_half_period(meter: Meter, phase: int, inputs: Floats) -> None:
    watts = _of_all_blocks(meter, phase, WATTS)
    amps = max(_of_all_blocks(meter, phase, OPENING_AMPS), _of_all_blocks(meter, phase, CLOSING_AMPS))
    for source in range(len(meter.conductance)):
        volts = meter.read_voltage * (inputs[source] if source < len(inputs) else 1.0)
        delivered = volts * meter.conductance[source] - _of_all_blocks(meter, phase, BACK_AMPS + source)
        watts += volts * delivered
        amps += abs(delivered)
    meter.totals[JOULES] += watts * meter.half_period
    meter.totals[SECONDS] += meter.half_period
    meter.totals[PEAK_AMPS] = max(meter.totals[PEAK_AMPS], amps)
