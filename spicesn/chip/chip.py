"""One die, as every circuit engine sees it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from spicesn.base.randomness import stream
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
from spicesn.chip.layout import Layout
from spicesn.chip.mapping import map_weights
from spicesn.design import Design
from spicesn.devices import Device
from spicesn.devices.switch import Switch
from spicesn.esn.network import Network

Writer = Callable[[Cells, Layout, Design], Cells]
"""Programs fresh cells."""


@dataclass(frozen=True)
class ChipState:
    """All that a chip remembers between two clock periods."""

    step: int  # periods since power-on
    held: Floats  # (neuron,), in units of x
    summed: Floats  # (neuron,), in units of x: the amplifiers' outputs, which lag if their bandwidth is finite
    inputs: Floats  # (channel,): the last ones
    devices: Floats  # (device,), from 0 to 1


@dataclass(frozen=True)
class Chip:
    """Row j carries `read_voltage` x_j. Columns 2 i and 2 i + 1 add to and subtract from neuron i."""

    design: Design
    network: Network
    layout: Layout
    cells: Cells
    amplifiers: Amplifiers

    @property
    def device(self) -> Device:
        if self.network.switch_ratio == 1:
            return self.design.device
        volts = self.network.threshold * self.read_voltage
        return Switch(base=self.design.device, switch_voltage=volts, switch_ratio=self.network.switch_ratio)

    @property
    def period(self) -> float:
        return self.design.clock.period

    @property
    def read_voltage(self) -> float:
        return self.design.clock.read_voltage

    @property
    def power_on(self) -> ChipState:
        neurons, channels = self.network.w_in.shape
        return ChipState(0, np.zeros(neurons), np.zeros(neurons), np.zeros(channels), self.cells.states)

    def conductance(self, states: Floats) -> Floats:
        """Of each memristor in these states, in siemens."""
        return self.cells.gain * self.device.conductance(states)


def build_chip(design: Design, network: Network, writer: Writer | None = None) -> Chip:
    array, neurons = design.array, network.neurons
    mapping = map_weights(network.weights, array, programmable_levels(design), network.switch_ratio)
    shape, tile_shape = (neurons, 2 * neurons), (array.tile, 2 * array.tile)
    layout = Layout(*crosspoints(mapping, design), shape, tile_shape, array.row_wire, array.column_wire)
    cells = draw_cells(mapping, len(layout), design)
    cells = (writer or write_directly)(cells, layout, design)
    cells = aged(relaxed(cells, design), design)
    cells = replace(cells, gain=warmed(cells, design), stuck=cells.stuck | (not design.variation.read_disturb))
    offsets = stream("amplifier offsets", design.seed, design.die)
    amplifiers = place_amplifiers(layout, network, 1 / mapping.unit_conductance, design.periphery, offsets)
    return Chip(design, network, layout, cells, amplifiers)
