"""The memristor subcircuit, generated from the model's equations."""

from functools import cache

import sympy

from spicesn.devices import Device
from spicesn.devices.model import i, v, x
from spicesn.netlist.expressions import SpicePrinter, number

AMPS_PER_VOLT = 1e-3  # at the node that carries the current; it keeps that node well above ngspice's vntol
STUCK = "1e30"  # farads


@cache
def memristor_subcircuit(device: Device, varied: bool = False, read_noise: bool = False) -> tuple[str, ...]:
    """ngspice spends its time walking B-source expressions, so the current is solved once, on a node of its own.

    `varied` adds the parameters gain and inertia, and `read_noise` a pin whose voltage is the relative error.
    """
    spice = SpicePrinter({x: "v(x)", v: "v(p,n)", i: "v(i)"}).doprint
    numerator, denominator = (part.subs(device.values) for part in sympy.fraction(device.current()))
    rate = device.rate().subs(device.values).subs(i, AMPS_PER_VOLT * i).replace(sympy.StrictGreaterThan, _unscaled)
    rate = rate.replace(
        sympy.Piecewise, lambda *cases: sympy.Piecewise(*((_shortest(value), when) for value, when in cases))
    )
    flow = f"{{{number(AMPS_PER_VOLT)}*gain}}" if varied else number(AMPS_PER_VOLT)
    return (
        f"* Memristor: {device.describe()}",
        "* v(x) is its state, from 0 to 1, and starts at x0: the transient needs uic.",
        *([f"* gain scales one device's current, and inertia={STUCK} makes it stuck."] * varied),
        f".subckt memristor p n{' noise' * read_noise} x0=0.5{' gain=1 inertia=1' * varied}",
        "* The first two sources balance when v(i) is the model's current, in mA; the third passes that current.",
        "Gdrive 0 i p n 1" if numerator == v else f"Bdrive 0 i i={spice(numerator)}",
        f"Blaw i 0 i={spice(i * (AMPS_PER_VOLT * denominator))}",
        f"Bflow p n i={flow}*v(i)*(1 + v(noise))" if read_noise else f"Gflow p n i 0 {flow}",
        "* Brate is dx/dt, and Cstate integrates it.",
        f"Brate 0 x i={spice(rate)}",
        f"Cstate x 0 {'{inertia}' if varied else 1} ic={{x0}}",
        ".ends memristor",
    )


def _unscaled(left: sympy.Expr, right: sympy.Expr) -> sympy.Basic:
    factor, rest = left.as_coeff_Mul()
    return rest > right / factor if factor > 0 else left > right


def _shortest(expression: sympy.Expr) -> sympy.Expr:
    """x (2 - x) costs ngspice half of what 1 - (1 - x)^2 does."""
    if expression.free_symbols == {x} and expression.is_polynomial(x) and sympy.degree(expression, x) == 2:
        nested = sympy.horner(expression.expand())
        return nested if nested.is_Mul else expression
    return expression
