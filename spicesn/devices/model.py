"""What a memristor model states, and what follows from it."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import sympy
from pydantic import model_validator

from spicesn.base.types import Floats
from spicesn.devices.keys import DeviceKeys
from spicesn.devices.part import DevicePart
from spicesn.devices.ranges import within_measured
from spicesn.spice.bench import Conditions

STATE_SLACK = 1e-5  # how far integration error may carry a state past the end of its range

x, v, i = sympy.symbols("x v i", real=True)
"""The state, from 0 to 1; the voltage across the device; the current through it."""


def parameters(names: str) -> tuple[sympy.Symbol, ...]:
    """Symbols for the model's keys of these names. They stay symbols, so one compiled kernel serves any values."""
    return tuple(sympy.symbols(names, real=True, seq=True))


class Scales(NamedTuple):
    """The sizes of a measured sweep, from which a fit starts."""

    lowest_ohms: float
    highest_ohms: float
    volts: float  # the peak
    seconds: float  # of one cycle


Ranges = dict[str, tuple[float, float]]


class Device(DeviceKeys):
    """The `[device]` section of a design, and that device's two equations.

    The ngspice subcircuit and the native kernels are both generated from `current` and `rate`.
    """

    @abstractmethod
    def current(self) -> sympy.Expr:
        """The current, from `v` and `x`."""

    @abstractmethod
    def rate(self) -> sympy.Expr:
        """dx/dt, from `x`, `v` and `i`."""

    def fit_ranges(self, seen: Scales) -> Ranges:
        """Where a fit starts to look for each parameter: two ends of one sign. It holds those that are left out."""
        return {symbol.name: (value / 10, value * 10) for symbol, value in self.values.items() if value}

    def combinations(self) -> dict[sympy.Expr, str]:
        """What a sweep can determine even where it cannot tell the parameters apart, each with its unit."""
        return {}

    @classmethod
    def bounds(cls, name: str) -> tuple[float, float]:
        """The least and the most that a key may be."""
        limits = cls.model_fields[name].metadata
        low, high = (
            next((float(getattr(limit, kind)) for limit in limits for kind in kinds if hasattr(limit, kind)), default)
            for kinds, default in ((("ge", "gt"), -np.inf), (("le", "lt"), np.inf))
        )
        return low, high

    def describe(self) -> str:
        return ", ".join(
            f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in self
            if value is not None
        )

    def rate_under_voltage(self) -> sympy.Expr:
        """dx/dt, from `x` and `v` alone."""
        return self.rate().subs(i, self.current())

    def sticks_at_its_ends(self) -> bool:
        """Whether no voltage moves a state of 0 or 1."""
        return all(self.rate().subs(x, end) == 0 for end in (0, 1))

    @property
    def values(self) -> dict[sympy.Symbol, float]:
        """The value of each parameter in the equations, in order of name."""
        symbols = (self.current().free_symbols | self.rate().free_symbols) - {x, v, i}
        return {symbol: getattr(self, symbol.name) for symbol in sorted(symbols, key=str)}

    def conductance(self, states: Floats) -> Floats:
        """The small-signal conductance at these states, in siemens."""
        return _small_signal_conductance(self)(states) + np.zeros_like(states)

    def reachable_states(self) -> tuple[float, float]:
        """The least and the most that the state can be driven to."""
        return 0.0, 1.0

    def conductance_range(self) -> tuple[float, float]:
        """What a cell can be programmed to, in siemens."""
        ends = (0.0, 1.0) if self.measured_range else self.reachable_states()
        return within_measured(self.conductance(np.array(ends)), self.measured_range)

    def part(self, conditions: Conditions | None = None) -> DevicePart:
        from spicesn.devices.built_in import BuiltInDevice  # which is made from this class

        return BuiltInDevice(self)


class Resistive(Device):
    """A device whose resistance lies between two keys."""

    @model_validator(mode="after")
    def _range_is_not_empty(self) -> Self:
        r_on, r_off = (dict(self)[name] for name in ("r_on", "r_off"))
        if r_on >= r_off:
            raise ValueError(f"device.r_on ({r_on:g} ohm) must be below device.r_off ({r_off:g} ohm)")
        return self


@cache
def _small_signal_conductance(device: Device) -> Callable[[Floats], Floats]:
    return sympy.lambdify(x, device.current().subs(device.values).diff(v).subs(v, 0), "numpy")
