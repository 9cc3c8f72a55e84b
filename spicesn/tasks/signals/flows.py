"""Chaotic flows in three variables."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from spicesn.base.types import Floats

Terms = tuple[float, float, float, float, float, float]
Point = tuple[float, float, float]


@dataclass(frozen=True)
class Flow:
    """dz/dt as three rows of coefficients of (1, z1, z2, z3, z1 z2, z1 z3)."""

    title: str
    terms: tuple[Terms, Terms, Terms]
    dt: float  # the usual sampling step
    lyapunov: float  # the largest exponent
    fine_step: float  # keeps the Runge-Kutta error of a usual sample under 1e-9 standard deviations

    def sample(self, samples: int, dt: float, rng: np.random.Generator) -> Floats:
        """(samples, 3) points of a trajectory on the attractor, `dt` apart."""
        terms = np.array(self.terms, dtype=float)
        # Forty Lyapunov times reach the attractor and part any two starts.
        settling = 40 / self.lyapunov
        start = _integrate(terms, rng.uniform(0.5, 1.5, 3), 1, settling, math.ceil(settling / self.fine_step))[0]
        return _integrate(terms, start, samples, dt, math.ceil(dt / self.fine_step))


def _chen(a: float = 35, b: float = 3, c: float = 28) -> Flow:
    terms = ((0, -a, a, 0, 0, 0), (0, c - a, c, 0, 0, -1), (0, 0, 0, -b, 1, 0))
    return Flow("Chen", terms, dt=0.02, lyapunov=2.03, fine_step=2e-4)


def _rossler(a: float = 0.2, b: float = 0.2, c: float = 5.7) -> Flow:
    terms = ((0, 0, -1, -1, 0, 0), (0, 1, a, 0, 0, 0), (b, 0, 0, -c, 0, 1))
    return Flow("Rössler", terms, dt=0.25, lyapunov=0.0713, fine_step=2.5e-3)


def _lorenz(sigma: float = 10, rho: float = 28, beta: float = 8 / 3) -> Flow:
    terms = ((0, -sigma, sigma, 0, 0, 0), (0, rho, -1, 0, 0, -1), (0, 0, 0, -beta, 1, 0))
    return Flow("Lorenz", terms, dt=0.02, lyapunov=0.906, fine_step=4e-4)


FLOWS = {"chen": _chen(), "rossler": _rossler(), "lorenz": _lorenz()}


@numba.njit
def _slope(terms: Floats, z: Point, ahead: Point, h: float) -> Point:
    """dz/dt at z + h ahead."""
    z1, z2, z3 = z[0] + h * ahead[0], z[1] + h * ahead[1], z[2] + h * ahead[2]

    def row(k: int) -> float:
        return (
            terms[k, 0] + terms[k, 2] * z2 + terms[k, 3] * z3 + z1 * (terms[k, 1] + terms[k, 4] * z2 + terms[k, 5] * z3)
        )

    return row(0), row(1), row(2)


@numba.njit(cache=True)
def _integrate(terms: Floats, start: Floats, samples: int, dt: float, substeps: int) -> Floats:
    """Classical Runge-Kutta. A fixed step gives the same trajectory on every machine; chaos would expose any other."""
    points = np.empty((samples, 3))
    z, h = (start[0], start[1], start[2]), dt / substeps
    for n in range(samples):
        for _ in range(substeps):
            a = _slope(terms, z, z, 0.0)
            b = _slope(terms, z, a, h / 2)
            c = _slope(terms, z, b, h / 2)
            d = _slope(terms, z, c, h)
            z = (
                z[0] + h / 6 * (a[0] + 2 * (b[0] + c[0]) + d[0]),
                z[1] + h / 6 * (a[1] + 2 * (b[1] + c[1]) + d[1]),
                z[2] + h / 6 * (a[2] + 2 * (b[2] + c[2]) + d[2]),
            )
        points[n, 0], points[n, 1], points[n, 2] = z
    return points
