"""The one interface behind which every engine stands, and the loops that drive it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spicesn.base.types import Floats
from spicesn.esn.converters import IDEAL, Converters
from spicesn.esn.noise import Noise
from spicesn.esn.readout import Readout, read_out

STRETCH_STEPS = 32


class Engine(Protocol):
    def run(self, inputs: Floats, noise: Floats, states: Floats) -> None:
        """Take a step for each row of `inputs` (step, channel) and `noise`, and fill `states` (step, neuron)."""


@dataclass(frozen=True)
class Stretch:
    """A few successive steps, as the engine saw them. Its arrays are reused: an observer copies what it keeps."""

    first_step: int
    inputs: Floats
    noise: Floats
    states: Floats


Observer = Callable[[Stretch], None]


class Stepper:
    """One continuous life of a reservoir, from the zero state. Observers are shown every stretch of it."""

    def __init__(
        self,
        engine: Engine,
        noise: Noise,
        taps: int,
        observers: Sequence[Observer] = (),
        converters: Converters = IDEAL,
    ) -> None:
        self.steps = 0
        self.seconds = 0.0  # spent stepping, with noise and readout; observers are not counted
        self.taps, self.converters = taps, converters
        self._engine, self._noise_source, self._observers = engine, noise, observers
        self._noise = np.empty((STRETCH_STEPS, noise.width))
        self._seen = np.zeros((taps + STRETCH_STEPS, noise.width))  # by the readout: the last states, then a stretch
        self._analog = np.empty_like(self._noise) if converters.adc_bits else self._seen[taps:]
        # Making a view costs a tenth of a small reservoir's step, so each is made once.
        self._views = [
            (self._seen[k : k + taps], self._noise[k : k + 1], self._analog[k : k + 1], self._seen[k + taps])
            for k in range(STRETCH_STEPS)
        ]
        # Compile now, off the clock.
        noise.fill(self._noise[:0])
        read_out(np.zeros((1, noise.width + 1)), self._seen, np.empty((0, 1)))

    def drive(self, inputs: Floats) -> Floats:
        """Apply true inputs. Returns the history as read: the `taps - 1` states before them, then one for each."""
        taps, applied = self.taps, np.ascontiguousarray(self.converters.dac(inputs), dtype=float)
        history = np.empty((taps - 1 + len(inputs), self._seen.shape[1]))
        history[: taps - 1] = self._seen[1:taps]
        for first in range(0, len(inputs), STRETCH_STEPS):
            stretch = self._begin(applied[first : first + STRETCH_STEPS])
            self._engine.run(stretch.inputs, stretch.noise, stretch.states)
            seen = self._seen[taps:][: len(stretch.inputs)]
            if self.converters.adc_bits:
                seen[:] = self.converters.adc(stretch.states)
            self._end(stretch)
            history[taps - 1 + first :][:STRETCH_STEPS] = seen
        return history

    def forecast(self, readout: Readout, steps: int) -> Floats:
        """Run free: each output is the next input. Returns the outputs, (step, channel)."""
        weights, run, converters = readout.weights, self._engine.run, self.converters
        dac, adc = converters.dac_bits and converters.dac, converters.adc_bits and converters.adc
        outputs = np.empty((steps, len(weights)))
        applied = np.empty_like(outputs) if dac else outputs
        for first in range(0, steps, STRETCH_STEPS):
            stretch = self._begin(applied[first : first + STRETCH_STEPS])
            for step, (recent, noise, state, seen) in enumerate(self._views[: len(stretch.inputs)], first):
                output: Floats = outputs[step : step + 1]
                read_out(weights, recent, output)
                if dac:
                    output = applied[step : step + 1] = dac(output)
                run(output, noise, state)
                if adc:
                    seen[:] = adc(state)
            self._end(stretch)
        return outputs

    def _begin(self, inputs: Floats) -> Stretch:
        self._began = time.perf_counter()
        noise = self._noise_source.fill(self._noise[: len(inputs)])
        return Stretch(self.steps, inputs, noise, self._analog[: len(inputs)])

    def _end(self, stretch: Stretch) -> None:
        steps = len(stretch.inputs)
        self.seconds += time.perf_counter() - self._began
        self.steps += steps
        for observer in self._observers:
            observer(stretch)
        self._seen[: self.taps] = self._seen[steps : steps + self.taps]
