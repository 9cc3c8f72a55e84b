"""Training and forecasting, written once for every engine."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.types import Floats
from spicesn.esn.readout import Readout, fit_readout
from spicesn.esn.stepping import Life
from spicesn.signals import Task


@dataclass(frozen=True)
class Forecasts:
    outputs: Floats  # (forecast, step, channel)
    one_step_errors: Floats  # (sample, channel), under held-out true input


def train(life: Life, task: Task, ridge: float) -> tuple[Readout, Floats]:
    """Drive through washout and training. Returns the readout and the states, (step, neuron)."""
    history = life.drive(task.inputs[: task.training_end])
    washout = task.schedule.washout
    readout = fit_readout(history[washout:], task.targets[washout : task.training_end], life.taps, ridge)
    return readout, history[life.taps - 1 :]


def forecast(life: Life, task: Task, readout: Readout) -> Forecasts:
    """One round of forecasts, each after a stretch of true input."""
    resync = task.schedule.resync_steps
    outputs, errors = [], []
    for start in task.starts:
        history = life.drive(task.inputs[start - resync : start])
        # The first half still remembers the previous forecast.
        errors.append((readout.predict(history) - task.targets[start - resync : start])[resync // 2 :])
        outputs.append(life.forecast(readout, task.schedule.forecast_steps))
    return Forecasts(np.stack(outputs), np.concatenate(errors))
