"""Forecasts that are long enough to see where they fail, wherever the user has left their length open."""

from collections.abc import Callable
from typing import TypeVar

from spicesn.base.errors import InputError
from spicesn.design import Design, load_design
from spicesn.experiment.estimate import estimate
from spicesn.experiment.results import Figures
from spicesn.tasks.keys import LENGTH_KEYS
from spicesn.tasks.making import make_task, task_type
from spicesn.tasks.scores import Score

LONGEST = 3200  # steps: a periodic signal may be forecast for ever
MOST_AT_END = 0.25  # the share of forecasts that may outlast their length, well short of the median

Result = TypeVar("Result")


class TooShortError(InputError):
    """Too many forecasts were still valid at their end."""


def lengthening(job: Callable[[Design], Result], design: Design) -> Result:
    """Do the job, and again with forecasts twice as long for as long as it finds them too short."""
    while True:
        try:
            return job(design)
        except TooShortError:
            if not (longer := _doubled(design)):
                raise
            design = longer


def require_long_enough(design: Design, figures: Score | Figures, most_at_end: float = MOST_AT_END) -> None:
    """For a job of `lengthening`. Forecasts that cannot be longer stay as they are, and give lower bounds."""
    if figures.valid_at_end > most_at_end * figures.forecasts and _doubled(design):
        raise TooShortError


def with_length(design: Design, steps: int) -> Design:
    return load_design(design, {"signal.forecast_steps": steps, "signal.lengthen": True})


def _doubled(design: Design) -> Design | None:
    """None if the length is the user's, or if a longer one is past a limit or takes a file's samples from training."""
    if not (design.signal.lengthen and task_type(design.signal).free_running):
        return None
    schedule = make_task(design.signal, design.seed).schedule
    longer = with_length(design, 2 * schedule.forecast_steps)
    try:
        estimate(longer, klu=True)
        fitted = make_task(longer.signal, design.seed).schedule
    except InputError:
        return None
    changed = [name for name in LENGTH_KEYS if getattr(fitted, name) != getattr(schedule, name)]
    return longer if changed == ["forecast_steps"] and fitted.forecast_steps <= LONGEST else None
