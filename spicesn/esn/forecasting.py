"""Training and forecasting, written once for every engine."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.types import Floats
from spicesn.design import schema
from spicesn.esn.readout import Readout
from spicesn.esn.regression import Regression
from spicesn.esn.stepping import Life
from spicesn.signals import Task


@dataclass(frozen=True)
class Forecasts:
    outputs: Floats  # (forecast, step, channel)
    one_step_errors: Floats  # (sample, channel), under held-out true input


def train(life: Life, task: Task, settings: schema.Readout) -> tuple[Regression, Floats]:
    """Drive through washout and training. Returns the regression and the states as read, (step, neuron)."""
    history, washout = life.drive(task.inputs[: task.training_end]), task.schedule.washout
    return Regression(history[washout:], task.targets[washout : task.training_end], settings), history[life.taps - 1 :]


def forecast(life: Life, task: Task, readout: Readout) -> Forecasts:
    """One round of forecasts, each after a stretch of true input. Where the target is not the input, that goes on."""
    resync, steps = task.schedule.resync_steps, task.schedule.forecast_steps
    readout = life.converters.stored(readout)
    outputs, errors = [], []
    for start in task.starts:
        driven = slice(start - resync, start if task.free_running else start + steps)
        predicted = readout.predict(life.drive(task.inputs[driven]))
        errors.append((predicted - task.targets[driven])[resync // 2 :])  # before that, it recalls the last forecast
        outputs.append(life.forecast(readout, steps) if task.free_running else predicted[resync - 1 : -1])
    return Forecasts(np.stack(outputs), np.concatenate(errors))
