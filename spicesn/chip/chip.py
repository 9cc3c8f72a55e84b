"""One die, as every circuit engine sees it."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.types import Floats
from spicesn.chip.layout import Layout
from spicesn.chip.mapping import map_weights
from spicesn.design import Design
from spicesn.devices import Device
from spicesn.esn.network import Network


@dataclass(frozen=True)
class ChipState:
    """All that a chip remembers between two clock periods."""

    held: Floats  # (neuron,), in units of x
    devices: Floats  # (device,), from 0 to 1


@dataclass(frozen=True)
class Chip:
    """Row j carries `read_voltage` x_j. Columns 2 i and 2 i + 1 add to and subtract from neuron i."""

    network: Network  # its input weights and biases become fixed resistors
    layout: Layout
    device: Device
    target_conductance: Floats  # (device,)
    programmed: Floats  # (device,): the states at power-on
    feedback_resistance: float  # turns a neuron's net current into the volts at its tanh
    period: float
    read_voltage: float

    @property
    def power_on(self) -> ChipState:
        return ChipState(np.zeros(self.network.neurons), self.programmed)


def build_chip(design: Design, network: Network) -> Chip:
    array, neurons = design.array, network.neurons
    mapping = map_weights(network.weights, array, design.device.conductance_range())
    shape, tile_shape = (neurons, 2 * neurons), (array.tile, 2 * array.tile)
    return Chip(
        network=network,
        layout=Layout(mapping.row, mapping.column, shape, tile_shape, array.row_wire, array.column_wire),
        device=design.device,
        target_conductance=mapping.conductance,
        programmed=design.device.state_for(mapping.conductance),
        feedback_resistance=1 / mapping.unit_conductance,
        period=design.clock.period,
        read_voltage=design.clock.read_voltage,
    )
