"""An estimate of the periphery's energy, from the design's stated figures."""

import numpy as np

from spicesn.chip.chip import Chip
from spicesn.design.hardware import Energy

UNSTATED_BITS = 12  # for a converter that the design leaves ideal


def periphery_joules(chip: Chip, figures: Energy, readout_size: int) -> dict[str, float]:
    """For one step, by kind of block."""
    periphery = chip.slice.keys
    neurons, channels = chip.network.w_in.shape
    adc_bits, dac_bits = periphery.adc_bits or UNSTATED_BITS, periphery.dac_bits or UNSTATED_BITS
    levels = neurons * 2**adc_bits + channels * 2**dac_bits
    return {
        "row drivers": figures.driver * len(np.unique(chip.layout.row_line)),
        "column amplifiers": figures.amplifier * chip.period * len(chip.amplifiers.line),
        "neurons": figures.neuron * neurons,
        "converters": figures.conversion * levels,
        "W_out": figures.multiply * readout_size,
    }
