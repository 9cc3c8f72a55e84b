"""What each operator and function means in each dialect. Constants are worked out here, and never by ngspice."""

import inspect
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

Value = Any
"""A number; an array, with a number for each instance; or, if it changes in time, the text of a B source."""

MAX_TEXT = 20_000
_SAME_EVERYWHERE = "abs exp sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh log10 floor ceil"
_PLAIN: dict[str, tuple[Any, str]] = {
    **{name: (getattr(np, name), f"{name}({{}})") for name in _SAME_EVERYWHERE.split()},
    **{
        sign: (getattr(np, name), f"({{}} {sign} {{}})")
        for sign, name in {
            **{"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "==": "equal", "!=": "not_equal"},
            **{"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"},
        }.items()
    },
    "negative": (np.negative, "(0 - {})"),
    "ln": (np.log, "ln({})"),
    "sgn": (np.sign, "sgn({})"),
    "min": (np.minimum, "min({}, {})"),
    "max": (np.maximum, "max({}, {})"),
    "size to the": (lambda base, exponent: abs(base) ** exponent, "pow({}, {})"),  # ngspice drops the sign
    "choose": (np.where, "({} ? {} : {})"),
}
_ALIASES = {"log": "ln", "arctan": "atan", "sign": "sgn", "fabs": "abs", "stp": "u", "ternary_fcn": "if"}


def is_fixed(value: Value) -> bool:
    """Whether it is one number, at all times and in all instances."""
    return not isinstance(value, str) and np.ndim(value) == 0


class Algebra:
    def __init__(self, mode: str, notes: set[str]) -> None:
        self.mode, self.notes = mode, notes
        self.varying: dict[str, Value] = {}  # the arrays, by the name of the parameter that stands for each
        do = self.apply
        self._derived: dict[str, Callable[..., Value]] = {
            "if": lambda test, yes, no: do("choose", self.truth(test), yes, no),
            "&&": lambda a, b: do("*", self.truth(a), self.truth(b)),
            "||": lambda a, b: do("max", self.truth(a), self.truth(b)),
            "inv": lambda a: do("-", 1.0, self.truth(a)),
            "buf": self.truth,
            "u": lambda a: do("/", do("+", do("sgn", a), 1.0), 2.0) if mode == "ngspice" else do(">", a, 0.0),
            "uramp": lambda a: do("max", a, 0.0),
            "int": lambda a: do("*", do("sgn", a), do("floor", do("abs", a))),
            "sqr": lambda a: do("*", a, a),
            "hypot": lambda a, b: do("sqrt", do("+", do("sqr", a), do("sqr", b))),
            "limit": lambda a, b, c: do("min", do("max", a, do("min", b, c)), do("max", b, c)),
            "pwrs": lambda a, b: do("*", do("sgn", a), do("size to the", a, b)),
            "pwr": self._pwr,
            "pow": self._power,
            "^": self._caret,
            "table": self._table,
        }

    def apply(self, name: str, *operands: Value) -> Value:
        name = _ALIASES.get(name, name)
        if name in self._derived:
            try:
                inspect.signature(self._derived[name]).bind(*operands)
            except TypeError:
                raise ValueError(f"{name}() does not take {len(operands)} arguments. Correct the call") from None
            return self._derived[name](*operands)
        if name not in _PLAIN:
            raise ValueError(f"the function {name}() is not known. Define it with .func, or write it out")
        function, form = _PLAIN[name]
        if len(operands) != form.count("{}"):
            raise ValueError(f"{name}() does not take {len(operands)} arguments. Correct the call")
        if not any(isinstance(operand, str) for operand in operands):
            with np.errstate(all="ignore"):  # it may be in a branch that is not taken; `text` refuses any other
                return np.asarray(function(*map(np.asarray, operands)), dtype=float)
        if len(text := form.format(*map(self.operand, operands))) > MAX_TEXT:
            raise ValueError(f"this expression expands past {MAX_TEXT:,} characters. Put a part on a node of its own")
        return text

    def text(self, value: Value) -> str:
        """A constant, as an element's value."""
        if isinstance(value, str):
            raise ValueError("this value must be a constant. Use a B source for what changes in time")
        if not np.isfinite(value).all():
            raise ValueError("a value here is infinite or undefined. Check the parameters and their range")
        if is_fixed(value):
            return f"{float(value):.12g}"
        name = next((name for name, known in self.varying.items() if known is value), f"start{len(self.varying)}")
        self.varying[name] = value
        return f"{{{name}}}"

    def operand(self, value: Value) -> str:
        """Any value, as part of a B source."""
        if isinstance(value, str):
            return value
        return f"({text})" if (text := self.text(value)).startswith("-") else text

    def truth(self, value: Value) -> Value:
        if isinstance(value, str) and re.fullmatch(r"\((?:[^()?]|\([^()]*\))* [<>]=? [^()?]*\)", value):
            return value  # a plain comparison is 0 or 1 already
        return self.apply(">", value, 0.5) if self.mode == "ltspice" else self.apply("!=", value, 0.0)

    def _power(self, base: Value, exponent: Value) -> Value:
        do = self.apply
        if not is_fixed(exponent):
            odd = do("==", do("-", exponent, do("*", 2.0, do("floor", do("/", exponent, 2.0)))), 1.0)
            return do("*", do("choose", do("*", odd, do("<", base, 0.0)), -1.0, 1.0), do("size to the", base, exponent))
        if not float(exponent).is_integer():
            return do("size to the", do("max", base, 0.0) if self.mode == "ltspice" else base, exponent)
        if exponent in (0, 1):
            return base if exponent else 1.0
        if exponent % 2 == 0:
            return do("size to the", base, exponent)
        if isinstance(base, str) or np.any(base < 0):
            self.notes.add("An odd power of a negative number keeps its sign.")
        return do("*", base, do("size to the", base, exponent - 1))

    def _pwr(self, base: Value, exponent: Value) -> Value:
        signed = self.mode == "ngspice" and (isinstance(base, str) or isinstance(exponent, str))
        self.notes.add(f"pwr(x, y) was read as {'sgn(x) ' * signed}|x|^y, as in {self.mode}.")
        return self.apply("pwrs" if signed else "size to the", base, exponent)

    def _caret(self, base: Value, exponent: Value) -> Value:
        if self.mode == "ltspice":
            raise ValueError('in LTspice ^ is an exclusive or. Write ** for a power, or set mode = "pspice"')
        return self._power(base, exponent)

    def _table(self, at: Value, *points: Value) -> Value:
        """Linear between the points, and level beyond them."""
        do, inputs = self.apply, points[::2]
        if not points or len(points) % 2 or not all(map(is_fixed, inputs)) or (np.diff(inputs) <= 0).any():
            raise ValueError("a table needs pairs of values with constant, rising inputs. Correct it")
        total = points[1]
        for (x0, y0), (x1, y1) in pairwise(zip(inputs, points[1::2], strict=True)):
            ramp = do("-", do("limit", at, x0, x1), x0)
            total = do("+", total, do("*", do("/", do("-", y1, y0), x1 - x0), ramp))
        return total
