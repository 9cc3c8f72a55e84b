"""How good forecasts are. Errors are in standard deviations of the training signal."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from spicesn.base.types import Floats, Ints
from spicesn.tasks.rounds import Forecasts
from spicesn.tasks.task import Task

VALID_ERROR = 0.1
FEW_STEPS = 3  # below this, valid steps tell forecasts apart no better than chance


def valid_steps(outputs: Floats, truth: Floats, limit: float = VALID_ERROR) -> Ints:
    """For each forecast, the steps before any channel's error first exceeds `limit`."""
    close = (abs(outputs - truth) <= limit).all(axis=2)
    return np.cumprod(close, axis=1).sum(axis=1)


def nrmse_by_step(outputs: Floats, truth: Floats) -> Floats:
    """The root mean square error at each step ahead, over forecasts and channels."""
    return np.sqrt(np.mean((outputs - truth) ** 2, axis=(0, 2)))


def memory_capacity(outputs: Floats, truth: Floats) -> float:
    """The sum over delays of the squared correlation between a past input and its recall (Jaeger, 2001)."""
    recalled, past = (values.reshape(-1, values.shape[2]) - values.mean(axis=(0, 1)) for values in (outputs, truth))
    variances = (recalled**2).sum(axis=0) * (past**2).sum(axis=0)
    return float(np.sum((recalled * past).sum(axis=0) ** 2 / np.maximum(variances, 1e-300)))


def merit(forecasts: Forecasts, task: Task) -> float:
    """What a search maximises. It is smoother than the median, and still ranks forecasts that all last or all fail."""
    precision = -np.log(np.mean(forecasts.one_step_errors**2) + 1e-30) / 2
    if task.recalls:
        return memory_capacity(forecasts.outputs, task.truth)
    if not task.free_running:
        return float(precision)
    return float(np.mean(np.log(5 + valid_steps(forecasts.outputs, task.truth))) + precision / 4)


def median_is_bound(valid_at_end: int, forecasts: int) -> bool:
    """Whether so many forecasts outlasted their length that the median of their valid steps is only a lower bound."""
    return 2 * valid_at_end >= forecasts


def median_text(steps: float, cut_short: bool) -> str:
    return f"{'at least ' * cut_short}{steps:g}"


class Score(BaseModel, frozen=True):
    """One round of forecasts, in figures."""

    valid_steps: list[int]
    median_valid_steps: float
    median_lyapunov_times: float | None
    valid_at_end: int  # forecasts that never failed: their valid steps are a lower bound
    one_step_nrmse: float
    memory_capacity: float | None = None
    ridge: float | None = None  # that W_out was trained with
    nrmse_by_start: list[float] = []  # one step ahead
    forecast_steps: int = 0  # 0 in a run of release 0.1.0

    @property
    def forecasts(self) -> int:
        return len(self.valid_steps)

    @property
    def cut_short(self) -> bool:
        return median_is_bound(self.valid_at_end, self.forecasts)

    @property
    def steps_text(self) -> str:
        return median_text(self.median_valid_steps, self.cut_short)

    @classmethod
    def of(cls, forecasts: Forecasts, task: Task, ridge: float | None = None) -> Self:
        steps = valid_steps(forecasts.outputs, task.truth)
        median = float(np.median(steps))
        return cls(
            valid_steps=steps.tolist(),
            median_valid_steps=median,
            median_lyapunov_times=median / task.lyapunov_steps if task.lyapunov_steps else None,
            valid_at_end=int(np.sum(steps == task.schedule.forecast_steps)),
            one_step_nrmse=float(np.sqrt(np.mean(forecasts.one_step_errors**2))),
            memory_capacity=memory_capacity(forecasts.outputs, task.truth) if task.recalls else None,
            ridge=ridge,
            nrmse_by_start=np.sqrt(np.mean(forecasts.one_step_errors.reshape(len(steps), -1) ** 2, axis=1)).tolist(),
            forecast_steps=task.schedule.forecast_steps,
        )
