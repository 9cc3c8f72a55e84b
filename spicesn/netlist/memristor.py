"""The memristor subcircuit, generated from the model's equations."""

from functools import cache

import sympy

from spicesn.devices import Device
from spicesn.devices.model import i, v, x
from spicesn.netlist.expressions import SpicePrinter, number

AMPS_PER_VOLT = 1e-3  # at the node that carries the current; it keeps that node well above ngspice's vntol


@cache
def memristor_subcircuit(device: Device) -> tuple[str, ...]:
    """ngspice spends its time walking B-source expressions, so the current is solved once, on a node of its own."""
    spice = SpicePrinter({x: "v(x)", v: "v(p,n)", i: "v(i)"}).doprint
    numerator, denominator = (part.subs(device.values) for part in sympy.fraction(device.current()))
    rate = device.rate().subs(device.values).subs(i, AMPS_PER_VOLT * i).replace(sympy.StrictGreaterThan, _unscaled)
    settings = ", ".join(f"{name} = {number(value) if isinstance(value, float) else value}" for name, value in device)
    return (
        f"* Memristor: {settings}",
        "* v(x) is its state, from 0 to 1, and starts at x0: the transient needs uic.",
        ".subckt memristor p n x0=0.5",
        "* Gdrive and Blaw balance when v(i) is the device's current, in mA; Gflow passes that current.",
        "Gdrive 0 i p n 1" if numerator == v else f"Bdrive 0 i i={spice(numerator)}",
        f"Blaw i 0 i={spice(i * (AMPS_PER_VOLT * denominator))}",
        f"Gflow p n i 0 {number(AMPS_PER_VOLT)}",
        "* Brate is dx/dt, and Cstate integrates it.",
        f"Brate 0 x i={spice(rate)}",
        "Cstate x 0 1 ic={x0}",
        ".ends memristor",
    )


def _unscaled(left: sympy.Expr, right: sympy.Expr) -> sympy.Basic:
    factor, rest = left.as_coeff_Mul()
    return rest > right / factor if factor > 0 else left > right
