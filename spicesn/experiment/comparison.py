"""Scores side by side: pooled over cases, and paired with others on the same signals."""

from collections.abc import Sequence

import numpy as np

from spicesn.base.record import Record
from spicesn.base.types import Floats
from spicesn.experiment import statistics
from spicesn.experiment.results import Figures
from spicesn.experiment.statistics import Interval
from spicesn.tasks.metrics import NRMSE, VALID_STEPS
from spicesn.tasks.scores import Score, median_is_bound
from spicesn.tasks.task import Task


class Trial(Record, frozen=True):
    """What came of one case."""

    score: Score | None = None
    shared: Score | None = None  # with another chip's W_out
    merit: float | None = None
    failure: str | None = None
    windows: int | None = None  # the same for cases that forecast the same stretches of signal


class Loss(Record, frozen=True):
    """Paired over cases and starts. Positive steps and factors above 1 are harm."""

    valid_steps: Interval  # of the mean over forecasts
    nrmse_factor: Interval
    lower_bound: bool = False  # of the steps' size: some forecasts were still valid at their end


def pooled(trials: Sequence[Trial]) -> Figures:
    """A case that did not finish counts as the worst: no valid step, no memory, and an error without bound."""
    scores = [trial.score for trial in trials if trial.score]
    failures = [trial.failure for trial in trials if trial.failure]
    if not scores:
        return Figures(cases=len(trials), failures=failures)
    missing, shared, length = len(trials) - len(scores), share_windows(trials), scores[0].forecast_steps
    steps = np.pad([score.valid_steps for score in scores], ((0, missing), (0, 0)))
    interval = statistics.of_median(steps, shared, 0, length)
    nrmse = float(np.median([score.one_step_nrmse for score in scores] + [np.inf] * missing))
    capacities = [score.memory_capacity for score in scores if score.memory_capacity is not None]
    valid_at_end = sum(score.valid_at_end for score in scores)
    return Figures(
        median_valid_steps=interval.value,
        valid_steps_interval=interval,
        one_step_nrmse=nrmse if nrmse < np.inf else None,
        nrmse_interval=None if missing else _exp(statistics.of_mean(_log_nrmse(scores), shared)),
        memory_capacity=float(np.median(capacities + [0.0] * missing)) if capacities else None,
        valid_at_end=valid_at_end,
        cut_short=median_is_bound(valid_at_end, steps.size),
        forecasts=steps.size,
        forecast_steps=length,
        cases=len(trials),
        failures=failures,
    )


def loss(*pairs: tuple[Sequence[Trial], Sequence[Trial]]) -> Loss | None:
    """From the first of a pair to its second, or the mean of that over pairs. None unless every case finished."""
    everything = [trial for pair in pairs for side in pair for trial in side]
    if not all(trial.score for trial in everything):
        return None
    scores = [[[trial.score for trial in side if trial.score] for side in pair] for pair in pairs]
    steps = np.mean([_valid_steps(before) - _valid_steps(after) for before, after in scores], axis=0)
    log_factor = np.mean([_log_nrmse(after) - _log_nrmse(before) for before, after in scores], axis=0)
    shared = share_windows(everything)
    return Loss(
        valid_steps=statistics.of_mean(steps, shared),
        nrmse_factor=_exp(statistics.of_mean(log_factor, shared)),
        lower_bound=any(trial.score.valid_at_end for trial in everything if trial.score),
    )


def share_windows(trials: Sequence[Trial]) -> bool:
    return len({trial.windows for trial in trials if trial.score}) == 1


def crossbar_doubt(circuit: Sequence[Trial], without: Sequence[Trial], task: type[Task]) -> str | None:
    """What a verdict must say if the circuit has not shown itself better than the ideal ESN with W = 0."""
    ours, theirs, lost = pooled(circuit), pooled(without), loss((circuit, without))
    if not lost:
        return None
    metric = task.headline_metric([ours, theirs])
    figures = f"{metric.text(theirs)}, and the circuit {metric.number(ours)}"
    no_better = metric.as_good(theirs, ours)
    shown = {VALID_STEPS: lost.valid_steps.low > 0, NRMSE: lost.nrmse_factor.low > 1}.get(metric, True)
    if shown and not no_better:
        return None
    doubt = "The crossbar adds nothing" if no_better else "These forecasts do not show that the crossbar adds anything"
    return f"{doubt} over W = 0: an ideal ESN with no crossbar, and none of this chip's flaws, has {figures}."


def _valid_steps(scores: Sequence[Score]) -> Floats:
    return np.array([score.valid_steps for score in scores], float)


def _log_nrmse(scores: Sequence[Score]) -> Floats:
    """(case, start): each start's part in ln(NRMSE), to first order. A case's mean is exactly its own."""
    whole = np.array([[score.one_step_nrmse] for score in scores]).clip(1e-150)
    by_start = np.array([score.nrmse_by_start or [score.one_step_nrmse] * score.forecasts for score in scores])
    return np.log(whole) + ((by_start / whole) ** 2 - 1) / 2


def _exp(logs: Interval) -> Interval:
    return Interval(*np.exp(np.clip(logs, -700, 700)).tolist())
