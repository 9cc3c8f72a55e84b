"""How good forecasts are. Errors are in standard deviations of the training signal."""

import numpy as np
from pydantic import BaseModel

from spicesn.base.types import Floats, Ints

VALID_ERROR = 0.1


def valid_steps(outputs: Floats, truth: Floats, limit: float = VALID_ERROR) -> Ints:
    """For each forecast, the steps before any channel's error first exceeds `limit`."""
    close = (abs(outputs - truth) <= limit).all(axis=2)
    return np.cumprod(close, axis=1).sum(axis=1)


def nrmse_by_step(outputs: Floats, truth: Floats) -> Floats:
    """The root mean square error at each step ahead, over forecasts and channels."""
    return np.sqrt(np.mean((outputs - truth) ** 2, axis=(0, 2)))


def median_is_bound(valid_at_end: int, forecasts: int) -> bool:
    """Whether so many forecasts outlasted their length that the median of their valid steps is only a lower bound."""
    return 2 * valid_at_end >= forecasts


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
