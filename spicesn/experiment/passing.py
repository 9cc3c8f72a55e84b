"""The one rule by which a case, or a pool of cases, passes: every one finished, and the figures meet the criterion."""

import numpy as np

from spicesn.base.errors import InputError
from spicesn.experiment.length import TooShortError
from spicesn.experiment.results import FINISHED, Figures, Requirement
from spicesn.tasks.forecast import FEW_STEPS
from spicesn.tasks.keys import Spec
from spicesn.tasks.metrics import VALID_STEPS
from spicesn.tasks.scores import Score
from spicesn.tasks.task import Task

DEFAULT_SHARE = 0.8  # of the ideal ESN's figure: the criterion of a design that has no spec
LEAST_LEARNT = 0.95  # of a dead chip's NRMSE: an ideal ESN that does no better gives nothing to judge by


def judge(spec: Spec, figures: Score | Figures | None) -> list[Requirement]:
    """`None` is a case that did not finish. Without a criterion there is nothing to meet."""
    if not spec.metrics:
        return []
    if figures is None:
        return [Requirement(key=FINISHED, limit=1, value=0, margin=-1)]
    requirements = [
        Requirement(
            key=str(metric.spec_key),
            limit=limit,
            value=value,
            margin=metric.sign * (value - limit),
            lower_bound=metric.is_bound(figures),
        )
        for metric in spec.metrics
        if (limit := spec.limit(metric)) is not None and (value := metric.of(figures)) is not None
    ]
    if isinstance(figures, Figures) and (failed := len(figures.failures)):
        requirements.append(
            Requirement(key=FINISHED, limit=figures.cases, value=figures.cases - failed, margin=-failed)
        )
    if any(each.lower_bound and not each.met for each in requirements):
        raise TooShortError(
            f"Forecasts of {figures.forecast_steps:,} steps are too short to tell whether spec.min_valid_steps ="
            f" {spec.min_valid_steps:g} is met: most were still valid at their end. Raise signal.forecast_steps."
        )
    return requirements


def passes(spec: Spec, figures: Score | Figures | None) -> bool:
    return all(requirement.met for requirement in judge(spec, figures))


def default_criterion(ideal: Score, dead: Score, task: Task) -> Spec:
    """One that the ideal ESN meets and a dead chip misses: valid steps where they can tell, and else the NRMSE."""
    steps = float(np.floor(DEFAULT_SHARE * ideal.median_valid_steps))
    if VALID_STEPS in task.metrics and steps >= FEW_STEPS and steps > dead.median_valid_steps:
        return Spec(min_valid_steps=steps)
    if ideal.one_step_nrmse > LEAST_LEARNT * dead.one_step_nrmse:
        raise InputError(
            f"Even the ideal ESN, with an NRMSE of {ideal.one_step_nrmse:.3g}, does hardly better than a dead chip's"
            f" {dead.one_step_nrmse:.3g}, so no criterion can tell chips apart. Tune the network first."
        )
    halfway = (ideal.one_step_nrmse + dead.one_step_nrmse) / 2
    return Spec(max_nrmse=float(f"{min(ideal.one_step_nrmse / DEFAULT_SHARE, halfway):.3g}"))
