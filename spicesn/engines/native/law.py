"""A device's model, whether equations or tables, as functions that compiled loops call."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numba
import sympy
from numba.extending import overload
from numba.types import ExternalFunction, float64
from sympy.printing.pycode import PythonCodePrinter

from spicesn.base.compiling import OPTIONS, cached
from spicesn.devices.model import v, x
from spicesn.devices.part import DevicePart, Model
from spicesn.devices.tables import Tables
from spicesn.engines.native import lookup

TABLES_KEY = 0  # all tables share one kernel
OUT_OF_TABLES = (
    "A device left the range over which it was measured. Widen device.initial_range if the model holds there; else give"
    " it a window, or drive it less."
)
Parameters = tuple[Any, ...]  # the values of the equations' symbols, or the `Tables`

_SOURCES: dict[int, str] = {}
# LLVM would call its own pow and exp on both sides of every threshold. It leaves the C library's in their branch.
_FUNCTIONS = vars(math) | {
    "pow": ExternalFunction("pow", float64(float64, float64)),
    "exp": ExternalFunction("exp", float64(float64)),
}


@dataclass(frozen=True)
class Law:
    key: int  # a hash of the generated source
    parameters: Parameters
    ohmic: bool
    out_of_range: str = ""  # what to say of a state that leaves [0, 1], if not the usual


def law_of(device: DevicePart) -> Law:
    """For an array."""
    return law_from(device.model())


def law_from(model: Model) -> Law:
    if isinstance(model, Tables):
        return Law(TABLES_KEY, model, model.ohmic, OUT_OF_TABLES)
    key, ohmic = _generate(model.current, model.rate, tuple(model.values), model.sticks_at_its_ends)
    return Law(key, tuple(map(float, model.values.values())), ohmic)


def tangent(key: int, parameters: Parameters, x: float, v: float) -> tuple[float, float]:
    """The current, and its slope against v. `key` must be a constant."""
    raise NotImplementedError("only compiled code calls this")


def evaluate(key: int, parameters: Parameters, x: float, v: float) -> tuple[float, float, float]:
    """The current, dx/dt, and the weight of an error in x. `key` must be a constant."""
    raise NotImplementedError("only compiled code calls this")


def end_weight(key: int, parameters: Parameters, x: float, v: float) -> float:
    """A further weight of an error in x, where a window closes at both ends. `key` must be a constant.

    The time that such a state takes to come back from an end depends on the logarithm of its distance from it.
    """
    raise NotImplementedError("only compiled code calls this")


def compile_for(key: int, kernel: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile a closure over `key`, cached on disk under a name of its own so that two laws never share code."""
    kernel.__qualname__ += f"_{key:x}"
    return cached(kernel, **options)


@cache
def _generate(
    current: sympy.Expr, rate: sympy.Expr, parameters: tuple[sympy.Symbol, ...], sticky: bool
) -> tuple[int, bool]:
    slope = current.diff(v)
    conductance = slope.subs(v, 0)
    weight = 1 + sympy.Min(abs(conductance.diff(x) / conductance), 1e6)
    # On a line of its own, the rate's constant factor is worked out once and not for each device.
    factor, rest = rate.as_independent(x, v, as_Add=False)
    name = sympy.Symbol("rate_factor")
    source = _function("tangent", parameters, [], [current, slope])
    source += _function("evaluate", parameters, [(name, factor)], [current, name * rest, weight])
    source += _function(
        "end_weight", parameters, [], [1 / (4 * abs(x * (1 - x)) + 1e-9) - 1 if sticky else sympy.S.Zero]
    )
    key = int.from_bytes(hashlib.sha256(source.encode()).digest()[:7])
    _SOURCES[key] = source
    return key, not slope.has(v)


def _function(
    name: str,
    parameters: Sequence[sympy.Symbol],
    given: list[tuple[sympy.Symbol, sympy.Expr]],
    results: list[sympy.Expr],
) -> str:
    shared, results = sympy.cse(results)
    code = _Printer({"fully_qualified_modules": False}).doprint
    lines = [
        f"def {name}(key, parameters, x, v):",
        f"{', '.join(map(str, parameters))}, = parameters",
        *(f"{symbol} = {code(value)}" for symbol, value in [*given, *shared]),
        f"return {', '.join(f'float({code(result)})' for result in results)}\n",
    ]
    return "\n    ".join(lines)


class _Printer(PythonCodePrinter):
    def _print_Pow(self, power: sympy.Pow, rational: bool = False) -> str:  # noqa: N802
        if power.exp.is_Integer:
            return super()._print_Pow(power, rational)
        return f"pow({self._print(power.base)}, {self._print(power.exp)})"


def _bind(function: Callable[..., Any]) -> None:
    """Have compiled code call the function of the same name that is generated, or that reads tables."""

    @overload(function, prefer_literal=True, strict=False, jit_options={"forceinline": True, **OPTIONS})
    def generated(key: Any, parameters: Any, x: Any, v: Any) -> Any:
        if not isinstance(key, numba.types.IntegerLiteral):
            return None
        if key.literal_value == TABLES_KEY:
            return getattr(lookup, function.__name__)
        namespace = _FUNCTIONS | {"__name__": __name__}
        exec(_SOURCES[key.literal_value], namespace)
        return namespace[function.__name__]


_bind(tangent)
_bind(evaluate)
_bind(end_weight)
