"""The user's memristor in a wrapper that has the pins of the built-in one."""

from collections.abc import Sequence

from spicesn.devices.own.cell import Cell
from spicesn.spice.expressions import number


def memristor(cell: Cell, varied: bool = False, read_noise: bool = False) -> list[str]:
    """The subcircuit `memristor`. `Cell.settings` gives the parameters of an instance."""
    return [
        cell.block.heading("Memristor"),
        "* The start parameters follow from its initial state: the transient needs uic.",
        *_wrapped("memristor", cell, cell.flat.lines, varied, read_noise),
    ]


def stuck_memristor(cell: Cell, read_noise: bool) -> list[str]:
    return [
        "* A stuck cell is the same, with sources that hold its capacitors.",
        *_wrapped("stuck_memristor", cell, cell.held_lines(), True, read_noise),
    ]


def stuck_resistor(read_noise: bool) -> list[str]:
    return [
        "* A stuck cell keeps its small-signal conductance.",
        f".subckt stuck_memristor p n{' noise' * read_noise} siemens=1 gain=1",
        f"Bflow p n i={{siemens*gain}}*v(p,n){'*(1 + v(noise))' * read_noise}",
        ".ends stuck_memristor",
    ]


def held_memristor(cell: Cell) -> list[str]:
    """For measuring. The voltage of its third pin is added to that of each capacitor."""
    return _wrapped("held_memristor", cell, cell.held_lines("nudge"), pins=" nudge")


def shadowed(definition: list[str], node: str | None, seconds: float) -> list[str]:
    """With a copy of the state on 1 F, which the error control sees however small the device's own capacitor is.

    A voltage source would not do: rounding in its current stops Newton's method when the time step is short.
    """
    if not node:
        return definition
    siemens = number(1e4 / seconds)  # so that it follows at once
    shadow = [f"Gshadow 0 shadow {node} shadow {siemens}", "Cshadow shadow 0 1"]
    return [*definition[:-1], *shadow, definition[-1]]


def _wrapped(
    name: str, cell: Cell, body: Sequence[str], varied: bool = False, read_noise: bool = False, pins: str = ""
) -> list[str]:
    defaults = "".join(f" {parameter}=1" for parameter in cell.flat.varying) + " gain=1" * varied
    scale = ("{gain}" if varied else "1") + "*(1 + v(noise))" * read_noise
    return [
        f".subckt {name} p pin_minus{' noise' * read_noise}{pins}{defaults}",
        "Vsense p pin_plus 0",
        "Eacross across 0 p pin_minus 1",
        *([f"Bexcess p pin_minus i=({scale} - 1)*i(Vsense)"] if varied or read_noise else []),
        *body,
        f".ends {name}",
    ]
