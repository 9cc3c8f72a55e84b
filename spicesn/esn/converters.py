"""The finite resolution between the analog reservoir and its digital readout. Neither is in the recurrence."""

from dataclasses import dataclass, replace

import numpy as np

from spicesn.base.types import Floats
from spicesn.esn.readout import Readout


def quantise(values: Floats, bits: int, full_scale: float) -> Floats:
    """The middle of the nearest of 2^bits equal bins over +- full_scale."""
    half = 2 ** (bits - 1)
    return (np.minimum(np.maximum(np.floor(values * (half / full_scale)), -half), half - 1) + 0.5) * (full_scale / half)


@dataclass(frozen=True)
class Converters:
    dac_bits: int | None = None
    dac_range: float = 1.0
    adc_bits: int | None = None
    readout_bits: int | None = None

    def dac(self, inputs: Floats) -> Floats:
        return quantise(inputs, self.dac_bits, self.dac_range) if self.dac_bits else inputs

    def adc(self, states: Floats) -> Floats:
        return quantise(states, self.adc_bits, 1.0) if self.adc_bits else states

    def stored(self, readout: Readout) -> Readout:
        """W_out as signed integers times one scale. The constant, an accumulator's start, takes up the mean error."""
        weights = readout.weights[:, :-1]
        if not (self.readout_bits and weights.any()):
            return readout
        step = abs(weights).max() / (2 ** (self.readout_bits - 1) - 1)
        rounded = step * np.round(weights / step)
        constant = readout.weights[:, -1] + (weights - rounded) @ np.tile(readout.mean_state, readout.taps)
        return replace(readout, weights=np.column_stack([rounded, constant]))


IDEAL = Converters()
