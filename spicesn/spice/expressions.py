"""SymPy expressions in the syntax of ngspice's B sources, which is Verilog-A's too."""

from collections.abc import Mapping

import sympy
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter


def number(value: float) -> str:
    """Twelve digits, which every machine agrees on, and never a suffix that SPICE could misread."""
    return f"{value:.12g}"


class SpicePrinter(StrPrinter):
    """Prints symbols by the given names."""

    def __init__(self, names: Mapping[sympy.Symbol, str]) -> None:
        super().__init__()
        self._names = names

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:  # noqa: N802
        return self._names.get(symbol, symbol.name)

    def _print_Float(self, value: sympy.Expr) -> str:  # noqa: N802
        return number(float(value))

    _print_Rational = _print_Float  # noqa: N815

    def _print_Abs(self, call: sympy.Abs) -> str:  # noqa: N802
        return f"abs({self._print(call.args[0])})"

    def _print_And(self, both: sympy.And) -> str:  # noqa: N802
        return " && ".join(f"({self._print(part)})" for part in both.args)

    def _print_Or(self, either: sympy.Or) -> str:  # noqa: N802
        return " || ".join(f"({self._print(part)})" for part in either.args)

    def _print_Pow(self, power: sympy.Pow, rational: bool = False) -> str:  # noqa: N802
        # ngspice's pow() drops the sign of its base in some modes, so it never gets an odd power.
        base, exponent = power.args
        factor = self.parenthesize(base, PRECEDENCE["Pow"])
        if exponent.is_Float and float(exponent).is_integer():  # a parameter's value
            return f"({self._print(base ** int(exponent))})"
        if exponent.is_negative:
            return f"(1/({self._print(base**-exponent)}))"
        if exponent == 2:
            return f"({factor}*{factor})"  # a tenth faster than pow()
        if exponent.is_odd:
            return f"({factor}*{self._print(base ** (exponent - 1))})"
        return f"pow({self._print(base)}, {self._print(exponent)})"

    def _print_Piecewise(self, cases: sympy.Piecewise) -> str:  # noqa: N802
        *conditional, (text, _) = [(self._print(value), condition) for value, condition in cases.args]
        for value, condition in reversed(conditional):
            text = f"(({self._print(condition)}) ? ({value}) : ({text}))"
        return text
