"""95% confidence intervals, and what they can tell apart.

Samples are (case, start). Each case has its own die. Its forecasts' windows are its own too, unless they are `shared`,
as those of a file are: then a lucky window is lucky for every case, and more cases do not average that away.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from spicesn.base.types import Floats

RESAMPLES = 2000
MOST_CASES = 1000  # that advice asks for


class Interval(NamedTuple):
    """An estimate with its 95% confidence interval."""

    value: float
    low: float
    high: float


def of_mean(samples: ArrayLike, shared: bool) -> Interval:
    """Student's over cases; where windows are shared, joined with Student's over windows, as Banerjee does."""
    values = np.asarray(samples, dtype=float)
    by_case, by_start = values.mean(axis=1), values.mean(axis=0)
    of_windows = _reach(by_start) if shared or len(by_case) == 1 else 0
    of_cases = _reach(by_case) if len(by_case) > 1 else 0  # a lone case speaks for its own die alone
    reach = np.hypot(of_cases, of_windows)
    return Interval(*map(float, (values.mean(), values.mean() - reach, values.mean() + reach)))


def of_median(samples: ArrayLike, shared: bool, least: float, most: float) -> Interval:
    """Woodruff's: the interval of the share of samples below the median, as quantiles. Samples lie in [least, most]."""
    values = np.asarray(samples, dtype=float)
    median = float(np.median(values))
    below = of_mean((1 + np.sign(median - values)) / 2, shared)
    independent = special.ndtri(0.975) / 2 / np.sqrt(values.size)  # a few cases may agree by chance
    reach = min(max(below.high - below.value, independent), 1.0)
    ordered = np.concatenate([[least], np.sort(values, axis=None), [most]])
    rank = max(0, int(np.floor((0.5 - reach) * values.size + 0.5)))
    return Interval(median, float(ordered[rank]), float(ordered[-1 - rank]))


def of_share(passed: int, trials: int) -> Interval:
    """Clopper and Pearson's exact one."""
    low = special.betaincinv(passed, trials - passed + 1, 0.025) if passed else 0
    high = special.betaincinv(passed + 1, trials - passed, 0.975) if passed < trials else 1
    return Interval(passed / trials, float(low), float(high))


def by_bootstrap(statistic: Callable[..., float], *samples: Floats) -> Interval:
    """For paired arrays of (case, start, ...) whose windows are not shared. It resamples cases, then their starts."""
    rng, (cases, starts) = np.random.default_rng(0), samples[0].shape[:2]
    estimates = []
    for _ in range(min(RESAMPLES, max(200, 2_000_000 // (cases * starts)))):
        picked = rng.integers(cases, size=(cases, 1)), rng.integers(starts, size=(cases, starts))
        estimates.append(statistic(*(sample[picked] for sample in samples)))
    low, high = np.percentile(estimates, [2.5, 97.5], method="nearest")
    return Interval(float(statistic(*samples)), float(low), float(high))


def cases_to_separate(upper: Interval, lower: Interval, cases: int) -> int | None:
    """How many cases would part two intervals from `cases`, if their values held. None if over `MOST_CASES`."""
    counts = np.arange(max(cases, 2), MOST_CASES + 1)
    widths = special.stdtrit(counts - 1, 0.975) / np.sqrt(counts)
    reach = (upper.value - upper.low) + (lower.high - lower.value)
    enough = counts[(reach * widths / widths[:1] < upper.value - lower.value) & (counts > cases)]
    return int(enough[0]) if len(enough) else None


def _reach(independent: Floats) -> float:
    if len(independent) < 2:
        return np.inf
    return special.stdtrit(len(independent) - 1, 0.975) * independent.std(ddof=1) / np.sqrt(len(independent))
