"""What makes one die differ from the next."""

from typing import NamedTuple

import numpy as np

from spicesn.base.randomness import stream
from spicesn.base.types import Floats


class Die(NamedTuple):
    seed: int
    number: int

    def stream(self, name: str) -> np.random.Generator:
        return stream(name, self.seed, self.number)


class Mismatch(NamedTuple):
    """Of each block of one kind."""

    gain: Floats  # a factor
    offset: Floats  # volts, at its input


def draw_mismatch(die: Die, kind: str, gain_deviation: float, offset_deviation: float, count: int) -> Mismatch:
    def drawn(name: str, deviation: float) -> Floats:
        return (
            deviation * die.stream(f"{kind} {name}").standard_normal(count)
            if deviation
            else np.broadcast_to(0.0, count)
        )

    gain = np.exp(drawn("gains", gain_deviation)) if gain_deviation else np.broadcast_to(1.0, count)
    return Mismatch(gain, drawn("offsets", offset_deviation))
