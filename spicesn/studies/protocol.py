"""The life that a run gives a reservoir, on any engine."""

from dataclasses import dataclass
from typing import Self

from spicesn.base.types import Floats, Progress
from spicesn.design import Design
from spicesn.esn.forecasting import Forecasts, forecast, train
from spicesn.esn.network import Network, draw_network
from spicesn.esn.noise import Noise, state_noise
from spicesn.esn.readout import Readout
from spicesn.esn.stepping import Engine, Life, Observer
from spicesn.signals import Task, make_task
from spicesn.signals.task import held_out_steps


@dataclass(frozen=True)
class Outcome:
    readout: Readout
    states: Floats  # (step, neuron), over washout and training
    forecasts: Forecasts
    transferred: Forecasts  # the last round, with the ideal ESN's readout
    seconds: float


@dataclass(frozen=True)
class Experiment:
    """What a design's seed fixes: the signal, the network and the noise."""

    design: Design
    task: Task
    network: Network

    @classmethod
    def of(cls, design: Design) -> Self:
        task = make_task(design.signal, design.seed)
        return cls(design, task, draw_network(design.reservoir, design.seed, task.inputs.shape[1]))

    @property
    def steps(self) -> int:
        return self.task.training_end + 2 * held_out_steps(self.task.schedule)

    @property
    def noisy(self) -> bool:
        return self.design.reservoir.noise > 0

    def noise(self) -> Noise:
        return state_noise(self.design.seed, self.design.reservoir.noise, self.network.neurons)

    def begin(self, engine: Engine, *observers: Observer) -> Life:
        return Life(engine, self.noise(), self.design.readout.taps, *observers)

    def perform(self, engine: Engine, ideal_readout: Readout | None, *observers: Observer) -> Outcome:
        """Washout, training, forecasts, and forecasts with the ideal ESN's readout (its own, if that is None)."""
        life = self.begin(engine, *observers)
        readout, states = train(life, self.task, self.design.readout.ridge)
        own = forecast(life, self.task, readout)
        transferred = forecast(life, self.task, ideal_readout or readout)
        return Outcome(readout, states, own, transferred, life.seconds)

    def reporter(self, progress: Progress, stage: str) -> Observer:
        steps = self.steps
        return lambda stretch: progress(stage, (stretch.first_step + len(stretch.inputs)) / steps)
