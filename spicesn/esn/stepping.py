"""The one interface behind which every engine stands, and the loops that drive it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spicesn.base.types import Floats
from spicesn.esn.noise import Noise
from spicesn.esn.readout import Readout, read_out

STRETCH_STEPS = 32


class Engine(Protocol):
    def run(self, inputs: Floats, noise: Floats, states: Floats) -> None:
        """Take a step for each row of `inputs` (step, channel) and `noise`, and fill `states` (step, neuron)."""


@dataclass(frozen=True)
class Stretch:
    """A few successive steps. Its arrays are reused: an observer copies what it keeps."""

    first_step: int
    inputs: Floats
    noise: Floats
    states: Floats


Observer = Callable[[Stretch], None]


class Life:
    """One continuous life of a reservoir, from the zero state. Observers are shown every stretch of it."""

    def __init__(self, engine: Engine, noise: Noise, taps: int, *observers: Observer) -> None:
        self.steps = 0
        self.seconds = 0.0  # spent stepping, with noise and readout; observers are not counted
        self.taps = taps
        self._engine, self._noise_source, self._observers = engine, noise, observers
        self._noise = np.empty((STRETCH_STEPS, noise.width))
        self._history = np.zeros((taps + STRETCH_STEPS, noise.width))  # the last states, then the next stretch
        # Compile now, off the clock.
        noise.fill(self._noise[:0])
        read_out(np.zeros((1, noise.width + 1)), self._history, np.empty((0, 1)))

    def drive(self, inputs: Floats) -> Floats:
        """Apply true inputs. Returns the history: the `taps - 1` states before them, then one for each."""
        history = np.empty((self.taps - 1 + len(inputs), self._history.shape[1]))
        history[: self.taps - 1] = self._history[1 : self.taps]
        for first in range(0, len(inputs), STRETCH_STEPS):
            stretch = self._begin(np.array(inputs[first : first + STRETCH_STEPS], dtype=float, order="C"))
            self._engine.run(stretch.inputs, stretch.noise, stretch.states)
            self._end(stretch)
            history[self.taps - 1 + first :][:STRETCH_STEPS] = stretch.states
        return history

    def forecast(self, readout: Readout, steps: int) -> Floats:
        """Run free: each output is the next input. Returns the outputs, (step, channel)."""
        outputs = np.empty((steps, len(readout.weights)))
        weights, run, taps = readout.weights, self._engine.run, self.taps
        # Making a view costs a tenth of a small reservoir's step, so each is made once.
        views = [
            (self._history[k : k + taps], self._noise[k : k + 1], self._history[k + taps : k + taps + 1])
            for k in range(STRETCH_STEPS)
        ]
        for first in range(0, steps, STRETCH_STEPS):
            stretch = self._begin(outputs[first : first + STRETCH_STEPS])
            for latest, (recent, noise, state) in zip(stretch.inputs[:, None], views, strict=False):
                read_out(weights, recent, latest)
                run(latest, noise, state)
            self._end(stretch)
        return outputs

    def _begin(self, inputs: Floats) -> Stretch:
        self._began = time.perf_counter()
        noise = self._noise_source.fill(self._noise[: len(inputs)])
        return Stretch(self.steps, inputs, noise, self._history[self.taps :][: len(inputs)])

    def _end(self, stretch: Stretch) -> None:
        steps = len(stretch.inputs)
        self.seconds += time.perf_counter() - self._began
        self.steps += steps
        for observer in self._observers:
            observer(stretch)
        self._history[: self.taps] = self._history[steps : steps + self.taps]
