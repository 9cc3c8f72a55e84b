"""What ngspice found out about a user's subcircuit before the run."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline, RectBivariateSpline

from spicesn.base.types import Floats
from spicesn.devices.own.cell import Cell
from spicesn.spice.bench import Conditions

LEAST_SHARE = 0.05  # of the calibrated volts: below it, a current says too little of the conductance


class Curve:
    """A smooth curve through measured points, and straight beyond them."""

    def __init__(self, inputs: Floats, outputs: Floats) -> None:
        distinct, order = np.unique(inputs, return_index=True)
        self._spline = CubicSpline(distinct, outputs[order])

    def __call__(self, inputs: Floats) -> Floats:
        inside = np.clip(inputs, *self._spline.x[[0, -1]])
        return self._spline(inside) + self._spline(inside, 1) * (inputs - inside)


@dataclass(frozen=True, eq=False)
class Calibrated:
    """A memristor."""

    cell: Cell
    conditions: Conditions
    notes: tuple[str, ...]
    floor: float  # siemens, added before a logarithm, for a device that is open at one end of its range
    log_conductance: Curve  # of the state
    state_node: str | None  # whose voltage shows the state
    state_of: Curve  # that voltage or, without such a node, ln(conductance)
    restorable: bool  # whether the initial parameter sets all that the device remembers
    bend: RectBivariateSpline | None = None  # without such a node: ln(i / v) less ln(conductance), by state and volts
    volts: float = 0.0  # as far as `bend` goes
    reactive: bool = False  # if so, its current shows the state only under a steady voltage

    def conductance(self, states: Floats) -> Floats:
        siemens = np.exp(self.log_conductance(states)) - self.floor
        return np.where(siemens > 1e-9 * self.floor, siemens, 0.0)

    def states(self, readings: Floats) -> Floats:
        """From (..., probe), as `OwnDevice.state_probes` lists them. NaN where they show no state."""
        if not self.bend:
            return self.state_of(readings[..., 0])
        volts, amps = readings[..., 0], readings[..., 1]
        telling = (abs(volts) > LEAST_SHARE * self.volts) & (abs(volts) <= self.volts)
        chord = np.log(np.maximum(amps / np.where(telling, volts, 1) + self.floor, 1e-300))  # negative: out of range
        states = self.state_of(chord)
        for _ in range(8):
            states = self.state_of(chord - self.bend.ev(np.clip(states, 0, 1), volts))
        return np.where(telling, states, np.nan)
