"""A block's lags, fitted to what it does in ngspice under a random staircase, and scored on another.

A block that settles needs none. An amplifier's depend on its load, so they are fitted under several and interpolated;
the staircase that scores them has other loads too.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import BarycentricInterpolator

from spicesn.base.threads import one_blas_thread
from spicesn.base.types import Floats
from spicesn.periphery.own.fitting import LagFit
from spicesn.periphery.own.rig import Rig
from spicesn.periphery.response import Response, follow
from spicesn.spice.bench import UnmodelledError

CLOSE = 1e-4  # in units of x: a static curve that is never further off than this needs no lag
TOLERANCE = 3e-3  # a model that is ever further off is refused
FULL_SWING = 2.0  # of a state. After a larger step, which few runs have, the error may be larger in proportion
EFFORTS = ((7, 300, 13), (11, 900, 31))  # loads, half periods, and coefficients of each spline
HOPELESS = 3  # times the tolerance: more effort would not mend that
FIRST_LOOK = 60  # half periods
SETTLED_LEVEL, MOVING_LEVEL = 3, 6  # of ngspice's resolution: an output that is still moving needs short time steps


@dataclass(frozen=True)
class Lags:
    static: Callable[[Floats], Response]  # under these loads
    loads: tuple[float, ...] = ()
    fitted: tuple[Response, ...] = ()  # under each of those
    error: float = 0.0

    def under(self, loads: Floats) -> Response:
        if len(self.fitted) < 2:
            return self.fitted[0] if self.fitted else self.static(loads)
        weights = BarycentricInterpolator(np.log1p(self.loads), np.eye(len(self.loads)), rng=0)(np.log1p(loads))
        between = {
            name: np.tensordot(weights, [getattr(each, name)[0] for each in self.fitted], 1)
            for name in ("left", "echoes", "limits", "leaks")
        }
        return self.static(loads)._replace(steps=self.fitted[0].steps, **between)


@one_blas_thread()
def measure_lags(rig: Rig, static: Callable[[Floats], Response], ends: tuple[float, float], reach: float) -> Lags:
    """For any load between these `ends`, and drives within +- reach. Raises an `UnmodelledError` if none follows."""
    best = _scored(Lags(static), rig, _staircase(0, FIRST_LOOK, reach), np.unique(ends))
    if best.error <= CLOSE:
        return best
    for count, half_periods, coefficients in EFFORTS:
        loads, drives = _spread(ends, count), _staircase(1, half_periods, reach, largest_step=2 * reach)
        fits = [
            LagFit(static(np.array([load])), reach, coefficients, drives, outputs)
            for load, outputs in zip(loads, rig.clocked(drives, loads, MOVING_LEVEL).T, strict=True)
        ]
        # Lags on both sides are not unique, so they could not be interpolated.
        lags = Lags(static, tuple(loads), tuple(fit.best(either_side=len(fits) == 1) for fit in fits))
        lags = _scored(lags, rig, _staircase(2, half_periods // 2, reach), _spread(ends, 8)[::3])
        best = best if best.fitted and best.error < lags.error else lags
        if not TOLERANCE < best.error < HOPELESS * TOLERANCE:
            break
    if not best.error <= TOLERANCE:
        raise UnmodelledError.of(
            rig.block,
            "at this clock it settles, slews or recovers from clipping in a way that the best model misses by"
            f" {best.error:.1e} of a state, and the limit is {TOLERANCE:g}. A longer clock.period lets it settle.",
        )
    return best


def _scored(lags: Lags, rig: Rig, drives: Floats, loads: Floats) -> Lags:
    errors = follow(lags.under(loads), drives) - rig.clocked(
        drives, loads, MOVING_LEVEL if lags.fitted else SETTLED_LEVEL
    )
    if lags.fitted:
        errors /= np.maximum(abs(np.diff(drives, prepend=0)) / FULL_SWING, 1)[:, None]
    return replace(lags, error=float(np.nan_to_num(abs(errors), nan=np.inf).max()))


def _spread(ends: tuple[float, float], count: int) -> Floats:
    """Chebyshev's points in the logarithm of the noise gain."""
    low, high = np.log1p(ends)
    return np.unique(np.expm1(low + (high - low) * (1 - np.cos(np.linspace(0, np.pi, count))) / 2).round(9))


def _staircase(seed: int, half_periods: int, reach: float, largest_step: float | None = None) -> Floats:
    """Steps of the whole reach first; then steps of every size, and returns to where an activation is steepest."""
    rng, drives = np.random.default_rng(seed), [reach, 0.0, -reach, 0.0]
    while len(drives) < half_periods:
        step = rng.choice([-1, 1]) * (largest_step or reach) * 10 ** -(2.3 * rng.uniform() ** 2)
        if rng.uniform() < 0.25:
            step = np.clip(rng.normal(0, 1.2) - drives[-1], -reach, reach)
        drives.append(np.clip(drives[-1] + (step if abs(drives[-1] + step) <= reach else -step), -reach, reach))
    return np.array(drives)
