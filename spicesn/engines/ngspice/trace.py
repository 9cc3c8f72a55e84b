"""One device under a given voltage, with no array around it."""

import math
from dataclasses import replace

import numpy as np

from spicesn.base.types import Floats
from spicesn.devices import Device
from spicesn.devices.subcircuit import Subcircuit
from spicesn.engines.ngspice.calibration.memristor import measured_memristor
from spicesn.engines.ngspice.device_states import check_range, own_states
from spicesn.engines.ngspice.engine import INSTANT
from spicesn.netlist.cosimulation import device_deck
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice


def trace_device(ngspice: Ngspice, device: Device, times: Floats, volts: Floats, state: float) -> Floats:
    """(point, 2): one device's current and state under a voltage that is linear between the given points."""
    if isinstance(device, Subcircuit):
        device = measured_memristor(ngspice, device)
    # ngspice takes no time step longer than about a minute, so a slow drive is played faster to a faster device.
    pace = 2 ** max(0, math.ceil(math.log2(np.diff(times).max()))) if device.has_equations else 1
    times = times / pace
    spans = np.diff(times)
    ends = np.append(INSTANT * spans.max(), times[1:] - times[0])
    ngspice.start(device_deck(device, state, spans.max(), pace), Resolution(6))
    samples = ngspice.advance(ends, np.column_stack([np.append(0, np.diff(volts) / spans), ends, volts]))
    if isinstance(device, Subcircuit):
        if device.measured.reactive:
            samples[:, 1:] = 0  # which shows no state
        return np.column_stack([samples[:, 0], own_states(device, samples[:, 1:], ngspice)])
    check_range(samples[:, 1], ngspice)
    return samples


def pulse_device(ngspice: Ngspice, device: Device, volts: float, seconds: float, state: float, level: int) -> float:
    """The state after one square pulse, for a device with equations."""
    # However long the pulse is, it is played in one second to a device that much faster.
    ngspice.start(replace(device_deck(device, state, 1.0, seconds), widening=False, retriable=True), Resolution(level))
    return float(ngspice.advance(np.ones(1), np.array([[0.0, 1.0, volts]]))[0, 1])
