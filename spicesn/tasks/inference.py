"""Inferring a target from true input, which never stops."""

from typing import ClassVar

from spicesn.base.types import Floats, Tone
from spicesn.esn.readout import Readout
from spicesn.esn.stepping import Stepper
from spicesn.tasks.keys import Signal
from spicesn.tasks.metrics import NRMSE, Metric
from spicesn.tasks.scores import Score
from spicesn.tasks.task import Contest, Forecasts, Task


class Inference(Task):
    name = "inference"
    metrics: ClassVar[tuple[Metric, ...]] = (NRMSE,)

    def _stretch(self, stepper: Stepper, readout: Readout, start: int) -> tuple[Floats, Floats]:
        resync = self.schedule.resync_steps
        driven = slice(start - resync, start + self.schedule.forecast_steps)
        predicted = readout.predict(stepper.drive(self.inputs[driven]))
        return predicted[resync - 1 : -1], predicted - self.targets[driven]

    def merit(self, forecasts: Forecasts) -> float:
        return forecasts.precision

    @classmethod
    def verdict(cls, contest: Contest) -> tuple[str, Tone]:
        signal, circuit, ideal, _, meets_spec = contest
        metric = cls.headline_metric([circuit, ideal])
        where = f" on {signal}" * (metric is NRMSE)
        figures = f"{metric.text(circuit)}{where}, against {metric.number(ideal)} for the ideal ESN"
        if not meets_spec:
            return f"The circuit misses its spec, with {figures}.", "bad"
        return f"The circuit has {figures}.", "good" if metric.as_good(circuit, ideal) else "warn"

    @classmethod
    def cells(cls, score: Score) -> dict[str, str]:
        return {metric.title: metric.number(score) for metric in cls.metrics}

    @classmethod
    def explanation(cls, signal: Signal, taps: int) -> str:
        return (
            "The target is inferred from held-out true input, and is in standard deviations (σ) of its training part."
        )
