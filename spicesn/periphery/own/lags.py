"""A block's lags, fitted to what it does in ngspice under a random staircase, and scored on another.

A block that settles needs none. An amplifier's depend on its load, so they are fitted under several and interpolated;
the staircase that scores them has other loads too.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import BarycentricInterpolator, BSpline

from spicesn.base.threads import one_blas_thread
from spicesn.base.types import Floats
from spicesn.periphery.own.rig import Rig
from spicesn.periphery.response import BACK, ECHOES, FRONT, Response, follow
from spicesn.spice.bench import UnmodelledError

CLOSE = 1e-4  # in units of x: a static curve that is never further off than this needs no lag
TOLERANCE = 3e-3  # a model that is ever further off is refused
EFFORTS = ((7, 400, 31), (11, 1200, 61))  # loads, half periods, and coefficients of each lag's curve
HOPELESS = 30  # times the tolerance: more effort would not mend that
SMALL_STEP = 0.25  # below this size, steps are evenly spaced in a lag's table; above it, in proportion
SMOOTHING, SHRINKING = 1e-3, 1e-5


@dataclass(frozen=True)
class Lags:
    """Parameters are (load, [lag, [share of a step that is left, echoes]], limits)."""

    static: Callable[[Floats], Response]  # under these loads
    reach: float
    coefficients: int = 0
    loads: Floats | None = None
    parameters: Floats | None = None
    error: float = 0.0

    def under(self, loads: Floats) -> Response:
        if self.loads is None or self.parameters is None:
            return self.static(loads)
        if len(self.loads) == 1:
            return self.response(self.static(loads), self.parameters)
        between = BarycentricInterpolator(np.log1p(self.loads), self.parameters, rng=0)
        return self.response(self.static(loads), between(np.log1p(loads)))

    def response(self, static: Response, parameters: Floats) -> Response:
        steps, basis = self._table
        lags = parameters[:, :-2].reshape(len(parameters), 2, -1)
        return static._replace(
            steps=steps,
            left=lags[..., :-ECHOES] @ basis,
            echoes=np.ascontiguousarray(lags[..., -ECHOES:]),
            limits=np.ascontiguousarray(parameters[:, -2:]),
        )

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """The sizes of step, and what each coefficient leaves of each: a cubic spline of the share, times the size."""
        places, pieces = np.linspace(-1, 1, 513), self.coefficients - 3
        steps = SMALL_STEP * np.sinh(np.arcsinh(2 * self.reach / SMALL_STEP) * places)
        knots = np.arange(-3, pieces + 4) / pieces * 2 - 1
        return steps, BSpline.design_matrix(places, knots, 3, extrapolate=True).toarray().T * steps


@one_blas_thread()
def measure_lags(rig: Rig, static: Callable[[Floats], Response], loads: tuple[float, float], reach: float) -> Lags:
    """For any load between these two, and drives within +- reach. Raises an `UnmodelledError` if none follows."""
    best = _scored(Lags(static, reach), rig, _staircase(0, 60, reach), np.unique(loads))
    if best.error <= CLOSE:
        return best
    for count, half_periods, coefficients in EFFORTS:
        fitted_loads = _spread(loads, count)
        drives = _staircase(1, half_periods, reach)
        lags = Lags(static, reach, coefficients, fitted_loads)
        lags = replace(lags, parameters=_fit(lags, drives, rig.clocked(drives, fitted_loads)))
        lags = _scored(
            lags,
            rig,
            _staircase(2, half_periods // 2, reach),
            _spread(loads, 8)[[1, 4, 6]] if len(fitted_loads) > 1 else fitted_loads,
        )
        best = lags if best.loads is None or lags.error < best.error else best
        if not TOLERANCE / 3 < best.error < HOPELESS * TOLERANCE:
            break
    if not best.error <= TOLERANCE:
        raise UnmodelledError.of(
            rig.block,
            f"at this clock it settles, slews or recovers from clipping in a way that the best model misses by"
            f" {best.error:.1e} of a state, and the limit is {TOLERANCE:g}. A longer clock.period lets it settle.",
        )
    return best


def _scored(lags: Lags, rig: Rig, drives: Floats, loads: Floats) -> Lags:
    errors = follow(lags.under(loads), drives) - rig.clocked(drives, loads)
    return replace(lags, error=float(np.nan_to_num(abs(errors), nan=np.inf).max()))


def _spread(ends: tuple[float, float], count: int) -> Floats:
    """Chebyshev's points in the logarithm of the noise gain."""
    low, high = np.log1p(ends)
    return np.unique(np.expm1(low + (high - low) * (1 - np.cos(np.linspace(0, np.pi, count))) / 2).round(9))


def _staircase(seed: int, half_periods: int, reach: float) -> Floats:
    """The largest steps first; then steps of every size, and returns to where an activation is steepest."""
    rng, drives = np.random.default_rng(seed), [reach, 0.0, -reach, 0.0]
    while len(drives) < half_periods:
        step = rng.choice([-1, 1]) * reach * 10 ** -(2.3 * rng.uniform() ** 1.5)
        if rng.uniform() < 0.25:
            step = np.clip(rng.normal(0, 1.2) - drives[-1], -reach, reach)
        drives.append(drives[-1] + (step if abs(drives[-1] + step) <= reach else -step))
    return np.array(drives)


def _fit(lags: Lags, drives: Floats, outputs: Floats) -> Floats:
    """A lone block may lag before its curve, after it, or both. Amplifiers lag before it, which is unique, as
    interpolating between loads needs.
    """
    assert lags.loads is not None
    if len(lags.loads) > 1:
        return np.array([_descend(lags, k, drives, outputs, [FRONT])[1] for k in range(len(lags.loads))])
    _, better = min((_descend(lags, 0, drives, outputs, [which]) for which in (FRONT, BACK)), key=lambda fit: fit[0])
    return _descend(lags, 0, drives, outputs, [FRONT, BACK], better)[1][None]


def _descend(
    lags: Lags, load: int, drives: Floats, outputs: Floats, which: list[int], start: Floats | None = None
) -> tuple[float, Floats]:
    """The cost and the parameters under one of the loads, with only these lags free."""
    from scipy.optimize import least_squares

    assert lags.loads is not None
    static, size = lags.static(lags.loads[load : load + 1]), lags.coefficients + ECHOES
    first = np.append(np.zeros(2 * size), _clipping_drives(static, lags.reach)) if start is None else start
    free = np.append(np.repeat(np.isin([FRONT, BACK], which), size), [FRONT in which] * 2)

    def whole(values: Floats) -> Floats:
        parameters = first.copy()
        parameters[free] = values
        return parameters

    def residuals(values: Floats) -> Floats:
        parameters = whole(values)
        errors = follow(lags.response(static, parameters[None]), drives)[:, 0] - outputs[:, load]
        roughness = np.diff(parameters[:-2].reshape(2, size)[:, :-ECHOES], 2).ravel()
        return np.concatenate([errors.clip(-1e3, 1e3), SMOOTHING * roughness, SHRINKING * (parameters - first)])

    found = least_squares(residuals, first[free], method="lm", max_nfev=40 * len(first), ftol=1e-4)
    return found.cost, whole(found.x)


def _clipping_drives(static: Response, reach: float) -> Floats:
    """Where a fit starts the limits: at the drives that bring the output to its ends."""
    places = static.drives + static.loads[0] * static.sags
    low, high = static.outputs.min(), static.outputs.max()
    inside = places[abs(static.outputs - (low + high) / 2) < 0.4999 * (high - low)]
    return np.clip([inside.min(initial=0), inside.max(initial=0)], -2 * reach, 2 * reach)
