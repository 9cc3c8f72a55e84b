"""What a memristor model states, and what follows from it."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import ClassVar, NamedTuple, Self

import numpy as np
import sympy
from pydantic import field_validator, model_validator

from spicesn.base.errors import InputError
from spicesn.base.keys import Section, key
from spicesn.base.types import Floats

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


class Device(Section):
    """The `[device]` section of a design, and that device's two equations.

    The ngspice subcircuit and the native kernels are both generated from `current` and `rate`.
    """

    choosable: ClassVar[bool] = True  # by `device.model`
    has_equations: ClassVar[bool] = True
    model: str
    measured_range: tuple[float, ...] | None = key(
        None, "Lowest and highest resistance that the cell was seen to reach; unset, the model's own", "ohm"
    )

    @field_validator("measured_range")
    @classmethod
    def _range_has_two_ends(cls, ohms: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if ohms is not None and not (len(ohms) == 2 and 0 < ohms[0] < ohms[1]):
            raise ValueError('write the lowest and the highest resistance, such as ["10k", "100k"]')
        return ohms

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
        lowest, highest = sorted(self.conductance(np.array(ends)))
        if self.measured_range:
            lowest, highest = max(lowest, 1 / self.measured_range[1]), min(highest, 1 / self.measured_range[0])
            if lowest >= highest:
                raise InputError("device.measured_range lies outside the model's range. Correct it, or remove it.")
        return lowest, highest

    def state_for(self, conductances: Floats) -> Floats:
        """The states that have these conductances, which must lie in `conductance_range`."""
        distinct, index = np.unique(conductances, return_inverse=True)
        rising = self.conductance(np.ones(1)) > self.conductance(np.zeros(1))
        states = np.full(len(distinct), 0.5)
        for halving in range(2, 54):
            states += np.where((self.conductance(states) < distinct) == rising, 1, -1) * 0.5**halving
        return states[index]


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
