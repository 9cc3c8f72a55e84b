"""The life that a run gives a reservoir, on any engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, Self

from spicesn.base.types import Floats, Progress
from spicesn.chip import Chip, build_chip
from spicesn.chip.parts import parts_of
from spicesn.design import Design
from spicesn.engines.ideal import IdealEngine
from spicesn.engines.native.engine import NativeEngine
from spicesn.engines.native.programming import PulseObserver, write_and_verify
from spicesn.esn.converters import IDEAL, Converters
from spicesn.esn.network import Network, draw_network
from spicesn.esn.noise import Noise, state_noise
from spicesn.esn.readout import Readout
from spicesn.esn.stepping import Engine, Observer, Stepper
from spicesn.tasks.making import make_task
from spicesn.tasks.scores import Score
from spicesn.tasks.task import Forecasts, Task

RIDGES = tuple(10.0**power for power in range(-10, 4))


@dataclass(frozen=True)
class Outcome:
    readout: Readout
    states: Floats  # (step, neuron): as read, over washout and training
    forecasts: Forecasts
    transferred: Forecasts | None  # the last round, with another's readout
    seconds: float


@dataclass(frozen=True)
class Experiment:
    """What a design's seed fixes (signal, network and noise), for the ideal ESN or for a chip."""

    design: Design
    network: Network
    chip: Chip | None = None
    validation: bool = False
    repeat: int = 0  # each repeat gives the same network another trajectory and other noise

    @classmethod
    def ideal(cls, design: Design, validation: bool = False) -> Self:
        return cls(design, draw_network(design.reservoir, design.seed, design.signal.channels), None, validation)

    def build_chip(self, observer: PulseObserver | None = None) -> Chip:
        writer = partial(write_and_verify, observer=observer) if self.design.programming.pulsed else None
        return build_chip(self.design, parts_of(self.design), self.network, writer)

    def on(self, chip: Chip) -> Self:
        return replace(self, chip=chip)

    def without_crossbar(self) -> Self:
        return replace(self, network=replace(self.network, weights=0 * self.network.weights), chip=None)

    @property
    def _signal_seed(self) -> int:
        return self.design.seed + (self.repeat << 53)  # above any seed

    @property
    def windows(self) -> int:
        """The same for experiments that forecast the same stretches of signal."""
        return 0 if self.design.signal.is_file else self._signal_seed

    @cached_property
    def task(self) -> Task:
        return make_task(self.design.signal, self._signal_seed, self.validation)

    @property
    def steps(self) -> int:
        return self.task.schedule.run_steps

    @cached_property
    def ridge(self) -> float:
        """As stated, or the one that forecasts validation data best, in a life of its own on the fast engine."""
        if self.design.readout.ridge != "auto":
            return self.design.readout.ridge
        trial = replace(self, validation=True)
        stepper = trial.begin(trial.fast_engine())
        regression = trial.task.train(stepper, self.design.readout)[0]
        return max(RIDGES, key=lambda ridge: trial.task.merit(trial.task.test(stepper, regression.solve(ridge))))

    @property
    def converters(self) -> Converters:
        bits = self.design.periphery
        return Converters(bits.dac_bits, bits.dac_range, bits.adc_bits, bits.readout_bits) if self.chip else IDEAL

    def noise(self) -> Noise:
        return state_noise(self._signal_seed, self.design.reservoir.noise, self.network.neurons)

    def fast_engine(self) -> Engine:
        return NativeEngine(self.chip, self.chip.power_on) if self.chip else IdealEngine(self.network)

    def begin(self, engine: Engine, observers: Sequence[Observer] = ()) -> Stepper:
        return Stepper(engine, self.noise(), self.design.readout.taps, observers, self.converters)

    def trained_readout(self) -> Readout:
        """That of `perform` on the fast engine, without the forecasts."""
        return self.task.train(self.begin(self.fast_engine()), self.design.readout)[0].solve(self.ridge)

    def perform(
        self,
        engine: Engine | None = None,
        observers: Sequence[Observer] = (),
        transfer: Readout | Literal["own"] | None = None,
    ) -> Outcome:
        """Washout, training and forecasts; then, if there is a `transfer`, a second round with that readout."""
        ridge, stepper = self.ridge, self.begin(engine or self.fast_engine(), observers)
        regression, states = self.task.train(stepper, self.design.readout)
        readout = regression.solve(ridge)
        own = self.task.test(stepper, readout)
        other = readout if transfer == "own" else transfer
        transferred = self.task.test(stepper, other) if other else None
        return Outcome(readout, states, own, transferred, stepper.seconds)

    def score(self, forecasts: Forecasts) -> Score:
        return self.task.score(forecasts, self.ridge)

    def reporter(self, progress: Progress, stage: str) -> Observer:
        steps = self.steps
        return lambda stretch: progress(stage, (stretch.first_step + len(stretch.inputs)) / steps)
