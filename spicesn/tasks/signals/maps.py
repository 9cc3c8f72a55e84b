"""Signals from recurrences: Hénon, Mackey-Glass and NARMA10."""

import math

import numba
import numpy as np
from scipy.interpolate import CubicSpline

from spicesn.base.types import Floats

SETTLING = 500  # steps of a map


def henon(samples: int, rng: np.random.Generator, a: float = 1.4, b: float = 0.3) -> Floats:
    """(samples, 2) of x' = 1 - a x^2 + y, y' = b x."""
    points = [tuple(rng.uniform(0, 0.1, 2).tolist())]
    for _ in range(SETTLING + samples - 1):
        x, y = points[-1]
        points.append((1 - a * x * x + y, b * x))
    return np.array(points[SETTLING:])


def narma10(samples: int, rng: np.random.Generator) -> Floats:
    """(samples, 2): u(n), uniform in (0, 0.5), and the y(n+1) that follows from it.

    y(n+1) = 0.3 y(n) + 0.05 y(n) (y(n) + ... + y(n-9)) + 1.5 u(n-9) u(n) + 0.1. A rare run of large inputs
    makes that diverge; the last hundred inputs are then drawn again.
    """
    u, y = rng.uniform(0, 0.5, SETTLING + samples).tolist(), [0.0] * 10
    while (n := len(y) - 1) < len(u):
        y.append(0.3 * y[n] + 0.05 * y[n] * sum(y[-10:]) + 1.5 * u[n - 9] * u[n] + 0.1)
        if y[-1] > 1.2:
            back = max(9, n - 100)
            u[back : n + 1], y = rng.uniform(0, 0.5, n + 1 - back).tolist(), y[: back + 1]
    return np.column_stack([u, y[1:]])[SETTLING:]


def mackey_glass(samples: int, dt: float, rng: np.random.Generator) -> Floats:
    """(samples, 1) of dx/dt = 0.2 x(t - 17) / (1 + x(t - 17)^10) - 0.1 x."""
    step, settling = 0.1, 8000.0  # forty Lyapunov times
    points = _mackey_glass(rng.uniform(0.6, 1.2), math.ceil((settling + samples * dt) / step) + 2, step, 170)
    return CubicSpline(step * np.arange(len(points)), points)(settling + dt * np.arange(samples))[:, None]


@numba.njit(cache=True)
def _mackey_glass(start: float, steps: int, h: float, lag: int) -> Floats:
    """Classical Runge-Kutta, with the delayed value at each half step from a cubic through its neighbours."""
    x = np.full(lag + 2 + steps, start)
    for n in range(lag + 1, len(x) - 1):
        past = x[n - lag - 1 : n - lag + 3]
        middle = (9 * (past[1] + past[2]) - past[0] - past[3]) / 16
        feed = 0.2 * middle / (1 + middle**10)
        a = 0.2 * past[1] / (1 + past[1] ** 10) - 0.1 * x[n]
        b = feed - 0.1 * (x[n] + h / 2 * a)
        c = feed - 0.1 * (x[n] + h / 2 * b)
        d = 0.2 * past[2] / (1 + past[2] ** 10) - 0.1 * (x[n] + h * c)
        x[n + 1] = x[n] + h / 6 * (a + 2 * (b + c) + d)
    return x[lag + 1 :]
