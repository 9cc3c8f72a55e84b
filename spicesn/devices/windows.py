"""Window functions, which slow the state near the ends of its range."""

import sympy

from spicesn.devices.model import x


def biolek(p: sympy.Expr, rising: sympy.Basic) -> sympy.Expr:
    """Zero only at the end that the state moves towards, so it never sticks there."""
    return sympy.Piecewise((1 - abs(x) ** (2 * p), rising), (1 - abs(1 - x) ** (2 * p), True))
