"""Forecasting in closed loop: after a stretch of true input, each output is the next input."""

from collections.abc import Sequence

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats, Tone
from spicesn.base.units import percent
from spicesn.esn.readout import Readout
from spicesn.esn.stepping import Stepper
from spicesn.tasks.keys import Signal, Spec
from spicesn.tasks.metrics import NRMSE, VALID_STEPS, Metric, Scored
from spicesn.tasks.scores import VALID_ERROR, Score, valid_steps
from spicesn.tasks.task import Contest, Forecasts, Task

FEW_STEPS = 3  # below this, valid steps tell forecasts apart no better than chance


class Forecast(Task):
    name = "forecast"
    metrics = (VALID_STEPS, NRMSE)
    baselines = ("linear", "persistence")
    free_running = True

    def _stretch(self, stepper: Stepper, readout: Readout, start: int) -> tuple[Floats, Floats]:
        driven = slice(start - self.schedule.resync_steps, start)
        errors = readout.predict(stepper.drive(self.inputs[driven])) - self.targets[driven]
        return stepper.forecast(readout, self.schedule.forecast_steps), errors

    def merit(self, forecasts: Forecasts) -> float:
        """It is smoother than the median, and still ranks forecasts that all last or all fail."""
        return float(np.mean(np.log(5 + valid_steps(forecasts.outputs, self.truth))) + forecasts.precision / 4)

    @classmethod
    def ranking_metric(cls, cases: Sequence[Scored]) -> Metric:
        """Valid steps cannot tell where every forecast fails at once, or lasts to its end."""
        lasting = any((VALID_STEPS.of(case) or 0) >= FEW_STEPS for case in cases)
        return VALID_STEPS if lasting and not all(case.cut_short for case in cases) else NRMSE

    @classmethod
    def require_judgeable(cls, spec: Spec) -> None:
        super().require_judgeable(spec)
        if spec.min_valid_steps == 0:
            raise InputError("spec.min_valid_steps = 0 would pass a dead chip. Raise it, or judge by spec.max_nrmse.")

    @classmethod
    def verdict(cls, contest: Contest) -> tuple[str, Tone]:
        signal, circuit, ideal, linear, meets_spec = contest
        figures = f"{VALID_STEPS.text(circuit)} against {VALID_STEPS.number(ideal)}"
        if not meets_spec:
            return f"The circuit misses its spec on {signal}, with {figures} for the ideal ESN.", "bad"
        one_step = (
            f"One step ahead, the circuit's NRMSE is {NRMSE.number(circuit)}, against {NRMSE.number(ideal)} for the"
            f" ideal ESN and {NRMSE.number(linear)} for a linear autoregression."
        )
        if circuit.cut_short and ideal.cut_short:
            return (
                f"Circuit and ideal ESN both stay valid on {signal} to the end of most forecasts, so valid steps cannot"
                f" tell them apart: {figures}. {one_step}",
                "good" if NRMSE.as_good(circuit, ideal) else "warn",
            )
        if max(score.median_valid_steps for score in (circuit, ideal, linear)) < FEW_STEPS:
            headline = f"No forecast of {signal} stays valid for {FEW_STEPS} steps in the median. {one_step}"
            return headline, "warn" if circuit.one_step_nrmse < linear.one_step_nrmse else "bad"
        if circuit.median_valid_steps <= linear.median_valid_steps and not circuit.cut_short:
            return (
                f"The circuit forecasts {signal} no better than a linear autoregression"
                f" ({VALID_STEPS.number(linear)} steps): {figures} for the ideal ESN.",
                "bad",
            )
        if VALID_STEPS.as_good(circuit, ideal):
            return f"The circuit forecasts {signal} about as well as the ideal ESN: {figures}.", "good"
        bound = "at most " if ideal.cut_short else "at least " if circuit.cut_short else ""
        share = percent(circuit.median_valid_steps / ideal.median_valid_steps)
        return f"The circuit reaches {bound}{share} of the ideal ESN's forecast of {signal}: {figures}.", "warn"

    @classmethod
    def cells(cls, score: Score) -> dict[str, str]:
        bound, times = "≥ " * score.cut_short, score.median_lyapunov_times
        return {
            "median valid steps": f"{bound}{score.median_valid_steps:g}",
            "Lyapunov times": "–" if times is None else f"{bound}{times:.2f}",
            "range": f"{min(score.valid_steps)}–{max(score.valid_steps)}{'+' * bool(score.valid_at_end)}",
            "valid at end": f"{score.valid_at_end} of {score.forecasts}",
            "one-step NRMSE": f"{score.one_step_nrmse:.2e}",
        }

    @classmethod
    def explanation(cls, signal: Signal, taps: int) -> str:
        return (
            "A forecast runs free: each output is the next input. Its valid steps are those before its error first"
            f" exceeds {VALID_ERROR} standard deviations (σ) of the training signal."
        )
