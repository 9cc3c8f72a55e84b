"""The lags of one block under one load, by least squares on its outputs.

One pole behind a differential pair leaves a asinh(sinh(d / a) exp(-t)) of a step d, after t time constants, if steps
well above a slew. Each lag is that curve, with an a and a t for each sign, and a spline for whatever else there is.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.interpolate import BSpline

from spicesn.base.types import Floats
from spicesn.periphery.response import BACK, ECHOES, FRONT, Response, follow

TABLE_POINTS = 1025
SMALL_STEP = 0.3  # of the reach: below this size, steps are evenly spaced in a table; above it, in proportion
SMOOTHING, SHRINKING = 3e-2, 1e-3
VISIBLE_SLOPE = 0.05  # of the steepest: where the static curve is flatter, an output says little of the lag before it
CLIPPED_SLOPE = 0.01  # of the steepest
SLEW = 4  # parameters of a lag's curve: ln a and ln t, for each sign
NO_LAG = (0.0, 5.0, 0.0, 5.0)


@dataclass(frozen=True)
class LagFit:
    static: Response  # under this load
    reach: float
    coefficients: int  # of each spline
    drives: Floats
    outputs: Floats

    def best(self, either_side: bool) -> Response:
        """With a lag before the static curve; or, if `either_side`, before it, after it or both."""
        if not either_side:
            return self._response(self._descend(self._first_guess(FRONT), [FRONT])[1])
        _, better = min((self._descend(self._first_guess(lag), [lag]) for lag in (FRONT, BACK)), key=lambda fit: fit[0])
        return self._response(self._descend(better, [FRONT, BACK])[1])

    @cached_property
    def _steps(self) -> Floats:
        return self.reach * SMALL_STEP * np.sinh(np.arcsinh(2 / SMALL_STEP) * np.linspace(-1, 1, TABLE_POINTS))

    @cached_property
    def _basis(self) -> Floats:
        """What each coefficient leaves of each step: a cubic spline of the share, times the step."""
        pieces = self.coefficients - 3
        knots = np.arange(-3, pieces + 4) / pieces
        return BSpline.design_matrix(np.linspace(0, 1, TABLE_POINTS), knots, 3, True).toarray().T * self._steps

    @cached_property
    def _sizes(self) -> list[int]:
        """Of the parameters' groups: each lag's slew, spline and echoes; the trail's sizes, spline; leak; limits."""
        return [SLEW, self.coefficients, ECHOES] * 2 + [3, self.coefficients, 1, 2]

    def _response(self, parameters: Floats) -> Response:
        *lags, trail_sizes, trail_spline, leaks, limits = np.split(parameters, np.cumsum(self._sizes[:-1]))
        slews, splines, echoes = lags[0::3], lags[1::3], lags[2::3]
        left = [_left_by_one_pole(self._steps, slew) for slew in slews]
        rising = self._steps > 0
        speed = np.tanh(left[FRONT] / np.exp(np.where(rising, slews[FRONT][0], slews[FRONT][2])))
        curves = (
            np.array([*left, np.where(rising, *trail_sizes[:2]) * speed + trail_sizes[2] * left[FRONT]])
            + [*splines, trail_spline] @ self._basis
        )
        return self.static._replace(
            steps=self._steps, left=curves[None], echoes=np.array([echoes]), limits=limits[None], leaks=leaks
        )

    def _descend(self, start: Floats, lags: list[int]) -> tuple[float, Floats]:
        """The cost and the parameters, with only these lags free."""
        from scipy.optimize import least_squares

        free = np.repeat([FRONT in lags] * 3 + [BACK in lags] * 3 + [FRONT in lags] * 4, self._sizes)

        def whole(values: Floats) -> Floats:
            parameters = start.copy()
            parameters[free] = values
            return parameters

        def residuals(values: Floats) -> Floats:
            parameters = whole(values)
            errors = follow(self._response(parameters), self.drives)[:, 0] - self.outputs
            roughness = np.diff(np.split(parameters, np.cumsum(self._sizes[:-1]))[1::3]).ravel()
            return np.concatenate([errors.clip(-1e3, 1e3), SMOOTHING * roughness, SHRINKING * (parameters - start)])

        found = least_squares(residuals, start[free], method="lm", max_nfev=30 * len(start), ftol=1e-4)
        return found.cost, whole(found.x)

    def _first_guess(self, lag: int) -> Floats:
        """The best of many single poles, where each measured output stands for the lag's memory."""
        static = self.static
        places = static.drives + static.loads[0] * static.sags
        slopes = np.diff(static.outputs) / np.diff(places)
        unclipped = np.flatnonzero(slopes > CLIPPED_SLOPE * slopes.max())
        limits = places[[unclipped[0], unclipped[-1] + 1]].clip(-2 * self.reach, 2 * self.reach)

        targets: Floats = np.interp(self.drives, places, static.outputs)
        values = self.outputs
        visible = np.ones(len(values), bool)
        if lag == FRONT:
            targets, values = self.drives, np.interp(values, np.maximum.accumulate(static.outputs), places)
            steep = np.interp(values, places[1:], slopes) > VISIBLE_SLOPE * slopes.max()
            visible = steep & (abs(values - limits.mean()) < 0.49 * np.ptp(limits))
        usable = visible[1:] & visible[:-1]
        steps, left = (targets[1:] - values[:-1])[usable], (targets - values)[1:][usable]
        poles = [np.array([a, t] * 2) for a, t in product(np.linspace(-4, 5, 19), np.linspace(-2, 6, 65))]
        errors = np.array([(_left_by_one_pole(steps, pole) - left) ** 2 for pole in poles])
        rising, falling = (poles[errors[:, side].sum(axis=1).argmin()][:2] for side in (steps > 0, steps < 0))

        groups = [np.zeros(size) for size in self._sizes]
        groups[0], groups[3], groups[-1] = np.array(NO_LAG), np.array(NO_LAG), limits
        groups[3 * lag] = np.append(rising, falling)
        return np.concatenate(groups)


def _left_by_one_pole(steps: Floats, slew: Floats) -> Floats:
    linear, time_constants = (np.exp(np.where(steps > 0, slew[k], slew[k + 2]).clip(-20, 20)) for k in range(2))
    size = abs(steps) / linear
    with np.errstate(divide="ignore"):  # in logarithms, since sinh overflows
        sinh_left = size + np.log(-np.expm1(-2 * size) / 2) - time_constants
    return np.sign(steps) * linear * np.logaddexp(sinh_left, np.logaddexp(0, 2 * sinh_left) / 2)
