"""From a design's keys to its parts. This is where a user's subcircuits are read and measured."""

from dataclasses import dataclass

from spicesn.design import Design
from spicesn.devices.part import DevicePart
from spicesn.periphery.slice import Slice, slice_of
from spicesn.spice.bench import Conditions


@dataclass(frozen=True)
class Parts:
    device: DevicePart
    slice: Slice


def parts_of(design: Design) -> Parts:
    return Parts(device_of(design), slice_of(design.periphery, design.opamp, design.neuron, _conditions(design)))


def device_of(design: Design) -> DevicePart:
    return design.device.part(_conditions(design))


def _conditions(design: Design) -> Conditions:
    pulses = design.programming.voltage if design.programming.pulsed else 0.0
    return Conditions(design.clock.period, design.clock.read_voltage, design.variation.temperature, pulses)
