"""The whole reservoir, with its recurrence, and the voltages that drive it."""

import numpy as np

from spicesn.base.types import Floats
from spicesn.chip import Chip, ChipState
from spicesn.chip.fluctuations import Fluctuations
from spicesn.netlist import names, periphery
from spicesn.netlist.expressions import number
from spicesn.netlist.tiles import amplifier_lines, array_subcircuits, tile_lines


class Stimulus:
    """The nodes that change at the start of each period, and their volts from `first_step` on."""

    def __init__(self, chip: Chip, first_step: int) -> None:
        self._chip, self._fluctuations = chip, Fluctuations(chip, first_step)
        at_tanh, on_state, _ = self._fluctuations.take(0)
        noisy, inside = chip.design.reservoir.noise > 0, chip.network.noise_inside_tanh
        self.at_tanh = bool(at_tanh.shape[1]) or (noisy and inside)
        self.on_state = bool(on_state.shape[1]) or (noisy and not inside)
        self.nodes = [
            *names.input_nodes(chip),
            *(f"tanh_noise{k}" for k in range(chip.network.neurons * self.at_tanh)),
            *(f"noise{k}" for k in range(chip.network.neurons * self.on_state)),
            *names.read_noise_nodes(chip, chip.layout),
        ]

    def volts(self, inputs: Floats, noise: Floats) -> Floats:
        """(step, node) for the next steps, given the network's own inputs and noise."""
        if not self._fluctuations.present:
            return self._chip.read_voltage * np.concatenate(
                [inputs, noise][: 1 + (self.at_tanh or self.on_state)], axis=1
            )
        at_tanh, on_state, read_noise = self._fluctuations.take(len(inputs))
        inside = self._chip.network.noise_inside_tanh
        parts = [inputs]
        for present, own, share in ((self.at_tanh, at_tanh, inside), (self.on_state, on_state, not inside)):
            if present:
                parts.append(share * noise + (own if own.shape[1] else 0.0))
        return np.concatenate([self._chip.read_voltage * np.concatenate(parts, axis=1), read_noise], axis=1)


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
        *periphery.neuron(chip, stimulus.at_tanh, stimulus.on_state),
    ]
    for cells in chip.layout.tiles():
        lines += tile_lines(chip, cells, start.devices[cells])
    lines += amplifier_lines(chip, np.arange(len(chip.amplifiers.line)), summed=True)
    lines += ["", "* ---- Neurons ----"]
    lagging = chip.design.periphery.amplifier_bandwidth
    for k, (held, summed) in enumerate(chip.read_voltage * np.column_stack([start.held, start.summed])):
        noise = f" tanh_noise{k}" * stimulus.at_tanh + f" noise{k}" * stimulus.on_state
        initial = f" v0={number(held)}" * bool(held) + f" lagged0={number(summed)}" * bool(lagging and summed)
        lines.append(f"Xneuron{k} sum{k}{noise} x{k} sample hold neuron{initial}")
    return lines
