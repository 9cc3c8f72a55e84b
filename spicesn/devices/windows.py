"""Window functions, which slow the state near the ends of its range."""

import sympy

from spicesn.devices.model import x

# A rate that jumps to zero leaves an implicit time step without a solution, so a hard stop is a ramp this wide.
EDGE = sympy.Rational(1, 100_000)


def biolek(p: sympy.Expr, rising: sympy.Basic) -> sympy.Expr:
    """Zero only at the end that the state moves towards, so it never sticks there."""
    return sympy.Piecewise((1 - abs(x) ** (2 * p), rising), (1 - abs(1 - x) ** (2 * p), True))


def joglekar(p: sympy.Expr) -> sympy.Expr:
    """Zero at both ends: a state that reaches one stays there."""
    return 1 - abs(2 * x - 1) ** (2 * p)


def prodromakis(p: sympy.Expr, j: sympy.Expr) -> sympy.Expr:
    """Zero at both ends, with a height that `j` scales."""
    return j * (1 - ((x - sympy.Rational(1, 2)) ** 2 + sympy.Rational(3, 4)) ** p)


def stop(room: sympy.Expr) -> sympy.Expr:
    """One, until the state has no `room` left to move in."""
    return sympy.Piecewise((1, room > EDGE), (room / EDGE, True))
