"""Recalling past samples of a random input."""

from collections.abc import Sequence

import numpy as np

from spicesn.base.types import Floats
from spicesn.tasks.inference import Inference
from spicesn.tasks.keys import Signal
from spicesn.tasks.metrics import MEMORY_CAPACITY, NRMSE, Metric, Scored
from spicesn.tasks.scores import Score
from spicesn.tasks.task import Forecasts


def memory_capacity(outputs: Floats, truth: Floats) -> float:
    """The sum over delays of the squared correlation between a past input and its recall (Jaeger, 2001)."""
    recalled, past = (values.reshape(-1, values.shape[2]) - values.mean(axis=(0, 1)) for values in (outputs, truth))
    variances = (recalled**2).sum(axis=0) * (past**2).sum(axis=0)
    return float(np.sum((recalled * past).sum(axis=0) ** 2 / np.maximum(variances, 1e-300)))


class Memory(Inference):
    name = "memory"
    metrics = (NRMSE, MEMORY_CAPACITY)

    def score(self, forecasts: Forecasts, ridge: float | None = None) -> Score:
        return super().score(forecasts, ridge).model_copy(update={"memory_capacity": self.merit(forecasts)})

    def merit(self, forecasts: Forecasts) -> float:
        return memory_capacity(forecasts.outputs, self.truth)

    @classmethod
    def headline_metric(cls, cases: Sequence[Scored]) -> Metric:
        return MEMORY_CAPACITY

    @classmethod
    def explanation(cls, signal: Signal, taps: int) -> str:
        return (
            f"{super().explanation(signal, taps)} Memory capacity sums the squared correlations of {signal.delays}"
            f" delays; the readout's {taps} taps supply {taps - 1} of it, and the linear baseline is nothing but taps."
        )
