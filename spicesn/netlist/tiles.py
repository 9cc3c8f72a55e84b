"""One tile of the array: drivers, wires, memristors and amplifiers."""

from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip
from spicesn.netlist import names
from spicesn.netlist.expressions import number
from spicesn.netlist.wires import wire_up


def tile_lines(chip: Chip, cells: Ints, states: Floats) -> list[str]:
    """The tile with these cells, in these states. It reads the nodes x<row> and feeds the nodes sum<neuron>."""
    tile = chip.layout.select(cells)
    tile_row, tile_column = int(tile.tile_row[0]), int(tile.tile_column[0])
    rows, columns = tile.row.tolist(), tile.column.tolist()
    tops, row_wires = wire_up([names.row_node(j, tile_column) for j in rows], tile.pitches_to_driver, tile.row_wire)
    bottoms, column_wires = wire_up(
        [names.column_node(k, tile_row) for k in columns], tile.pitches_to_amplifier, tile.column_wire
    )
    drivers = [names.row_node(j, tile_column) for j in sorted(set(rows))]
    return [
        "",
        f"* ---- Tile row {tile_row}, tile column {tile_column}: {len(cells)} memristors ----",
        "* Row drivers",
        *(f"X{node} x{j} {node} row_driver" for j, node in zip(sorted(set(rows)), drivers, strict=True)),
        *(
            ["* Wires; a node's last number is its distance from the driver or amplifier"]
            if row_wires or column_wires
            else []
        ),
        *row_wires,
        *column_wires,
        "* Memristors: Xm<neuron><p for +, n for ->_<row>",
        *(
            f"X{name} {top} {bottom} memristor x0={number(state)}"
            for name, top, bottom, state in zip(names.devices(tile), tops, bottoms, states, strict=True)
        ),
        "* Column amplifiers",
        *(amplifier_line(index, tile_row) for index in sorted(set(columns))),
    ]


def amplifier_line(column: int, tile_row: int) -> str:
    node = names.column_node(column, tile_row)
    return f"X{node} {node} sum{column // 2} column_amplifier sign={number(-1 if column % 2 else 1)}"
