"""The stable names of a deck's nodes and instances. They are documented: designers probe them."""

import numpy as np

from spicesn.base.types import Ints
from spicesn.chip import Chip, Layout
from spicesn.chip.columns import neuron_of, sign_of


def column(index: int) -> str:
    """'3p' for the + column of neuron 3, '3n' for its - column."""
    return f"{neuron_of(index)}{'p' if sign_of(index) > 0 else 'n'}"


def row_nodes(layout: Layout, lines: Ints) -> list[str]:
    """'row7_t0' for the driver's end of row 7 in tile column 0."""
    return [f"row{line % layout.shape[0]}_t{line // layout.shape[0]}" for line in lines.tolist()]


def column_nodes(layout: Layout, lines: Ints) -> list[str]:
    """'col3p_t0' for the amplifier's end of the + column of neuron 3 in tile row 0."""
    return [f"col{column(line % layout.shape[1])}_t{line // layout.shape[1]}" for line in lines.tolist()]


def devices(layout: Layout) -> list[str]:
    """'m3p_7' for the memristor from row 7 to the + column of neuron 3."""
    return [f"m{column(index)}_{row}" for row, index in zip(layout.row.tolist(), layout.column.tolist(), strict=True)]


def summed(chip: Chip, neuron: int) -> str:
    """The node at this neuron's activation."""
    return f"xneuron{neuron}.lagged" if chip.slice.lags else f"sum{neuron}"


def read_noise_nodes(chip: Chip, layout: Layout) -> list[str]:
    return [f"noise_{name}" for name in devices(layout)] if chip.read_noise else []


def input_nodes(chip: Chip) -> list[str]:
    return [f"in{channel}" for channel in range(chip.network.w_in.shape[1])]


def column_currents(layout: Layout, lines: Ints) -> list[str]:
    return [f"v.x{node}.vsense#branch" for node in column_nodes(layout, lines)]


def supplies(chip: Chip) -> list[tuple[str, str]]:
    """The voltage and the branch current of each source that feeds the array: row drivers, inputs and bias."""
    lines = np.unique(chip.layout.row_line)
    drivers = zip(lines % chip.layout.shape[0], row_nodes(chip.layout, lines), strict=True)
    return [
        *((f"x{row}", f"e.x{node}.ebuffer#branch") for row, node in drivers),
        *((node, f"v{node}#branch") for node in [*input_nodes(chip), "bias"]),
    ]
