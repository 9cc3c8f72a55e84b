"""Gaussian noise that is a function of the step, so every engine and every replay gets the same samples."""

from functools import cache

import numba
import numpy as np
from scipy.special import ndtri

from spicesn.base.randomness import stream
from spicesn.base.types import Floats, Ints


class Noise:
    """Rows of `width` independent samples, one row a step, from `first_step` on.

    A sample is one of 65,536 equally likely quantiles, which reach 4.3 standard deviations. That is several
    times faster than NumPy's sampler, which would take as long as the rest of a step, and it allows skipping ahead.
    """

    def __init__(self, rng: np.random.Generator, deviation: float, width: int, first_step: int = 0) -> None:
        assert isinstance(rng.bit_generator, np.random.PCG64)
        self.width = width
        self._deviation = deviation
        self._words = -(-width // 4)  # four samples from each 64 bits
        self._bits = rng.bit_generator.advance(first_step * self._words)

    def fill(self, samples: Floats) -> Floats:
        """Write the next rows into `samples`, (step, width)."""
        codes = self._bits.random_raw((len(samples), self._words)).view(np.uint16)
        _look_up(_quantiles(), self._deviation, codes, samples)
        return samples

    def take(self, steps: int) -> Floats:
        return self.fill(np.empty((steps, self.width)))


def state_noise(seed: int, deviation: float, neurons: int) -> Noise:
    """The noise of the network's own equation."""
    return Noise(stream("state noise", seed), deviation, neurons)


@cache
def _quantiles() -> Floats:
    return ndtri((np.arange(65536) + 0.5) / 65536).astype(np.float32)


@numba.njit(cache=True)
def _look_up(quantiles: Floats, deviation: float, codes: Ints, samples: Floats) -> None:
    for step in range(samples.shape[0]):
        for k in range(samples.shape[1]):
            samples[step, k] = deviation * quantiles[codes[step, k]]
