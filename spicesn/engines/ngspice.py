"""The ngspice engine: the whole circuit in one persistent transient."""

from dataclasses import replace

import numpy as np

from spicesn.base.errors import SimulationError
from spicesn.base.types import Floats
from spicesn.chip import Chip, ChipState
from spicesn.devices import Device
from spicesn.netlist.cosimulation import device_deck, reservoir_deck
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice

PHASES = np.eye(2)  # the sample and hold clocks, in each half of a period
INSTANT = 1e-9  # of an interval: ngspice gives no point at time zero, so the start is read this soon after
STATE_SLACK = 1e-6


class StateRangeError(SimulationError):
    """A device's state left [0, 1]."""


class NgspiceEngine:
    """Takes over `ngspice` until the next engine or deck is started on it."""

    def __init__(self, ngspice: Ngspice, chip: Chip, start: ChipState, resolution: Resolution, noisy: bool) -> None:
        self._ngspice, self._chip, self._noisy = ngspice, chip, noisy
        self._steps = 0
        deck = reservoir_deck(chip, start, noisy)
        ngspice.start(deck, resolution)
        self._probes = ngspice.advance(np.array([INSTANT * chip.period]), np.zeros((1, len(deck.sources))))[0]
        if abs(self.state.devices - start.devices).max() > STATE_SLACK:
            raise SimulationError("ngspice did not start the devices in their programmed states.", ngspice.log())

    @property
    def state(self) -> ChipState:
        held, devices = np.split(self._probes, [self._chip.network.neurons])
        return ChipState(held / self._chip.read_voltage, devices)

    def run(self, inputs: Floats, noise: Floats, states: Floats) -> None:
        chip, neurons = self._chip, states.shape[1]
        ends = chip.period / 2 * np.arange(2 * self._steps + 1, 2 * (self._steps + len(inputs)) + 1)
        probes = self._ngspice.advance(ends, _levels(chip, inputs, noise if self._noisy else noise[:, :0]))
        check_range(probes[:, neurons:], self._ngspice)
        np.divide(probes[1::2, :neurons], chip.read_voltage, out=states)
        self._probes = probes[-1]
        self._steps += len(inputs)


def _levels(chip: Chip, inputs: Floats, noise: Floats) -> Floats:
    """(half period, source)."""
    levels = np.empty((len(inputs), 2, 2 + inputs.shape[1] + noise.shape[1]))
    levels[:, :, :2] = PHASES
    levels[:, :, 2:] = chip.read_voltage * np.concatenate([inputs, noise], axis=1)[:, None]
    return levels.reshape(2 * len(inputs), -1)


def check_range(device_states: Floats, ngspice: Ngspice) -> None:
    lowest, highest = device_states.min(), device_states.max()
    if lowest < -STATE_SLACK or highest > 1 + STATE_SLACK:
        raise StateRangeError(
            f"A device's state reached {lowest if lowest < -STATE_SLACK else highest:.6g}, outside [0, 1]."
            " Shorten clock.period or lower clock.read_voltage.",
            ngspice.log(),
        )


def record_waveforms(ngspice: Ngspice, chip: Chip, inputs: Floats, noise: Floats, resolution: Resolution) -> Floats:
    """(point, trace): time, then the volts of the sample clock, the input, and neuron 0's sum, sample and hold."""
    points = 20  # in each half period
    deck = replace(reservoir_deck(chip, chip.power_on, True), probes=["sample", "in0", "sum0", "xneuron0.next", "x0"])
    levels = np.repeat(_levels(chip, inputs, noise), points, axis=0)
    times = chip.period / 2 / points * np.arange(1, len(levels) + 1)
    ngspice.start(deck, resolution)
    return np.column_stack([times, ngspice.advance(times, levels)])


def trace_device(ngspice: Ngspice, device: Device, times: Floats, volts: Floats, state: float) -> Floats:
    """(point, 2): one device's current and state under a voltage that is linear between the given points."""
    spans = np.diff(times)
    ends = np.append(INSTANT * spans[0], times[1:] - times[0])
    ngspice.start(device_deck(device, state, spans.max()), Resolution(4))
    samples = ngspice.advance(ends, np.column_stack([np.append(0, np.diff(volts) / spans), ends, volts]))
    check_range(samples[:, 1], ngspice)
    return samples
