"""The linear readout y(n) = W_out [x(n), x(n-1), ..., x(n - taps + 1), 1]."""

from dataclasses import dataclass

import numba
import numpy as np

from spicesn.base.types import Floats


@dataclass(frozen=True)
class Readout:
    """`weights` is (output, taps * neurons + 1). A history is (taps - 1 + steps, neuron), oldest row first."""

    weights: Floats
    taps: int
    mean_state: Floats  # in training

    def predict(self, history: Floats) -> Floats:
        """(step, output): an output for each row of the history that has all its taps."""
        outputs = np.empty((len(history) - self.taps + 1, len(self.weights)))
        read_out(self.weights, history, outputs)
        return outputs


@numba.njit(cache=True, _nrt=False, fastmath={"reassoc", "contract"})
def read_out(weights: Floats, history: Floats, outputs: Floats) -> None:
    neurons = history.shape[1]
    taps = (weights.shape[1] - 1) // neurons
    for step in range(outputs.shape[0]):
        for output in range(outputs.shape[1]):
            total = weights[output, -1]
            for tap in range(taps):
                tap_weights, state = weights[output, tap * neurons :], history[step + taps - 1 - tap]
                for k in range(neurons):
                    total += tap_weights[k] * state[k]
            outputs[step, output] = total
