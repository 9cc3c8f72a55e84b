"""What every task owns: its protocol, its metrics, what a spec may ask of it, and its verdict."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats, Tone
from spicesn.esn.keys import ReadoutKeys
from spicesn.esn.readout import Readout
from spicesn.esn.regression import Regression
from spicesn.esn.stepping import Stepper
from spicesn.tasks.keys import Signal, Spec
from spicesn.tasks.metrics import METRICS, NRMSE, Metric, Scored
from spicesn.tasks.scores import Score, valid_steps


@dataclass(frozen=True)
class Forecasts:
    """What a readout gave in the held-out stretches."""

    outputs: Floats  # (forecast, step, channel)
    one_step_errors: Floats  # (sample, channel), under held-out true input

    @property
    def precision(self) -> float:
        """-ln(NRMSE)"""
        return float(-np.log(np.mean(self.one_step_errors**2) + 1e-30) / 2)


class Contest(NamedTuple):
    """What the verdict of a run rests on."""

    signal: str
    circuit: Score
    ideal: Score
    linear: Score
    meets_spec: bool


@dataclass(frozen=True)
class Task(ABC):
    """After `inputs[n]` the readout should give `targets[n]`. Both are (step, channel), and standardised."""

    name: ClassVar[str]
    metrics: ClassVar[tuple[Metric, ...]]
    baselines: ClassVar[tuple[str, ...]] = ("linear",)
    free_running: ClassVar[bool] = False  # whether each output is the next input, so that a longer test can fail

    title: str
    inputs: Floats
    targets: Floats
    schedule: Signal
    starts: tuple[int, ...]  # for each forecast, the step at which the true input ends
    dt: float | None
    lyapunov_steps: float | None  # steps in one Lyapunov time, where that is known
    notes: tuple[str, ...]

    @property
    def training_end(self) -> int:
        return self.schedule.training_end

    @cached_property
    def truth(self) -> Floats:
        """(forecast, step, channel): what the forecasts should be."""
        return np.stack([self.targets[start - 1 :][: self.schedule.forecast_steps] for start in self.starts])

    def train(self, stepper: Stepper, settings: ReadoutKeys) -> tuple[Regression, Floats]:
        """Drive through washout and training. Returns the regression and the states as read, (step, neuron)."""
        history = stepper.drive(self.inputs[: self.training_end])
        washout = self.schedule.washout
        regression = Regression(history[washout:], self.targets[washout : self.training_end], settings)
        return regression, history[stepper.taps - 1 :]

    def test(self, stepper: Stepper, readout: Readout) -> Forecasts:
        """One round of the held-out stretches."""
        readout = stepper.converters.stored(readout)
        outputs, errors = zip(*(self._stretch(stepper, readout, start) for start in self.starts), strict=True)
        settled = self.schedule.resync_steps // 2  # before that, the reservoir recalls the stretch before
        return Forecasts(np.stack(outputs), np.concatenate([each[settled:] for each in errors]))

    @abstractmethod
    def _stretch(self, stepper: Stepper, readout: Readout, start: int) -> tuple[Floats, Floats]:
        """The outputs from `start` on, and the errors at every step of true input."""

    def score(self, forecasts: Forecasts, ridge: float | None = None) -> Score:
        steps = valid_steps(forecasts.outputs, self.truth)
        median = float(np.median(steps))
        squares = forecasts.one_step_errors.reshape(len(steps), -1) ** 2
        return Score(
            valid_steps=steps.tolist(),
            median_valid_steps=median,
            median_lyapunov_times=median / self.lyapunov_steps if self.lyapunov_steps else None,
            valid_at_end=int(np.sum(steps == self.schedule.forecast_steps)),
            one_step_nrmse=float(np.sqrt(np.mean(squares))),
            ridge=ridge,
            nrmse_by_start=np.sqrt(np.mean(squares, axis=1)).tolist(),
            forecast_steps=self.schedule.forecast_steps,
        )

    @abstractmethod
    def merit(self, forecasts: Forecasts) -> float:
        """What a search maximises."""

    @classmethod
    def ranking_metric(cls, cases: Sequence[Scored]) -> Metric:
        """One that tells these cases apart, and that has an interval over dies."""
        return NRMSE

    @classmethod
    def headline_metric(cls, cases: Sequence[Scored]) -> Metric:
        return cls.ranking_metric(cases)

    @classmethod
    def require_judgeable(cls, spec: Spec) -> None:
        """Refuse a spec that this task cannot have."""
        for metric in METRICS.values():
            if metric not in cls.metrics and spec.limit(metric) is not None:
                own = " or ".join(f"spec.{each.spec_key}" for each in cls.metrics if each.spec_key)
                raise InputError(
                    f"spec.{metric.spec_key} cannot judge this {cls.name} task, which has no {metric.title}."
                    f" Remove that key, and set {own}."
                )

    @classmethod
    @abstractmethod
    def verdict(cls, contest: Contest) -> tuple[str, Tone]: ...

    @classmethod
    @abstractmethod
    def cells(cls, score: Score) -> dict[str, str]:
        """A row of the run's table, by the titles of its columns."""

    @classmethod
    @abstractmethod
    def explanation(cls, signal: Signal, taps: int) -> str:
        """For the report: what is measured."""
