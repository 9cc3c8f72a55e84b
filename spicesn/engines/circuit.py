"""What the two circuit engines have in common."""

from typing import NamedTuple, Protocol

from spicesn.chip import ChipState
from spicesn.esn.stepping import Engine


class Consumption(NamedTuple):
    """What the row drivers, the inputs and the bias deliver to the array."""

    joules_a_step: float
    peak_amps: float  # the sizes of all their currents, summed


class CircuitEngine(Engine, Protocol):
    @property
    def state(self) -> ChipState:
        """A copy of the chip's state now."""

    @property
    def consumption(self) -> Consumption:
        """Over the steps so far."""
