"""The whole reservoir, with its recurrence."""

import numpy as np

from spicesn.chip import Chip, ChipState
from spicesn.netlist import periphery
from spicesn.netlist.stimulus import Stimulus
from spicesn.netlist.tiles import amplifier_lines, array_subcircuits, tile_lines


def reservoir_lines(chip: Chip, start: ChipState, stimulus: Stimulus) -> list[str]:
    """Everything but the sources of the clocks `sample` and `hold` and of the stimulus."""
    lines = [
        f"* spicesn reservoir: {chip.network.neurons} neurons, {len(chip.layout)} memristors",
        "*",
        "* x<j> -> row driver -> memristors -> + and - columns of neuron i -> sum<i> -> tanh, leak -> x<i>",
        f"* Each period of {chip.period:g} s samples the next state in its first half and holds it in its second.",
        "",
        *array_subcircuits(chip),
        "",
        *periphery.column_amplifier(chip),
        "",
        *periphery.neuron(chip, stimulus),
    ]
    for cells in chip.layout.tiles():
        lines += tile_lines(chip, cells, start.devices[cells])
    lines += amplifier_lines(chip, np.arange(len(chip.amplifiers.line)), summed=True)
    lines += ["", "* ---- Neurons ----"]
    return lines + [periphery.neuron_instance(chip, start, stimulus, k) for k in range(chip.network.neurons)]
