"""A user's memristor with its state held by a source. That source's current is what would have charged the capacitor.

So the rate is read outright, with no time step and no difference of two states, however fast or slow it is.
"""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from spicesn.base.types import Floats
from spicesn.devices.model import STATE_SLACK
from spicesn.devices.own import wrapper
from spicesn.devices.own.cell import STATES
from spicesn.devices.own.measured import Calibrated
from spicesn.devices.own.measuring import SMALL_SIGNAL, TOLERANCE
from spicesn.spice.bench import UnmodelledError, measure
from spicesn.spice.deck import Deck, Readings
from spicesn.spice.ngspice import Ngspice

STOPPED = 1e-6  # of the rate at an end
OVERRUNS = np.array([STATE_SLACK, 4e-5, 2e-4])  # of a state, past an end
SHIFT = 1e-6  # of a state, for a derivative
NUDGES = np.geomspace(1e-21, 1, 22)  # volts on a capacitor whose scale is not known


class HeldDevice:
    def __init__(self, ngspice: Ngspice, measured: Calibrated) -> None:
        self._ngspice, self._measured, self._cell = ngspice, measured, measured.cell

    def is_faithful(self) -> bool:
        """Whether holding its capacitors leaves its conductance as it is. One that is no state may spoil that."""
        states, volts = STATES[::8], np.array([SMALL_SIGNAL, -SMALL_SIGNAL])
        held, free = (self._read(states, volts)["amps"].T / volts).mean(axis=1), self._measured.conductance(states)
        return bool((abs(held - free) <= TOLERANCE * (free + self._measured.floor)).all())

    def still(self, states: Floats, volts: Floats) -> Floats:
        """(state, volts, [current, 0])."""
        amps = self._read(states, volts)["amps"].T
        return np.stack([amps, np.zeros_like(amps)], axis=-1)

    def moving(self, states: Floats, volts: Floats) -> Floats:
        """(state, volts, [current, dx/dt]), for a device with one store or none."""
        if not self._cell.stores:
            return self.still(states, volts)
        values = self._free(states, volts)
        for end in np.flatnonzero((states == 0) | (states == 1)):
            values[end, self._stops_just_past(states[end], volts, values[end]), 1] = 0
        return values

    def _free(self, states: Floats, volts: Floats) -> Floats:
        readings = self._read(states, volts)
        rates = readings["charging"] / self._farads * self._state_per_volt(states)
        return np.stack([readings["amps"].T, rates.T], axis=-1)

    def _stops_just_past(self, end: float, volts: Floats, at_end: Floats) -> np.ndarray:
        """(volts,). A steep sigmoid lets the state run a little past its end. Natively it stops at the end itself."""
        outward, (amps, rates) = 2 * end - 1, at_end.T
        leaving = outward * rates > 0
        if not leaving.any():  # and past its range a device may have no meaning
            return leaving
        past_amps, past_rates = np.moveaxis(self._free(end + outward * OVERRUNS, volts), -1, 0)
        stopped = outward * past_rates <= STOPPED * outward * rates
        alike = abs(past_amps - amps) <= TOLERANCE * abs(amps)
        return leaving & (stopped[0] | (stopped & alike).any(axis=0))

    @cached_property
    def _farads(self) -> float:
        card = self._cell.stores[0].card
        copies = re.search(r" m=(\S+)", card, re.IGNORECASE)
        try:
            return float(card.split()[3]) * float(copies[1] if copies else 1)
        except ValueError:
            raise UnmodelledError.of(self._cell.block, "the capacitor that holds its state is not constant.") from None

    @cached_property
    def _state_per_volt(self) -> Callable[[Floats], Floats]:
        """dx / d(the capacitor's voltage), against the state."""
        if not self._measured.restorable:
            return self._effect_of_a_nudge()
        sign = 1 if self._cell.stores[0].nodes[1] == "0" else -1
        volts = self._read(STATES, np.zeros(1), node=self._cell.whole_state[0])["node"][0]
        slope = CubicSpline(STATES, sign * volts).derivative()
        return lambda states: 1 / slope(states)

    def _effect_of_a_nudge(self) -> CubicSpline:
        """Where the capacitor holds only what has changed since the start: the shift that has the same current."""
        states, volts = STATES.clip(SHIFT, 1 - SHIFT), np.full(2, self._measured.conditions.read_voltage)
        lower, higher = (self._read(states + shift, volts[:1])["amps"][0] for shift in (-SHIFT, SHIFT))
        telling = abs(higher - lower) > 1e-4 * SHIFT * abs(higher)  # a flat end is not
        shifted = (higher - lower)[telling]
        for nudge in NUDGES:  # from below, since a large one may take the device where it cannot be simulated
            below, above = self._read(states[telling], volts, np.array([-nudge, nudge]))["amps"]
            if np.median(abs(shares := (above - below) / shifted)) > 0.1:
                break
        return CubicSpline(states[telling], shares * SHIFT / nudge)

    def _read(self, states: Floats, volts: Floats, nudges: Floats | None = None, node: str = "") -> Readings:
        """Each (volts, state): the `amps` through the device, those `charging` its store, and the volts of a `node`."""
        cell, each = self._cell, range(len(states))
        lines = wrapper.held_memristor(cell)
        lines += [f"Xm{k} top 0 nudge held_memristor {setting}" for k, setting in enumerate(cell.settings(states))]
        probes = {
            "amps": [f"v.xm{k}.vsense#branch" for k in each],
            "charging": [f"v.xm{k}.vheld0#branch" for k in each if cell.stores],
            "node": [f"xm{k}.{node}" for k in each if node],
        }
        deck = Deck(lines, {"top": ["top"], "nudge": ["nudge"]}, probes, 1.0, self._measured.conditions.celsius)
        levels = {"top": volts, "nudge": 0 * volts if nudges is None else nudges}
        # Two time steps at each level: Newton's method may stop before a current below abstol has caught up.
        return measure(self._ngspice, cell.block, deck, np.arange(1.0, len(volts) + 1), levels, level=1)
