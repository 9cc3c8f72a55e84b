"""What the two circuit engines have in common."""

from typing import NamedTuple, Protocol

from spicesn.base.errors import SimulationError
from spicesn.chip import ChipState
from spicesn.esn.stepping import Engine

STATE_SLACK = 1e-5  # how far integration error may carry a state past the end of its range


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


class StateRangeError(SimulationError):
    """A device's state left [0, 1]."""

    def __init__(self, message: str = "", log: str = "") -> None:
        default = (
            "A device's state left [0, 1], where its model has no meaning."
            " Give it a window (device.window), or drive it for less time or with fewer volts."
        )
        super().__init__(message or default, log)
