"""Forecasts that need no reservoir, to show what one adds."""

import numpy as np

from spicesn.base.types import Floats
from spicesn.esn.keys import ReadoutKeys
from spicesn.esn.noise import state_noise
from spicesn.esn.readout import Readout
from spicesn.esn.stepping import Stepper
from spicesn.tasks.task import Forecasts, Task

LINEAR_ORDER = 32


class _Wire:
    """An engine whose state is its input, so that a readout with taps is an autoregression."""

    def run(self, inputs: Floats, noise: Floats, states: Floats) -> None:
        # An unstable autoregression is long past valid by this bound, and would overflow without it.
        np.clip(inputs, -1e9, 1e9, out=states)


def dead(task: Task) -> Forecasts:
    """What a chip that does nothing gives: the mean of the training signal."""
    channels, outputs = task.inputs.shape[1], task.targets.shape[1]
    return task.test(_unconnected(task, taps=1), Readout(np.zeros((outputs, channels + 1)), 1, np.zeros(channels)))


def persistence(task: Task) -> Forecasts:
    """Every later value is the last one seen."""
    channels = task.inputs.shape[1]
    return task.test(_unconnected(task, taps=1), Readout(np.eye(channels, channels + 1), 1, np.zeros(channels)))


def linear(task: Task) -> Forecasts:
    """A linear autoregression, trained and run as the reservoir is, without noise."""
    order = min(LINEAR_ORDER, task.schedule.washout + 1, task.schedule.resync_steps // 2 + 1)
    stepper = _unconnected(task, order)
    return task.test(stepper, task.train(stepper, ReadoutKeys(taps=order))[0].solve(1e-8))


BY_NAME = {"linear": linear, "persistence": persistence}


def _unconnected(task: Task, taps: int) -> Stepper:
    return Stepper(_Wire(), state_noise(0, 0.0, task.inputs.shape[1]), taps)
