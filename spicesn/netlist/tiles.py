"""The array: drivers, wires, memristors, amplifiers, and the resistors that join at them."""

import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip
from spicesn.devices.subcircuit import Subcircuit
from spicesn.netlist import names, periphery, subcircuits
from spicesn.netlist.expressions import number
from spicesn.netlist.memristor import STUCK, memristor_subcircuit
from spicesn.netlist.wires import wire_up


def array_subcircuits(chip: Chip) -> list[str]:
    varied = bool((chip.cells.gain != 1).any() or chip.cells.stuck.any())
    device, read_noise = chip.device, bool(chip.design.variation.read_noise)
    memristor = (
        subcircuits.memristor_definitions(device, varied, read_noise)
        if isinstance(device, Subcircuit)
        else memristor_subcircuit(device, varied, read_noise)
    )
    return [*memristor, "", *periphery.row_driver(chip), "", *periphery.column_amplifier(chip)]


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
    device, stuck = chip.device, chip.cells.stuck[cells]
    if isinstance(device, Subcircuit):
        calls, freeze = subcircuits.memristor_calls(device, states, stuck), ""
    else:
        calls, freeze = [f"memristor x0={_state_text(state)}" for state in states], f" inertia={STUCK}"
    for cell, name, top, bottom, noise, call in zip(
        cells, names.devices(tile), tops, bottoms, noise_pins, calls, strict=True
    ):
        if chip.cells.series[cell]:
            lines.append(f"Raccess_{name} {top} access_{name} {number(chip.cells.series[cell])}")
            top = f"access_{name}"
        gain = f" gain={number(chip.cells.gain[cell])}" if chip.cells.gain[cell] != 1 else ""
        inertia = freeze if chip.cells.stuck[cell] else ""
        lines.append(f"X{name} {top} {f'{bottom} {noise}'.strip()} {call}{gain}{inertia}")
    return lines


def _state_text(state: float) -> str:
    """Near 1, a window acts on the distance that is left, of which twelve digits would keep too few."""
    return f"{state:.17g}" if 0 < 1 - state < 1e-3 else number(state)


def amplifier_lines(chip: Chip, chosen: Ints, summed: bool) -> list[str]:
    """These amplifiers, with their input and bias resistors. If `summed`, they feed the nodes sum<neuron>."""
    amplifiers, sources = chip.amplifiers, [*names.input_nodes(chip), "bias"]
    lines = ["", "* ---- Column amplifiers, and the input and bias resistors that join at them ----"]
    lines.append(f"Vbias bias 0 {number(chip.read_voltage)}")
    nodes, columns = names.column_nodes(chip.layout, amplifiers.line[chosen]), amplifiers.column[chosen]
    for k, node, column in zip(chosen, nodes, columns, strict=True):
        out = f"sum{column // 2}" if summed else "0"
        offset = f" offset={number(amplifiers.offset[k])}" if amplifiers.offset[k] else ""
        lines.append(f"X{node} {node} {out} column_amplifier sign={-1 if column % 2 else 1}{offset}")
        for source, siemens in zip(sources, amplifiers.fixed[:, k], strict=True):
            if siemens:
                lines.append(f"R{source}_{column // 2} {source} {node} {number(1 / siemens)}")
    return lines
