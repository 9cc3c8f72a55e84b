"""A standardised signal with its schedule: washout, training, and held-out forecasts."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.randomness import stream
from spicesn.base.types import Floats
from spicesn.design.messages import suggestion
from spicesn.design.schema import Signal
from spicesn.signals.flows import FLOWS


@dataclass(frozen=True)
class Task:
    """After `inputs[n]` the readout should give `targets[n]`. Both are (step, channel)."""

    title: str
    inputs: Floats
    targets: Floats
    schedule: Signal
    lyapunov_steps: float | None  # steps in one Lyapunov time, where that is known

    @property
    def training_end(self) -> int:
        return self.schedule.washout + self.schedule.train_steps

    @property
    def starts(self) -> range:
        """For each forecast, the step at which the true input ends."""
        stride = self.schedule.resync_steps + self.schedule.forecast_steps
        first = self.training_end + self.schedule.resync_steps
        return range(first, first + self.schedule.forecasts * stride, stride)

    @property
    def truth(self) -> Floats:
        """(forecast, step, channel): what the forecasts should be."""
        return np.stack([self.targets[start - 1 :][: self.schedule.forecast_steps] for start in self.starts])


def held_out_steps(schedule: Signal) -> int:
    """The steps in one round of forecasts."""
    return schedule.forecasts * (schedule.resync_steps + schedule.forecast_steps)


def make_task(signal: Signal, seed: int) -> Task:
    name = signal.source.strip().lower().replace("ö", "o").replace("roessler", "rossler")
    if name not in FLOWS:
        raise InputError(
            f"signal.source = {signal.source!r} is not a known system.{suggestion(name, FLOWS)}"
            f" The systems are {', '.join(FLOWS)}."
        )
    flow, training_end = FLOWS[name], signal.washout + signal.train_steps
    dt = signal.dt or flow.dt
    series = flow.sample(training_end + held_out_steps(signal) + 1, dt, stream("signal", seed))[:, :1]
    series = (series - series[:training_end].mean(axis=0)) / series[:training_end].std(axis=0)
    return Task(flow.title, series[:-1], series[1:], signal.model_copy(update={"dt": dt}), 1 / (flow.lyapunov * dt))
