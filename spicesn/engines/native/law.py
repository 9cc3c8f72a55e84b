"""A device's symbolic equations as a function that compiled loops call."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numba
import sympy
from numba.extending import overload

from spicesn.devices import Device
from spicesn.devices.model import v, x
from spicesn.engines.compiling import OPTIONS, cached

_SOURCES: dict[int, str] = {}


@dataclass(frozen=True)
class Law:
    key: int  # a hash of the generated source
    parameters: tuple[float, ...]
    ohmic: bool


def law_of(device: Device) -> Law:
    values = device.values
    key, ohmic = _generate(device.current(), device.rate_under_voltage(), tuple(values))
    return Law(key, tuple(map(float, values.values())), ohmic)


@cache
def _generate(current: sympy.Expr, rate: sympy.Expr, parameters: tuple[sympy.Symbol, ...]) -> tuple[int, bool]:
    slope = current.diff(v)
    conductance = slope.subs(v, 0)
    sensitivity = conductance.diff(x) / conductance
    # On a line of its own, the rate's constant factor is worked out once and not for each device.
    factor, rest = rate.as_independent(x, v, as_Add=False)
    name = sympy.Symbol("rate_factor")
    shared, results = sympy.cse([current, slope, name * rest, 1 + sympy.Min(abs(sensitivity), 1e6)])
    shared = [(name, factor), *shared]
    lines = [
        f"{', '.join(map(str, parameters))}, = parameters",
        *(f"{name} = {sympy.pycode(value)}" for name, value in shared),
        f"return {', '.join(f'float({sympy.pycode(result)})' for result in results)}",
    ]
    source = "".join(f"\n    {line}" for line in lines)
    key = int.from_bytes(hashlib.sha256(source.encode()).digest()[:7])
    _SOURCES[key] = source
    return key, not slope.has(v)


def evaluate(key: int, parameters: tuple[float, ...], x: float, v: float) -> tuple[float, float, float, float]:
    """The current, its slope against v, dx/dt, and the weight of an error in x. `key` must be a constant."""
    raise NotImplementedError("only compiled code calls this")


@overload(evaluate, prefer_literal=True, strict=False, jit_options={"forceinline": True, **OPTIONS})
def _compile(key: Any, parameters: Any, x: Any, v: Any) -> Any:
    if not isinstance(key, numba.types.IntegerLiteral):
        return None
    namespace: dict[str, Any] = {"math": math, "__name__": __name__}
    exec(f"def law(key, parameters, x, v):{_SOURCES[key.literal_value]}", namespace)
    return namespace["law"]


def compile_for(key: int, kernel: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile a closure over `key`, cached on disk under a name of its own so that two laws never share code."""
    kernel.__qualname__ += f"_{key:x}"
    return cached(kernel, **options)
