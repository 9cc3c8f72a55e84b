"""From a design's keys to its parts. This is where a user's subcircuits are read and measured."""

from dataclasses import dataclass, replace

from spicesn.chip.cells import PROGRAMMING_CELSIUS
from spicesn.design import Design
from spicesn.devices.part import DevicePart
from spicesn.periphery.slice import Slice, slice_of
from spicesn.spice.bench import Conditions


@dataclass(frozen=True)
class Parts:
    device: DevicePart  # at the chip's temperature
    programmed_device: DevicePart  # the same, at the temperature at which it is written
    slice: Slice


def parts_of(design: Design) -> Parts:
    neuron_path = slice_of(design.periphery, design.opamp, design.neuron, _conditions(design))
    return Parts(device_of(design), programmed_device_of(design), neuron_path)


def device_of(design: Design) -> DevicePart:
    return design.device.part(_conditions(design))


def programmed_device_of(design: Design) -> DevicePart:
    return design.device.part(replace(_conditions(design), celsius=PROGRAMMING_CELSIUS))


def _conditions(design: Design) -> Conditions:
    pulses = design.programming.voltage if design.programming.pulsed else 0.0
    return Conditions(design.clock.period, design.clock.read_voltage, design.variation.temperature, pulses)
