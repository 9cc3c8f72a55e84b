"""The column amplifiers, and the input and bias resistors that join at them."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.chip.columns import column_of, neuron_of
from spicesn.chip.die import Die, draw_mismatch
from spicesn.chip.layout import Layout
from spicesn.esn.network import Network
from spicesn.periphery.slice import Slice


@dataclass(frozen=True)
class Amplifiers:
    """A transimpedance stage for each column of each tile that anything is joined to, by rising `line`.

    With a total input current I, the input stands at `offset + input_resistance I`, and the output's size
    is `feedback_resistance I` less that voltage, up to the swing.
    """

    line: Ints  # as in `Layout.column_line`
    columns: int
    fixed: Floats  # (channel + 1, amplifier): conductances from the inputs and, last, from the bias
    offset: Floats  # volts
    mismatch: Floats  # a factor on each output
    feedback_resistance: float
    input_resistance: float

    @property
    def column(self) -> Ints:
        return self.line % self.columns

    @property
    def neuron(self) -> Ints:
        return neuron_of(self.column)

    @property
    def tile_row(self) -> Ints:
        return self.line // self.columns

    def index(self, lines: Ints) -> Ints:
        return np.searchsorted(self.line, lines)


def place_amplifiers(layout: Layout, network: Network, feedback_resistance: float, part: Slice, die: Die) -> Amplifiers:
    weights = np.vstack([network.w_in.T, network.bias])
    source, neuron = np.nonzero(weights)
    joined = column_of(neuron, weights[source, neuron] < 0)  # these lines are in tile row 0
    line = np.union1d(layout.column_line, joined)
    fixed = np.zeros((len(weights), len(line)))
    fixed[source, np.searchsorted(line, joined)] = abs(weights[source, neuron]) / feedback_resistance
    unclosed = 1 / (1 + part.amplifier.gain)
    # Drawn for every possible line, so that filling more cells changes no amplifier.
    drawn = draw_mismatch(die, "amplifier", part.keys.amplifier_mismatch, part.keys.amplifier_offset, line[-1] + 1)
    offset, mismatch = (1 - unclosed) * drawn.offset[line], drawn.gain[line]
    ohms = feedback_resistance
    return Amplifiers(line, layout.shape[1], fixed, offset, mismatch, ohms, input_resistance=ohms * unclosed)
