"""The devices of one die: which crosspoints have one, and how each differs from its target."""

from dataclasses import dataclass, replace

import numpy as np

from spicesn.base.randomness import stream
from spicesn.base.types import Floats, Ints
from spicesn.chip.columns import array_shape
from spicesn.chip.mapping import Levels, Mapping
from spicesn.design import Design
from spicesn.design.hardware import Array, Variation
from spicesn.devices.part import DevicePart

PROGRAMMING_CELSIUS = 27.0


@dataclass(frozen=True)
class Cells:
    """Arrays of (device,). The first `weights` devices hold weights; any others are unused crosspoints."""

    weights: int
    target: Floats  # siemens, of the memristor alone
    level: Floats  # (weight,): what programming aims at, which is the nearest level to each target
    states: Floats  # at power-on
    gain: Floats  # multiplies the model's current
    stuck: np.ndarray  # these never move
    series: Floats  # ohms of the access transistor
    pulses: Ints  # (weight,): that write-and-verify took
    failed: np.ndarray  # (weight,): where it gave up
    limited: np.ndarray  # where a programming error or a drift went past an end of the range


def crosspoints(mapping: Mapping, neurons: int, array: Array) -> tuple[Ints, Ints]:
    """The row and column of every device."""
    if array.unused == "empty":
        return mapping.row, mapping.column
    unused = np.ones(array_shape(neurons), dtype=bool)
    unused[mapping.row, mapping.column] = False
    row, column = np.nonzero(unused)
    return np.concatenate([mapping.row, row]), np.concatenate([mapping.column, column])


def draw_cells(mapping: Mapping, count: int, device: DevicePart, design: Design) -> Cells:
    """Freshly made devices: all at their lowest conductance, but for those that are stuck on."""
    variation, (lowest, highest) = design.variation, device.conductance_range()
    holds_weight = np.arange(count) < len(mapping.conductance)
    series = np.where(holds_weight, design.array.access_on, design.array.access_off) * (design.array.unused == "1t1r")
    target = np.full(count, lowest)
    target[holds_weight] = mapping.conductance
    # The two kinds of fault take opposite ends of one draw, so raising one leaves the other where it was.
    luck = _stream(design, "stuck cells").uniform(size=count)
    stuck_on, stuck_off = luck < variation.stuck_on, luck >= 1 - variation.stuck_off
    states = device.state_for(np.where(stuck_on, highest, lowest))
    gain = np.exp(variation.spread * _stream(design, "spread").standard_normal(count))
    weights, level = len(mapping.conductance), programmable_levels(device, variation).nearest(mapping.conductance)
    pulses, failed, limited = np.zeros(weights, int), np.zeros(weights, bool), np.zeros(count, bool)
    return Cells(weights, target, level, states, gain, stuck_on | stuck_off, series, pulses, failed, limited)


def programmable_levels(device: DevicePart, variation: Variation) -> Levels:
    return Levels(*device.conductance_range(), variation.levels)


def write_directly(cells: Cells, device: DevicePart) -> Cells:
    """Set each weight's device without reading it back, as if it were a nominal one."""
    conductance = device.conductance(cells.states)
    conductance[: cells.weights] = cells.level
    return replace(cells, states=_states_for(conductance, cells, device))


def relaxed(cells: Cells, device: DevicePart, design: Design) -> Cells:
    """With the programming error, which comes after any verify."""
    if not design.variation.programming_error:
        return cells
    error = design.variation.programming_error * _stream(design, "programming error").standard_normal(cells.weights)
    return _moved(cells, np.pad(error, (0, len(cells.states) - cells.weights)), device)


def aged(cells: Cells, device: DevicePart, design: Design) -> Cells:
    """After `variation.age`."""
    variation = design.variation
    if not (variation.age and (variation.drift or variation.drift_spread)):
        return cells
    pace = variation.drift + variation.drift_spread * _stream(design, "drift").standard_normal(len(cells.states))
    return _moved(cells, -pace * np.log10(1 + variation.age), device)


def warmed(cells: Cells, design: Design) -> Floats:
    """The gains at the chip's temperature."""
    variation = design.variation
    return cells.gain * np.exp(variation.temperature_coefficient * (variation.temperature - PROGRAMMING_CELSIUS))


def _moved(cells: Cells, log_change: Floats, device: DevicePart) -> Cells:
    """The state takes as much of the change as the device's range allows, and the gain takes the rest."""
    conductance = device.conductance(cells.states) * np.exp(log_change)
    reachable = np.clip(conductance, *device.conductance_range())
    beyond = ~np.isclose(conductance, reachable, rtol=1e-9, atol=0) & ~cells.stuck
    rest = np.divide(conductance, reachable, out=np.ones_like(conductance), where=beyond)
    states = _states_for(conductance, cells, device)
    return replace(cells, states=states, gain=cells.gain * rest, limited=cells.limited | beyond)


def _states_for(conductance: Floats, cells: Cells, device: DevicePart) -> Floats:
    reachable = np.clip(conductance, *device.conductance_range())
    return np.where(cells.stuck, cells.states, device.state_for(reachable))


def _stream(design: Design, name: str) -> np.random.Generator:
    return stream(name, design.seed, design.die)
