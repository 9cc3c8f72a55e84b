"""The column amplifiers, and the input and bias resistors that join at them."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.chip.layout import Layout
from spicesn.design.hardware import Periphery
from spicesn.esn.network import Network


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
    feedback_resistance: float
    input_resistance: float

    @property
    def column(self) -> Ints:
        return self.line % self.columns

    @property
    def tile_row(self) -> Ints:
        return self.line // self.columns

    def index(self, lines: Ints) -> Ints:
        return np.searchsorted(self.line, lines)


def place_amplifiers(
    layout: Layout, network: Network, feedback_resistance: float, periphery: Periphery, rng: np.random.Generator
) -> Amplifiers:
    weights = np.vstack([network.w_in.T, network.bias])
    source, neuron = np.nonzero(weights)
    joined = 2 * neuron + (weights[source, neuron] < 0)  # these lines are in tile row 0
    line = np.union1d(layout.column_line, joined)
    fixed = np.zeros((len(weights), len(line)))
    fixed[source, np.searchsorted(line, joined)] = abs(weights[source, neuron]) / feedback_resistance
    unclosed = 1 / (1 + (periphery.amplifier_gain or np.inf))
    offset = np.zeros(len(line))
    if periphery.amplifier_offset:  # drawn for every possible line, so that filling more cells changes no offset
        offset = periphery.amplifier_offset * (1 - unclosed) * rng.standard_normal(line[-1] + 1)[line]
    return Amplifiers(line, layout.shape[1], fixed, offset, feedback_resistance, feedback_resistance * unclosed)
