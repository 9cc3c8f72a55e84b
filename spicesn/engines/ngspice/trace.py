"""One device under a given voltage, with no array around it."""

import math
from dataclasses import replace

import numpy as np

from spicesn.base.types import Floats
from spicesn.devices.part import DevicePart
from spicesn.engines.ngspice.engine import INSTANT
from spicesn.netlist.cosimulation import device_deck
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice


def trace_device(ngspice: Ngspice, device: DevicePart, times: Floats, volts: Floats, state: float) -> Floats:
    """(point, 2): one device's current and state under a voltage that is linear between the given points."""
    # ngspice takes no time step longer than about a minute, so a slow drive is played faster to a faster device.
    pace = 2 ** max(0, math.ceil(math.log2(np.diff(times).max()))) if device.can_be_paced else 1
    times = times / pace
    spans = np.diff(times)
    ends = np.append(INSTANT * spans.max(), times[1:] - times[0])
    slopes = np.append(0, np.diff(volts) / spans)
    ngspice.start(device_deck(device, state, spans.max(), pace), Resolution(6))
    readings = ngspice.advance(ends, {"slope": slopes, "until": ends, "volts": volts})
    states = np.full(len(ends), np.nan) if device.reactive else device.states(readings["state"])
    device.require_in_range(states, ngspice.log)
    return np.column_stack([readings["current"], states])


def pulse_device(ngspice: Ngspice, device: DevicePart, volts: float, seconds: float, state: float, level: int) -> float:
    """The state after one square pulse."""
    # However long the pulse is, it is played in one second to a device that much faster, where that can be done.
    pace = seconds if device.can_be_paced else 1.0
    ngspice.start(
        replace(device_deck(device, state, seconds / pace, pace), widening=False, retriable=True), Resolution(level)
    )
    readings = ngspice.advance(np.array([seconds / pace]), {"volts": np.array([volts])})
    return float(device.states(readings["state"])[0])
