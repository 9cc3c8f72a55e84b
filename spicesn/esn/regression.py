"""Training the readout: ridge regression by QR, because the normal equations lose reservoirs with little noise."""

import numpy as np
from scipy import linalg

from spicesn.base.threads import one_blas_thread
from spicesn.base.types import Floats
from spicesn.esn.keys import ReadoutKeys
from spicesn.esn.readout import Readout

BLOCK_STEPS = 512  # at a time, so that memory does not grow with the training length and Ctrl-C is heard
PANEL = 64


class Regression:
    """A training set, reduced to a triangle from which any ridge is solved quickly.

    `history` is (taps - 1 + step, neuron) and `targets` is (step, output).
    """

    @one_blas_thread()
    def __init__(self, history: Floats, targets: Floats, settings: ReadoutKeys) -> None:
        self._taps, self._mean = settings.taps, history.mean(axis=0)
        self._constant, self._basis = settings.constant, None
        if settings.rank and settings.rank < history.shape[1]:
            covariance = history.T @ history - settings.constant * len(history) * np.outer(self._mean, self._mean)
            self._basis = linalg.eigh(covariance, driver="evd")[1][:, -settings.rank :]
            history = history @ self._basis
        width = history.shape[1]
        self._features = self._taps * width + self._constant
        self._triangle = np.zeros((self._features + targets.shape[1],) * 2, order="F")
        for first in range(0, len(targets), BLOCK_STEPS):
            wanted = targets[first : first + BLOCK_STEPS]
            block = np.ones((len(wanted), len(self._triangle)), order="F")
            for tap in range(self._taps):
                block[:, tap * width : (tap + 1) * width] = history[first + self._taps - 1 - tap :][: len(wanted)]
            block[:, self._features :] = wanted
            self._triangle = _absorb(self._triangle, block, triangular=False)

    @one_blas_thread()
    def solve(self, ridge: float) -> Readout:
        """Minimise the sum of squared errors plus ridge |W_out|^2. The constant is not penalised."""
        features, penalised = self._features, self._features - self._constant
        if ridge:
            penalty = np.sqrt(ridge) * np.eye(penalised, len(self._triangle), order="F")
            triangle = _absorb(self._triangle.copy(order="F"), penalty, triangular=True)
            solution = linalg.solve_triangular(triangle[:features, :features], triangle[:features, features:])
        else:
            factor, projected = self._triangle[:features, :features], self._triangle[:features, features:]
            solution = linalg.lstsq(factor, projected, cond=1e-14)[0]
        outputs = solution.shape[1]
        by_tap = solution[:penalised].T.reshape(outputs, self._taps, -1)
        weights = (by_tap if self._basis is None else by_tap @ self._basis.T).reshape(outputs, -1)
        constant = solution[-1] if self._constant else np.zeros(outputs)
        return Readout(np.ascontiguousarray(np.column_stack([weights, constant])), self._taps, self._mean)


def _absorb(triangle: Floats, rows: Floats, triangular: bool) -> Floats:
    """The triangle of the QR factorisation of `triangle` stacked on `rows`. Both are overwritten."""
    panel = min(PANEL, len(triangle))
    return linalg.lapack.dtpqrt(len(rows) * triangular, panel, triangle, rows, overwrite_a=True, overwrite_b=True)[0]
