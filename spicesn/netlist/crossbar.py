"""An array of fixed resistors, with its wires, as a deck for plain ngspice."""

from spicesn.base.types import Floats
from spicesn.chip import Layout
from spicesn.netlist.wires import wire_up
from spicesn.spice.expressions import number


def crossbar_text(layout: Layout, resistances: Floats, volts: Floats) -> str:
    """The deck prints each column's current, i(vcol<column>), in amperes."""
    rows, columns = layout.shape
    tops, row_wires = wire_up([f"row{j}" for j in layout.row], layout.pitches_to_driver, layout.row_wire)
    bottoms, column_wires = wire_up([f"col{k}" for k in layout.column], layout.pitches_to_amplifier, layout.column_wire)
    cells = zip(layout.row, layout.column, tops, bottoms, resistances, strict=True)
    lines = [
        f"* spicesn crossbar: {rows} rows, {columns} columns",
        "* Row drivers",
        *(f"Vrow{j} row{j} 0 {number(volts[j])}" for j in range(rows)),
        "* Wires. A node's last number is its pitches from the driver or amplifier.",
        *row_wires,
        *column_wires,
        "* Cells: Rcell<row>_<column>",
        *(f"Rcell{j}_{k} {top} {bottom} {number(ohms)}" for j, k, top, bottom, ohms in cells),
        "* Virtual grounds",
        *(f"Vcol{k} col{k} 0 0" for k in range(columns)),
        ".control",
        "op",
        "set numdgt=12",
        *(f"print i(Vcol{k})" for k in range(columns)),
        "quit 0",
        ".endc",
        ".end",
    ]
    return "\n".join(lines) + "\n"
