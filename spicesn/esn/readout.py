"""The linear readout y(n) = W_out [x(n), x(n-1), ..., x(n - taps + 1), 1], and its training."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import linalg

from spicesn.base.types import Floats

BLOCK_STEPS = 1024


@dataclass(frozen=True)
class Readout:
    """`weights` is (output, taps * neurons + 1). A history is (taps - 1 + steps, neuron), oldest row first."""

    weights: Floats
    taps: int

    def predict(self, history: Floats) -> Floats:
        """(step, output): an output for each row of the history that has all its taps."""
        outputs = np.empty((len(history) - self.taps + 1, len(self.weights)))
        read_out(self.weights, history, outputs)
        return outputs


@numba.njit(cache=True, fastmath={"reassoc", "contract"})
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


def fit_readout(history: Floats, targets: Floats, taps: int, ridge: float) -> Readout:
    """Minimise the sum of squared errors plus ridge |W_out|^2; the constant is not penalised.

    QR, because the normal equations lose reservoirs with little noise. A block of steps at a time,
    so memory does not grow with the training length and Ctrl-C is heard.
    """
    neurons, outputs = history.shape[1], targets.shape[1]
    features = taps * neurons + 1
    triangle = np.zeros((features + outputs, features + outputs), order="F")
    np.fill_diagonal(triangle[: features - 1, : features - 1], np.sqrt(ridge))
    for first in range(0, len(targets), BLOCK_STEPS):
        wanted = targets[first : first + BLOCK_STEPS]
        block = np.ones((len(wanted), features + outputs), order="F")
        for tap in range(taps):
            block[:, tap * neurons : (tap + 1) * neurons] = history[first + taps - 1 - tap :][: len(wanted)]
        block[:, features:] = wanted
        panel = min(32, len(triangle))
        triangle = linalg.lapack.dtpqrt(0, panel, triangle, block, overwrite_a=True, overwrite_b=True)[0]
    factor, projected = triangle[:features, :features], triangle[:features, features:]
    solution = linalg.solve_triangular(factor, projected) if ridge else linalg.lstsq(factor, projected, cond=1e-14)[0]
    return Readout(np.ascontiguousarray(solution.T), taps)
