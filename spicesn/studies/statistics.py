"""95% confidence intervals."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from spicesn.base.types import Floats
from spicesn.store.studies import Interval

RESAMPLES = 2000


def of_mean(samples: ArrayLike) -> Interval:
    """Student's, for at least two independent samples."""
    values = np.asarray(samples, dtype=float)
    reach = special.stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return Interval(*map(float, (values.mean(), values.mean() - reach, values.mean() + reach)))


def of_share(passed: int, trials: int) -> Interval:
    """Clopper and Pearson's exact one."""
    low = special.betaincinv(passed, trials - passed + 1, 0.025) if passed else 0
    high = special.betaincinv(passed + 1, trials - passed, 0.975) if passed < trials else 1
    return Interval(passed / trials, float(low), float(high))


def by_bootstrap(statistic: Callable[..., float], *samples: Floats) -> Interval:
    """For paired arrays of (life, start, ...). It resamples lives, then the starts within each."""
    rng, (lives, starts) = np.random.default_rng(0), samples[0].shape[:2]
    estimates = []
    for _ in range(min(RESAMPLES, max(200, 2_000_000 // (lives * starts)))):
        picked = rng.integers(lives, size=(lives, 1)), rng.integers(starts, size=(lives, starts))
        estimates.append(statistic(*(sample[picked] for sample in samples)))
    low, high = np.percentile(estimates, [2.5, 97.5], method="nearest")
    return Interval(float(statistic(*samples)), float(low), float(high))
