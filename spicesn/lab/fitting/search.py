"""Least squares from many starts, and how well its answer is pinned down."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import qmc

from spicesn.base.types import Floats, Progress
from spicesn.lab.fitting.residuals import FAILED, Residuals, correlation

DRAWS = 128  # for each polarity
ROUNDS = ((16, 8), (6, 30))  # how many of the best go on, and for how many iterations
FINALISTS = 5
REACH = 9.0  # how far, in ln, a parameter may go from its starting range
PULL = 1 / 30  # towards that range, so that a parameter which the data leave free stays sensible
PIN = 1e4
STEP = 1e-4
PROBE, SIGMAS = 0.1, 3  # each parameter is moved this far; a rival fits within this many standard deviations
LEAST_NOISE = 0.1  # of the assumed noise: even a perfect file does not determine everything


@dataclass(frozen=True)
class Solution:
    residuals: Residuals
    vector: Floats
    cost: float


@dataclass(frozen=True)
class Space:
    """(end, parameter): where the search starts, and where it must stay."""

    starts: Floats
    limits: Floats

    def descend(self, residuals: Residuals, vector: Floats, iterations: int, pinned: int | None = None) -> Solution:
        centre, pull = self.starts.mean(axis=0), np.full(len(vector), PULL)
        if pinned is not None:
            centre[pinned], pull[pinned] = vector[pinned], PIN
        found = least_squares(
            lambda at: np.append(residuals(at), pull * (at - centre)),
            vector.clip(self.limits[0] + 1e-9, self.limits[1] - 1e-9),
            lambda at: np.vstack([self.slopes(residuals, at), np.diag(pull)]),
            bounds=self.limits,
            max_nfev=iterations,
            ftol=1e-5,
        )
        return Solution(residuals, found.x, 2 * found.cost)

    def slopes(self, residuals: Residuals, vector: Floats) -> Floats:
        """By differences, each to a side on which the model can be simulated."""
        here, columns = residuals(vector), []
        for direction in np.eye(len(vector)):
            for step in (STEP, -STEP):
                moved = vector + step * direction
                if (moved <= self.limits[1]).all() and (there := residuals(moved)).min() < FAILED:
                    columns.append((there - here) / step)
                    break
            else:
                columns.append(np.zeros_like(here))
        return np.column_stack(columns)


def search(residuals: Residuals, space: Space, rows: slice, progress: Progress) -> list[Solution]:
    """The best solutions, best first. Only the last steps see more than `rows`."""
    draws = space.starts[0] + np.ptp(space.starts, axis=0) * qmc.Sobol(space.starts.shape[1], rng=0).random(DRAWS)
    found = []
    for polarity in (1, -1):
        rough = replace(residuals, polarity=polarity).rough(rows)
        tried = [Solution(rough, vector, float(np.sum(rough(vector) ** 2))) for vector in draws]
        found += _best(tried, ROUNDS[0][0] // 2)
    for number, (count, iterations) in enumerate(ROUNDS):
        progress("fitting", (number + 0.3) / (len(ROUNDS) + 1))
        found = [space.descend(start.residuals, start.vector, iterations) for start in _best(found, count)]
    progress("fitting", len(ROUNDS) / (len(ROUNDS) + 1))
    found = [
        space.descend(replace(residuals, polarity=start.residuals.polarity), start.vector, 40)
        for start in _best(found, FINALISTS)
    ]
    # Where the two ways round fit alike, keep the one that was measured.
    return sorted(found, key=lambda solution: solution.cost * (1.001 if solution.residuals.polarity < 0 else 1))


def _best(solutions: list[Solution], count: int) -> list[Solution]:
    return sorted(solutions, key=lambda solution: solution.cost)[:count]


def uncertainty(solutions: list[Solution], space: Space) -> tuple[Floats, list[Floats]]:
    """The best vector's covariance, and the other vectors that fit as well."""
    best = solutions[0]
    errors, slopes = best.residuals(best.vector), space.slopes(best.residuals, best.vector)
    alike = correlation(errors)  # errors that follow one another count as fewer
    variance = max(np.mean(errors**2) * min((1 + alike) / (1 - alike), len(errors)), LEAST_NOISE**2)
    _, strengths, directions = np.linalg.svd(slopes, full_matrices=False)
    covariance = directions.T / (strengths**2 / variance + PULL**2) @ directions
    # Slopes see only the neighbourhood, and thresholds bend it: also move each parameter, and let the others make up.
    others = solutions[1:]
    for k in np.flatnonzero(np.diag(covariance)[:-1] < (PROBE / SIGMAS) ** 2).tolist():
        for shift in (PROBE, -PROBE):
            start = best.vector + shift * covariance[k] / covariance[k, k]
            start = start.clip(best.vector - 2, best.vector + 2)
            others.append(space.descend(best.residuals, start, 12, pinned=k))
    return covariance, [other.vector for other in others if other.cost < best.cost + SIGMAS**2 * variance]
