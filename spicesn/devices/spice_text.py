"""The memristor subcircuit, generated from the model's equations."""

import math
from functools import cache

import numpy as np
import sympy

from spicesn.devices import Device
from spicesn.devices.model import i, v, x
from spicesn.spice.expressions import SpicePrinter, number

STUCK = "1e30"  # farads


@cache
def memristor_subcircuit(
    device: Device, varied: bool = False, read_noise: bool = False, pace: float = 1
) -> tuple[str, ...]:
    """ngspice spends its time walking B-source expressions, so the current is solved once, on a node of its own.

    `varied` adds the parameters gain and inertia, and `read_noise` a pin whose voltage is the relative error.
    The state moves `pace` times as fast as the model's.
    """
    unit = _amps_per_volt(device)
    numerator, denominator = (part.subs(device.values) for part in sympy.fraction(device.current()))
    rate = device.rate().subs(device.values).subs(i, unit * i).replace(sympy.StrictGreaterThan, _unscaled)
    rate = rate.replace(sympy.Piecewise, _with_shortest_cases)
    flow = f"{{{number(unit)}*gain}}" if varied else number(unit)
    steady, moving = (unit * part for part in denominator.as_independent(x, v, as_Add=True))
    return (
        f"* Memristor: {device.describe()}",
        "* v(x) is its state, from 0 to 1, and starts at x0: the transient needs uic.",
        *([f"* gain scales one device's current, and inertia={STUCK} makes it stuck."] if varied else []),
        f".subckt memristor p n{' noise' * read_noise} x0=0.5{' gain=1 inertia=1' * varied}",
        f"* The drive and the law balance when v(i) is the model's current, over {unit:g} A. m multiplies a source.",
        "Gdrive 0 i p n 1" if numerator == v else _source("Bdrive", "0", "i", numerator),
        *([f"Glaw i 0 i 0 {number(float(steady))}"] if steady else []),
        *([_source("Blaw", "i", "0", i * moving)] if moving else []),
        f"Bflow p n i={flow}*v(i)*(1 + v(noise))" if read_noise else f"Gflow p n i 0 {flow}",
        "* Brate is dx/dt, and Cstate integrates it.",
        _source("Brate", "0", "x", pace * rate),
        f"Cstate x 0 {'{inertia}' if varied else 1} ic={{x0}}",
        ".ends memristor",
    )


def _amps_per_volt(device: Device) -> float:
    """At the node that carries the current, which must stay well above ngspice's vntol or Newton stops too soon."""
    return min(1e-3, 10.0 ** round(math.log10(10 * device.conductance(np.full(1, 0.5))[0])))


def _source(name: str, start: str, end: str, current: sympy.Expr) -> str:
    """A constant factor costs nothing as `m`; in the expression, it is walked again for each derivative."""
    factor, rest = current.as_coeff_Mul() if current.free_symbols else (1, current)
    nodes = f"{start} {end}" if factor > 0 else f"{end} {start}"
    text = SpicePrinter({x: "v(x)", v: "v(p,n)", i: "v(i)"}).doprint(rest)
    return f"{name} {nodes} i={text} m={number(float(abs(factor)))}"


def _with_shortest_cases(*cases: tuple[sympy.Expr, sympy.Basic]) -> sympy.Expr:
    return sympy.Piecewise(*((_shortest(value), when) for value, when in cases))


def _unscaled(left: sympy.Expr, right: sympy.Expr) -> sympy.Basic:
    factor, rest = left.as_coeff_Mul()
    return rest > right / factor if factor > 0 else left > right


def _shortest(expression: sympy.Expr) -> sympy.Expr:
    """x (2 - x) costs ngspice half of what 1 - (1 - x)^2 does."""
    if expression.free_symbols == {x} and expression.is_polynomial(x) and sympy.degree(expression, x) == 2:
        nested = sympy.horner(expression.expand())
        return nested if nested.is_Mul else expression
    return expression
