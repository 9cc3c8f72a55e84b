"""Intervals cover the truth as often as they say, also where cases share their windows."""

import numpy as np
import pytest
from scipy import stats

from spicesn.experiment import statistics
from spicesn.experiment.comparison import Trial, loss, pooled
from spicesn.experiment.statistics import Interval
from spicesn.tasks.scores import Score

ROUNDS = 400  # a true coverage of 95% then measures above 92%, to three standard deviations


def scatter(rng, dies, starts, of_dies, of_windows, shared):
    windows = rng.normal(0, of_windows, starts if shared else (dies, starts))
    return rng.normal(0, of_dies, (dies, 1)) + windows + rng.normal(0, 0.1, (dies, starts))


def as_trials(logs, shared):
    """Valid steps with a median of 100, and errors whose mean square has a known expectation."""
    steps, errors = np.round(100 * np.exp(logs)).astype(int), np.sqrt(4 + logs)
    return [
        Trial(
            score=Score(
                valid_steps=own_steps.tolist(),
                median_valid_steps=np.median(own_steps),
                median_lyapunov_times=None,
                valid_at_end=0,
                forecast_steps=10_000,
                one_step_nrmse=np.sqrt(np.mean(own_errors**2)),
                nrmse_by_start=own_errors.tolist(),
            ),
            windows=0 if shared else die,
        )
        for die, (own_steps, own_errors) in enumerate(zip(steps, errors, strict=True))
    ]


def covers(interval, truth):
    return interval.low <= truth <= interval.high


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize(("dies", "of_dies", "of_windows"), [(8, 0.05, 0.4), (4, 0.3, 0.3), (20, 0.4, 0.05)])
def test_intervals_cover_the_truth(dies, of_dies, of_windows, shared):
    rng, hits = np.random.default_rng(7), []
    mean_steps = 100 * np.exp((of_dies**2 + of_windows**2 + 0.1**2) / 2)
    steady = as_trials(np.zeros((dies, 8)), shared)
    for _ in range(ROUNDS):
        trials = as_trials(scatter(rng, dies, 8, of_dies, of_windows, shared), shared)
        figures, lost = pooled(trials), loss((steady, trials))
        truths = [
            (figures.valid_steps_interval, 100),
            (figures.nrmse_interval, 2),
            (lost.valid_steps, 100 - mean_steps),
            (lost.nrmse_factor, 1),
        ]
        hits.append([covers(*pair) for pair in truths])
    coverage = np.mean(hits, axis=0)
    assert (coverage > 0.92).all() and (coverage[1:] < 0.99).all(), coverage


def test_shared_windows_taken_as_independent_would_not():
    rng = np.random.default_rng(7)
    samples = [scatter(rng, 8, 8, 0.05, 0.4, shared=True) for _ in range(ROUNDS)]
    assert np.mean([covers(statistics.of_mean(each, shared=False), 0) for each in samples]) < 0.5


def test_the_paper_s_bootstrap_covers_a_median():
    rng = np.random.default_rng(7)
    samples = [scatter(rng, 8, 16, 0.2, 0.4, shared=False) for _ in range(40)]
    assert sum(covers(statistics.by_bootstrap(np.median, each), 0) for each in samples) >= 36


def test_the_dies_asked_for_are_the_fewest_that_part_two_intervals():
    def reach(dies):
        return stats.t.ppf(0.975, dies - 1) / np.sqrt(dies)

    upper, lower = (Interval(value, value - reach(3), value + reach(3)) for value in (1, 0))
    needed = statistics.cases_to_separate(upper, lower, 3)
    assert 2 * reach(needed) < 1 <= 2 * reach(needed - 1)
    assert statistics.cases_to_separate(upper, upper, 3) is None
