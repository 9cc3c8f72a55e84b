"""What a memristor model states, and what follows from it."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache

import numpy as np
import sympy

from spicesn.base.keys import Section
from spicesn.base.types import Floats

x, v, i = sympy.symbols("x v i", real=True)
"""The state, from 0 to 1; the voltage across the device; the current through it."""


def parameters(names: str) -> tuple[sympy.Symbol, ...]:
    """Symbols for the model's keys of these names. They stay symbols, so one compiled kernel serves any values."""
    return tuple(sympy.symbols(names, real=True, seq=True))


class Device(Section):
    """The `[device]` section of a design, and that device's two equations.

    The ngspice subcircuit and the native kernels are both generated from `current` and `rate`.
    """

    model: str

    @abstractmethod
    def current(self) -> sympy.Expr:
        """The current, from `v` and `x`."""

    @abstractmethod
    def rate(self) -> sympy.Expr:
        """dx/dt, from `x`, `v` and `i`."""

    def describe(self) -> str:
        return ", ".join(
            f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}" for name, value in self
        )

    def rate_under_voltage(self) -> sympy.Expr:
        """dx/dt, from `x` and `v` alone."""
        return self.rate().subs(i, self.current())

    @property
    def values(self) -> dict[sympy.Symbol, float]:
        """The value of each parameter in the equations, in order of name."""
        symbols = (self.current().free_symbols | self.rate().free_symbols) - {x, v, i}
        return {symbol: getattr(self, symbol.name) for symbol in sorted(symbols, key=str)}

    def conductance(self, states: Floats) -> Floats:
        """The small-signal conductance at these states, in siemens."""
        return _small_signal_conductance(self)(states) + np.zeros_like(states)

    def conductance_range(self) -> tuple[float, float]:
        lowest, highest = sorted(self.conductance(np.array([0.0, 1.0])))
        return lowest, highest

    def state_for(self, conductances: Floats) -> Floats:
        """The states that have these conductances, which must lie in `conductance_range`."""
        distinct, index = np.unique(conductances, return_inverse=True)
        rising = self.conductance(np.ones(1)) > self.conductance(np.zeros(1))
        states = np.full(len(distinct), 0.5)
        for halving in range(2, 54):
            states += np.where((self.conductance(states) < distinct) == rising, 1, -1) * 0.5**halving
        return states[index]


@cache
def _small_signal_conductance(device: Device) -> Callable[[Floats], Floats]:
    return sympy.lambdify(x, device.current().subs(device.values).diff(v).subs(v, 0), "numpy")
