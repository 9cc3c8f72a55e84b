"""An array of resistors with real wires, without a reservoir."""

import numpy as np
from numpy.typing import ArrayLike

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.base.units import parse_quantity
from spicesn.chip import Layout
from spicesn.engines.native.static import StaticArray
from spicesn.netlist.crossbar import crossbar_text

MAX_CELLS = 20_000_000


class Crossbar:
    """`resistances` is (rows, columns) in ohms, with `inf` for an empty cell. The wires are in ohms a cell pitch.

    Each row is driven at its column-0 end and each column is held at 0 V at its last-row end, one pitch from the
    nearest cell. Voltages are (examples, rows), or (rows,) for one example; results have the same leading shape.
    """

    def __init__(self, resistances: ArrayLike, row_wire: float | str = 0.0, column_wire: float | str = 0.0) -> None:
        ohms = _numbers("resistances", resistances)
        if ohms.ndim != 2 or not 0 < ohms.size <= MAX_CELLS:
            raise InputError(f"resistances has shape {ohms.shape}: give (rows, columns), of 1 to {MAX_CELLS:,} cells.")
        if not (ohms > 0).all():
            row, column = np.argwhere(~(ohms > 0))[0]
            raise InputError(
                f"resistances[{row}, {column}] is {ohms[row, column]}: give ohms above 0, or inf for none."
            )
        row, column = np.nonzero(np.isfinite(ohms))
        wires = _wire("row_wire", row_wire), _wire("column_wire", column_wire)
        self.shape = (ohms.shape[0], ohms.shape[1])
        self._layout, self._ohms = Layout(row, column, self.shape, self.shape, *wires), ohms[row, column]
        self._array = StaticArray(self._layout, self._ohms) if len(row) else None
        self._transfer: Floats | None = None

    def currents(self, voltages: ArrayLike) -> Floats:
        """(examples, columns): the amperes out of each column."""
        volts, (rows, columns) = self._volts(voltages), self.shape
        if self._transfer is None and volts.size > rows * rows:  # the array is linear: one solve a row serves any batch
            self._transfer = self._solve(np.eye(rows), self._layout.column, columns)
        return self._solve(volts, self._layout.column, columns) if self._transfer is None else volts @ self._transfer

    def cell_currents(self, voltages: ArrayLike) -> Floats:
        """(examples, rows, columns): the amperes through each cell."""
        volts, (rows, columns) = self._volts(voltages), self.shape
        amps = self._solve(volts, self._layout.row * columns + self._layout.column, rows * columns)
        return amps.reshape(*volts.shape, columns)

    def node_voltages(self, voltages: ArrayLike) -> tuple[Floats, Floats]:
        """The volts on the row wire and on the column wire at every crosspoint, each (examples, rows, columns)."""
        amps = self.cell_currents(voltages)
        in_rows, in_columns = np.flip(np.flip(amps, -1).cumsum(-1), -1), amps.cumsum(-2)
        on_rows = self._volts(voltages)[..., None] - self._layout.row_wire * in_rows.cumsum(-1)
        return on_rows, self._layout.column_wire * np.flip(np.flip(in_columns, -2).cumsum(-2), -2)

    def netlist(self, voltages: ArrayLike) -> str:
        """A deck for one example. `ngspice -b` prints its column currents."""
        wires = (self._layout.row_wire, self._layout.column_wire)
        if any(0 < ohms < 1e-3 for ohms in (*wires, self._ohms.min(initial=1))):
            raise InputError(
                "ngspice rounds a resistor up to 1 mohm. Use wires of 0, or resistances of at least 1 mohm."
            )
        return crossbar_text(self._layout, self._ohms, self._one_example(voltages))

    def _solve(self, volts: Floats, bins: np.ndarray, count: int) -> Floats:
        batch = np.atleast_2d(volts)
        amps = self._array.currents(batch, bins, count) if self._array else np.zeros((len(batch), count))
        return amps.reshape(*volts.shape[:-1], count)

    def _volts(self, voltages: ArrayLike) -> Floats:
        volts = _numbers("voltages", voltages)
        if volts.ndim not in (1, 2) or volts.shape[-1] != self.shape[0]:
            raise InputError(
                f"voltages has shape {volts.shape}: give (examples, {self.shape[0]}), a value for each row."
            )
        if not (abs(volts) < 1e100).all():
            raise InputError("voltages holds a value that is not finite. Give a number of volts for every row.")
        return volts

    def _one_example(self, voltages: ArrayLike) -> Floats:
        volts = self._volts(voltages)
        if volts.size != self.shape[0]:
            raise InputError(f"voltages has {len(volts)} examples: give one.")
        return volts.ravel()


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        return np.asarray(values).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a rectangular array of real numbers.") from None


def _wire(name: str, ohms: float | str) -> float:
    try:
        value = parse_quantity(ohms, "ohm") if isinstance(ohms, str) else float(ohms)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} = {ohms!r}: {error}.") from None
    if not 0 <= value <= 1e15:
        raise InputError(f"{name} = {ohms!r}: give the ohms of one cell pitch, from 0 to 1e15.")
    return value
