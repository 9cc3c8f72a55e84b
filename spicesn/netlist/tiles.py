"""The array: drivers, wires, memristors, amplifiers, and the resistors that join at them."""

import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip
from spicesn.chip.columns import neuron_of, sign_of
from spicesn.netlist import names, periphery
from spicesn.netlist.wires import wire_up
from spicesn.spice.expressions import number


def array_subcircuits(chip: Chip) -> list[str]:
    varied = bool((chip.cells.gain != 1).any() or chip.cells.stuck.any())
    return [*chip.device.definition(varied, bool(chip.read_noise)), "", *periphery.row_driver(chip)]


def tile_lines(chip: Chip, cells: Ints, states: Floats) -> list[str]:
    """The tile with these cells, in these states, from the nodes x<row> to its columns' ends."""
    tile = chip.layout.select(cells)
    tops, row_wires = wire_up(names.row_nodes(tile, tile.row_line), tile.pitches_to_driver, tile.row_wire)
    bottoms, column_wires = wire_up(
        names.column_nodes(tile, tile.column_line), tile.pitches_to_amplifier, tile.column_wire
    )
    driven = np.unique(tile.row_line)
    lines = ["", f"* ---- Tile row {tile.tile_row[0]}, tile column {tile.tile_column[0]}: {len(cells)} memristors ----"]
    lines.append("* Row drivers")
    for line, node in zip(driven, names.row_nodes(tile, driven), strict=True):
        lines.append(f"X{node} x{line % tile.shape[0]} {node} row_driver")
    if row_wires or column_wires:
        lines += [
            "* Wires. A node's last number is its pitches from the driver or amplifier.",
            *row_wires,
            *column_wires,
        ]
    lines.append("* Memristors: Xm<neuron><p for +, n for ->_<row>")
    noise_pins = names.read_noise_nodes(chip, tile) or [""] * len(cells)
    calls = chip.device.instances(states, chip.cells.stuck[cells])
    for cell, name, top, bottom, noise, call in zip(
        cells, names.devices(tile), tops, bottoms, noise_pins, calls, strict=True
    ):
        if chip.cells.series[cell]:
            lines.append(f"Raccess_{name} {top} access_{name} {number(chip.cells.series[cell])}")
            top = f"access_{name}"
        gain = f" gain={number(chip.cells.gain[cell])}" if chip.cells.gain[cell] != 1 else ""
        lines.append(f"X{name} {top} {f'{bottom} {noise}'.strip()} {call}{gain}")
    return lines


def amplifier_lines(chip: Chip, chosen: Ints, summed: bool) -> list[str]:
    """These amplifiers, with their input and bias resistors. If `summed`, they feed the nodes sum<neuron>."""
    amplifiers, sources = chip.amplifiers, [*names.input_nodes(chip), "bias"]
    lines = ["", "* ---- Column amplifiers, and the input and bias resistors that join at them ----"]
    lines.append(f"Vbias bias 0 {number(chip.read_voltage)}")
    nodes, columns = names.column_nodes(chip.layout, amplifiers.line[chosen]), amplifiers.column[chosen]
    for k, node, column in zip(chosen, nodes, columns, strict=True):
        out = f"sum{neuron_of(column)}" if summed else "0"
        offset = f" offset={number(amplifiers.offset[k])}" if amplifiers.offset[k] else ""
        lines.append(
            f"X{node} {node} {out} column_amplifier sign={number(sign_of(column) * amplifiers.mismatch[k])}{offset}"
        )
        for source, siemens in zip(sources, amplifiers.fixed[:, k], strict=True):
            if siemens:
                lines.append(f"R{source}_{neuron_of(column)} {source} {node} {number(1 / siemens)}")
    return lines
