"""How far a model is from a sweep, as a function of one vector that an optimiser can move."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spicesn.base.errors import SimulationError
from spicesn.base.types import Floats
from spicesn.devices import Device
from spicesn.engines.native.law import Law
from spicesn.engines.native.trace import trace_law

NOISE = 0.01  # relative: it weighs small currents against large ones
FAILED = 1e4  # the residual of parameters that cannot be simulated


@dataclass(frozen=True)
class Residuals:
    """The vector holds ln |parameter| for each of `free`, then the first state."""

    device: Device
    law: Law
    free: dict[str, int]  # each one's place in the law's parameters
    signs: Floats
    times: Floats
    volts: Floats
    amps: Floats
    noise: Floats  # amps
    offset: bool  # fit a constant current too
    polarity: int = 1
    tolerance: float = 1e-9

    def values(self, vector: Floats) -> dict[str, float]:
        return dict(zip(self.free, (self.signs * np.exp(vector[:-1])).tolist(), strict=True))

    def trace(self, vector: Floats) -> Floats:
        """(point, [current, state]), as the model sees them."""
        parameters, values = list(self.law.parameters), self.values(vector)
        self.device.model_validate(dict(self.device) | values)
        for name, value in values.items():
            parameters[self.free[name]] = value
        law = replace(self.law, parameters=tuple(parameters))
        return trace_law(law, self.times, self.polarity * self.volts[None], vector[-1:], self.tolerance)[0]

    def current(self, vector: Floats) -> Floats:
        amps = self.polarity * self.trace(vector)[:, 0]
        return amps + np.average(self.amps - amps, weights=self.noise**-2) if self.offset else amps

    def __call__(self, vector: Floats) -> Floats:
        """In units of the noise."""
        try:
            with np.errstate(all="ignore"):
                return np.nan_to_num((self.current(vector) - self.amps) / self.noise, nan=FAILED).clip(-FAILED, FAILED)
        except (SimulationError, ValueError):
            return np.full(len(self.amps), FAILED)

    def rough(self, rows: slice) -> Self:
        """Quicker to evaluate, for the search."""
        arrays = {name: getattr(self, name)[rows] for name in ("times", "volts", "amps", "noise")}
        return replace(self, **arrays, tolerance=1e-6)


def noise_of(amps: Floats) -> Floats:
    """A floor, which the scatter of the smallest currents shows, and a share of each current."""
    scatter, size = abs(np.diff(amps, 2)) / np.sqrt(6), abs(amps[1:-1])
    floor = 1.48 * np.median(scatter[size <= np.quantile(size, 0.25)])
    return np.hypot(floor, NOISE * (abs(amps) + 0.1 * np.sqrt(np.mean(amps**2))))


def correlation(residuals: Floats) -> float:
    """Between neighbours: near 0 for noise, and near 1 where the model is wrong."""
    return float(np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals or 1), 0, 0.999))
