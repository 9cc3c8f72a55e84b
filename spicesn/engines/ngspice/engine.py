"""The ngspice engine: the whole circuit in one persistent transient."""

from dataclasses import replace

import numpy as np

from spicesn.base.errors import SimulationError
from spicesn.base.types import Floats
from spicesn.chip import Chip, ChipState
from spicesn.engines.circuit import Consumption
from spicesn.engines.ngspice.device_states import DeviceStates
from spicesn.netlist import names
from spicesn.netlist.cosimulation import reservoir_deck
from spicesn.netlist.stimulus import Stimulus
from spicesn.spice.deck import FIRST_INSTANT, Levels, Resolution
from spicesn.spice.ngspice import Ngspice

TRANSISTOR_SLACK = 5e-3  # how far a device may move in the first instant of a deck with transistors
INSTANT = 1e-9  # of an interval: ngspice gives no point at time zero, so the start is read this soon after


class NgspiceEngine:
    """Takes over `ngspice` until the next deck is started on it."""

    def __init__(self, ngspice: Ngspice, chip: Chip, start: ChipState, resolution: Resolution) -> None:
        self._ngspice, self._chip, self._stimulus = ngspice, chip, Stimulus(chip, start.step)
        self._first_step, self._steps, self._inputs = start.step, 0, start.inputs
        self._joules = self._peak_amps = 0.0
        self._devices = DeviceStates(chip, np.arange(len(chip.layout)), start.devices)
        neurons = range(chip.network.neurons)
        probes = {
            "held": [f"x{k}" for k in neurons],
            "summed": [names.summed(chip, k) for k in neurons],
            "devices": self._devices.probes,
        }
        deck = reservoir_deck(chip, start, self._stimulus, probes)
        ngspice.start(replace(deck, supplies=names.supplies(chip)), resolution)
        instant = FIRST_INSTANT if deck.transistors else INSTANT
        self._latest = ngspice.advance(np.array([instant * chip.period]))
        if chip.device.shows_state_at_rest:
            self._devices.follow(self._latest["devices"], ngspice)
        slack = TRANSISTOR_SLACK if deck.transistors else chip.device.state_slack
        if abs(self._devices.states - start.devices).max() > slack:
            raise SimulationError("ngspice did not start the devices in their programmed states.", ngspice.log())

    def run(self, inputs: Floats, noise: Floats, states: Floats) -> None:
        half = self._chip.period / 2
        ends = half * np.arange(2 * self._steps + 1, 2 * (self._steps + len(inputs)) + 1)
        readings = self._ngspice.advance(ends, _by_half_period(self._stimulus.volts(inputs, noise)))
        # Just after the rows have changed, a device's current may hold a capacitor's too.
        settled = slice(None, None, 2 if self._chip.device.reactive else 1)
        self._devices.follow(readings["devices"][settled], self._ngspice)
        np.divide(readings["held"][1::2], self._chip.read_voltage, out=states)
        self._joules += readings["joules"].sum()
        self._peak_amps = max(self._peak_amps, readings["peak_amps"][settled].max())
        self._latest, self._inputs = readings, inputs[-1].copy()
        self._steps += len(inputs)

    @property
    def state(self) -> ChipState:
        """At the end of the last period."""
        held, summed = (self._latest[name][-1] / self._chip.read_voltage for name in ("held", "summed"))
        return ChipState(self._first_step + self._steps, held, summed, self._inputs, self._devices.states.copy())

    @property
    def consumption(self) -> Consumption:
        return Consumption(self._joules / self._steps, self._peak_amps)


def _by_half_period(stimulus: Levels, points: int = 1) -> Levels:
    """With the two clocks, for `points` intervals in each half."""
    levels = {name: volts.repeat(2 * points, axis=0) for name, volts in stimulus.items()}
    holding = np.arange(len(levels["inputs"])) // points % 2.0
    return levels | {"sample": 1 - holding, "hold": holding}


def record_waveforms(ngspice: Ngspice, chip: Chip, inputs: Floats, noise: Floats, resolution: Resolution) -> Floats:
    """(point, trace): time, then the volts of the sample clock, the input, and neuron 0's sum, sample and hold."""
    stimulus = Stimulus(chip, 0)
    points = 20 if chip.slice.dynamic else 1  # in a half period
    probes = {"traces": ["sample", "in0", names.summed(chip, 0), "xneuron0.next", "x0"]}
    times = chip.period / 2 / points * np.arange(1, 2 * points * len(inputs) + 1)
    ngspice.start(reservoir_deck(chip, chip.power_on, stimulus, probes), resolution)
    readings = ngspice.advance(times, _by_half_period(stimulus.volts(inputs, noise), points))
    return np.column_stack([times, readings["traces"]])
