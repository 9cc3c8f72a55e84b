"""The ngspice engine: the whole circuit in one persistent transient."""

from dataclasses import replace

import numpy as np

from spicesn.base.errors import SimulationError
from spicesn.base.types import Floats
from spicesn.chip import Chip, ChipState
from spicesn.devices.subcircuit import Subcircuit
from spicesn.engines.circuit import STATE_SLACK, Consumption
from spicesn.engines.ngspice.device_states import RANGE_SLACK, OwnStates, check_range
from spicesn.netlist import names
from spicesn.netlist.cosimulation import reservoir_deck
from spicesn.netlist.stimulus import Stimulus
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice

JOULES, PEAK_AMPS = -2, -1  # the readings that follow the probes
PHASES = np.eye(2)  # the sample and hold clocks, in each half of a period
TRANSISTOR_INSTANT = 1e-5  # in a shorter step, rounding in their capacitors' currents stops Newton's method
INSTANT = 1e-9  # of an interval: ngspice gives no point at time zero, so the start is read this soon after


class NgspiceEngine:
    """Takes over `ngspice` until the next deck is started on it."""

    def __init__(self, ngspice: Ngspice, chip: Chip, start: ChipState, resolution: Resolution) -> None:
        self._ngspice, self._chip, self._stimulus = ngspice, chip, Stimulus(chip, start.step)
        self._first_step, self._steps, self._inputs = start.step, 0, start.inputs
        self._joules = self._peak_amps = 0.0
        neurons, lagging = range(chip.network.neurons), chip.design.amplifiers_lag
        self._own = OwnStates(chip.device, chip, start) if isinstance(chip.device, Subcircuit) else None
        probes = (
            [f"x{k}" for k in neurons],
            [f"xneuron{k}.lagged" if lagging else f"sum{k}" for k in neurons],
            self._own.probes if self._own else names.device_states(chip.layout),
        )
        edges = np.cumsum([0, *map(len, probes)])
        self._held, self._summed, self._devices = map(slice, edges, edges[1:])
        deck = reservoir_deck(chip, start, self._stimulus, [name for group in probes for name in group])
        ngspice.start(replace(deck, supplies=names.supplies(chip)), resolution)
        instant = TRANSISTOR_INSTANT if deck.transistors else INSTANT
        self._latest = ngspice.advance(np.array([instant * chip.period]), np.zeros((1, len(deck.sources))))[0]
        if self._own and self._own.has_node:
            self._own.follow(self._latest[None, self._devices], ngspice)
        slack = RANGE_SLACK if self._own or deck.transistors else STATE_SLACK
        if abs(self.state.devices - start.devices).max() > slack:
            raise SimulationError("ngspice did not start the devices in their programmed states.", ngspice.log())

    def run(self, inputs: Floats, noise: Floats, states: Floats) -> None:
        half = self._chip.period / 2
        ends = half * np.arange(2 * self._steps + 1, 2 * (self._steps + len(inputs)) + 1)
        probes = self._ngspice.advance(ends, _levels(self._stimulus.volts(inputs, noise)))
        # Just after the rows have changed, a device's current may hold a capacitor's too.
        settled = probes[:: 2 if self._own and self._own.reactive else 1]
        if self._own:
            self._own.follow(settled[:, self._devices], self._ngspice)
        else:
            check_range(probes[:, self._devices], self._ngspice)
        np.divide(probes[1::2, self._held], self._chip.read_voltage, out=states)
        self._joules += probes[:, JOULES].sum()
        self._peak_amps = max(self._peak_amps, settled[:, PEAK_AMPS].max())
        self._latest, self._inputs = probes[-1], inputs[-1].copy()
        self._steps += len(inputs)

    @property
    def state(self) -> ChipState:
        """At the end of the last period."""
        held, summed = (self._latest[part] / self._chip.read_voltage for part in (self._held, self._summed))
        devices = self._own.states if self._own else self._latest[self._devices]
        return ChipState(self._first_step + self._steps, held, summed, self._inputs, devices.copy())

    @property
    def consumption(self) -> Consumption:
        return Consumption(self._joules / self._steps, self._peak_amps)


def _levels(stimulus: Floats) -> Floats:
    """(half period, source)."""
    levels = np.empty((len(stimulus), 2, 2 + stimulus.shape[1]))
    levels[:, :, :2], levels[:, :, 2:] = PHASES, stimulus[:, None]
    return levels.reshape(2 * len(stimulus), -1)


def record_waveforms(ngspice: Ngspice, chip: Chip, inputs: Floats, noise: Floats, resolution: Resolution) -> Floats:
    """(point, trace): time, then the volts of the sample clock, the input, and neuron 0's sum, sample and hold."""
    lagging, stimulus = chip.design.amplifiers_lag, Stimulus(chip, 0)
    moving = chip.design.periphery.dynamic or chip.design.has_own_periphery
    points = 20 if moving else 1  # in a half period
    probes = ["sample", "in0", "xneuron0.lagged" if lagging else "sum0", "xneuron0.next", "x0"]
    levels = np.repeat(_levels(stimulus.volts(inputs, noise)), points, axis=0)
    times = chip.period / 2 / points * np.arange(1, len(levels) + 1)
    ngspice.start(reservoir_deck(chip, chip.power_on, stimulus, probes), resolution)
    return np.column_stack([times, ngspice.advance(times, levels)])
