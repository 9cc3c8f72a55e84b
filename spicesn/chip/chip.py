"""One die, as every circuit engine sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from spicesn.base.types import Floats
from spicesn.chip.amplifiers import Amplifiers, place_amplifiers
from spicesn.chip.cells import (
    Cells,
    aged,
    crosspoints,
    draw_cells,
    programmable_levels,
    relaxed,
    warmed,
    write_directly,
)
from spicesn.chip.columns import array_shape, sign_of
from spicesn.chip.die import Die, Mismatch, draw_mismatch
from spicesn.chip.layout import Layout
from spicesn.chip.mapping import map_weights
from spicesn.chip.parts import Parts
from spicesn.design import Design
from spicesn.devices.part import DevicePart
from spicesn.devices.switch import switching
from spicesn.esn.network import Network
from spicesn.periphery.slice import Load, Slice, SliceModel

Writer = Callable[[Cells, Layout, DevicePart, Design], Cells]
"""Programs fresh cells."""

USUAL_INPUT = 3.0  # standard deviations


@dataclass(frozen=True)
class ChipState:
    """All that a chip remembers between two clock periods."""

    step: int  # periods since power-on
    held: Floats  # (neuron,), in units of x
    summed: Floats  # (neuron,), in units of x: the amplifiers' outputs, which lag if their bandwidth is finite
    inputs: Floats  # (channel,): the last ones
    devices: Floats  # (device,), from 0 to 1
    slices: tuple[Floats, ...] = field(default=())  # the history of a `SliceModel`; none, if its parts are at rest


@dataclass(frozen=True)
class Chip:
    """Row j carries `read_voltage` x_j. `columns.py` says where each neuron's columns are."""

    network: Network
    layout: Layout
    cells: Cells
    amplifiers: Amplifiers
    neuron_mismatch: Mismatch
    device: DevicePart
    slice: Slice
    die: Die
    read_noise: float  # relative

    @property
    def period(self) -> float:
        return self.slice.conditions.period

    @property
    def read_voltage(self) -> float:
        return self.slice.conditions.read_voltage

    @property
    def celsius(self) -> float:
        return self.slice.conditions.celsius

    @property
    def shares_resistance(self) -> bool:
        """Whether one cell's current changes the voltage across another."""
        return self.layout.has_wires or bool(self.slice.keys.driver_resistance or self.amplifiers.input_resistance)

    @property
    def power_on(self) -> ChipState:
        neurons, channels = self.network.w_in.shape
        return ChipState(0, np.zeros(neurons), np.zeros(neurons), np.zeros(channels), self.cells.states)

    def conductance(self, states: Floats) -> Floats:
        """Of each memristor in these states, in siemens."""
        return self.cells.gain * self.device.conductance(states)

    @property
    def kept_share(self) -> float:
        """Of a held state, in the next one: what the leak and half a period of droop leave."""
        return (1 - self.network.leak) * float(np.exp(-self.slice.keys.hold_droop * self.period / 2))

    @property
    def amplifier_factors(self) -> Floats:
        """(amplifier,): its column's sign, times its own and its neuron's mismatch."""
        amplifiers = self.amplifiers
        return sign_of(amplifiers.column) * amplifiers.mismatch * self.neuron_mismatch.gain[amplifiers.neuron]

    @cached_property
    def column_conductance(self) -> Floats:
        """(amplifier,): of the cells on its column, as programmed."""
        memristors = self.conductance(self.cells.states)
        cells = memristors / (1 + memristors * self.cells.series)
        return np.bincount(self.amplifiers.index(self.layout.column_line), cells, len(self.amplifiers.line)).astype(
            float
        )

    @cached_property
    def load(self) -> Load:
        ohms, (*inputs, bias) = self.amplifiers.feedback_resistance, self.amplifiers.fixed
        rows_and_bias = ohms * (self.column_conductance + bias)
        input_weights = ohms * np.sum(inputs, axis=0)
        reach = float(np.max(rows_and_bias + USUAL_INPUT * input_weights))
        return Load(ohms, rows_and_bias + input_weights, reach)

    @cached_property
    def slice_model(self) -> SliceModel | None:
        """What the native engine runs in place of a user's op-amp or neuron, measured under this chip's load."""
        return self.slice.model(self.load)


def build_chip(design: Design, parts: Parts, network: Network, writer: Writer | None = None) -> Chip:
    array, device, die = design.array, parts.programmed_device, Die(design.seed, design.die)
    mapping = map_weights(network.weights, array, programmable_levels(device, design.variation), network.switch_ratio)
    shapes = array_shape(network.neurons), array_shape(array.tile)
    layout = Layout(*crosspoints(mapping, network.neurons, array), *shapes, array.row_wire, array.column_wire)

    cells = draw_cells(mapping, len(layout), device, design)
    cells = writer(cells, layout, device, design) if writer else write_directly(cells, device)
    cells = aged(relaxed(cells, device, design), device, design)
    cells = replace(cells, gain=warmed(cells, design), stuck=cells.stuck | (not design.variation.read_disturb))
    device = parts.device  # from here on, at the chip's temperature
    if network.switch_ratio != 1:
        device = switching(design.device, network.threshold * design.clock.read_voltage, network.switch_ratio)

    amplifiers = place_amplifiers(layout, network, 1 / mapping.unit_conductance, parts.slice, die)
    periphery = design.periphery
    mismatch = draw_mismatch(die, "neuron", periphery.neuron_mismatch, periphery.neuron_offset, network.neurons)
    return Chip(network, layout, cells, amplifiers, mismatch, device, parts.slice, die, design.variation.read_noise)
