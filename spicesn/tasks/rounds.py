"""Training and forecasting, written once for every engine."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.types import Floats
from spicesn.esn.keys import ReadoutKeys
from spicesn.esn.readout import Readout
from spicesn.esn.regression import Regression
from spicesn.esn.stepping import Stepper
from spicesn.tasks.task import Task


@dataclass(frozen=True)
class Forecasts:
    outputs: Floats  # (forecast, step, channel)
    one_step_errors: Floats  # (sample, channel), under held-out true input


def train(stepper: Stepper, task: Task, settings: ReadoutKeys) -> tuple[Regression, Floats]:
    """Drive through washout and training. Returns the regression and the states as read, (step, neuron)."""
    history, washout = stepper.drive(task.inputs[: task.training_end]), task.schedule.washout
    return Regression(history[washout:], task.targets[washout : task.training_end], settings), history[
        stepper.taps - 1 :
    ]


def forecast(stepper: Stepper, task: Task, readout: Readout) -> Forecasts:
    """One round of forecasts, each after a stretch of true input. Where the target is not the input, that goes on."""
    resync, steps = task.schedule.resync_steps, task.schedule.forecast_steps
    readout = stepper.converters.stored(readout)
    outputs, errors = [], []
    for start in task.starts:
        driven = slice(start - resync, start if task.free_running else start + steps)
        predicted = readout.predict(stepper.drive(task.inputs[driven]))
        errors.append((predicted - task.targets[driven])[resync // 2 :])  # before that, it recalls the last forecast
        outputs.append(stepper.forecast(readout, steps) if task.free_running else predicted[resync - 1 : -1])
    return Forecasts(np.stack(outputs), np.concatenate(errors))
