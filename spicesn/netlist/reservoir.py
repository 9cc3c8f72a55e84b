"""The whole reservoir, with its recurrence, waiting for sources."""

from spicesn.chip import Chip, ChipState
from spicesn.netlist import names
from spicesn.netlist.expressions import number
from spicesn.netlist.memristor import memristor_subcircuit
from spicesn.netlist.periphery import array_periphery, neuron_subcircuit
from spicesn.netlist.tiles import amplifier_line, tile_lines


def stimulus_nodes(chip: Chip, noisy: bool) -> list[str]:
    """The nodes whose voltage changes once a period: the inputs, then each neuron's noise."""
    neurons, channels = chip.network.w_in.shape
    return [f"in{k}" for k in range(channels)] + [f"noise{k}" for k in range(neurons if noisy else 0)]


def reservoir_lines(chip: Chip, start: ChipState, noisy: bool) -> list[str]:
    """Everything but the sources of the clocks `sample` and `hold` and of the `stimulus_nodes`."""
    lines = [
        f"* spicesn reservoir: {chip.network.neurons} neurons, {len(chip.layout)} memristors",
        "*",
        "* x<j> -> row driver -> memristors -> + and - columns of neuron i -> sum<i> -> tanh, leak -> x<i>",
        f"* Each period of {chip.period:g} s samples the next state in its first half and holds it in its second.",
        "",
        *memristor_subcircuit(chip.device),
        "",
        *array_periphery(chip),
        "",
        *neuron_subcircuit(chip),
    ]
    for cells in chip.layout.tiles():
        lines += tile_lines(chip, cells, start.devices[cells])
    lines += ["", "* ---- Input and bias resistors, at the amplifiers of tile row 0 ----", *_fixed_resistors(chip)]
    lines += ["", "* ---- Neurons ----"]
    for k, held in enumerate(start.held * chip.read_voltage):
        initial = f" v0={number(held)}" if held else ""
        lines.append(f"Xneuron{k} sum{k} {f'noise{k}' if noisy else 0} x{k} sample hold neuron{initial}")
    return lines


def _fixed_resistors(chip: Chip) -> list[str]:
    network, layout = chip.network, chip.layout
    lines = [f"Vbias bias 0 {number(chip.read_voltage)}"]
    amplified = set(layout.column[layout.tile_row == 0].tolist())
    for neuron in range(network.neurons):
        weights = {f"in{k}": weight for k, weight in enumerate(network.w_in[neuron])} | {"bias": network.bias[neuron]}
        for node, weight in weights.items():
            if weight:
                column = 2 * neuron + int(weight < 0)
                ohms = number(chip.feedback_resistance / abs(weight))
                lines.append(f"R{node}_{neuron} {node} {names.column_node(column, 0)} {ohms}")
                if column not in amplified:
                    amplified.add(column)
                    lines.append(amplifier_line(column, 0))
    return lines
