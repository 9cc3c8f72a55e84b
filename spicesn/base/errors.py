"""The errors a user can meet. Each message names the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class SpicesnError(Exception):
    """Base of every error that spicesn raises on purpose."""

    exit_status: int


class InputError(SpicesnError):
    """A design, file or option is wrong."""

    exit_status = 2


class SimulationError(SpicesnError):
    """The simulation failed, or its result cannot be trusted."""

    exit_status = 3

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class StateRangeError(SimulationError):
    """A device's state left [0, 1]."""

    def __init__(self, message: str = "", log: str = "") -> None:
        default = (
            "A device's state left [0, 1], where its model has no meaning."
            " Give it a window (device.window), or drive it for less time or with fewer volts."
        )
        super().__init__(message or default, log)


class MachineError(SimulationError):
    """A fault of the machine, such as a killed process or no memory. It says nothing about the chip."""


class NgspiceMissingError(MachineError):
    """The ngspice shared library is absent or too old."""


@contextmanager
def tolerating_failure() -> Iterator[None]:
    """Go on after a circuit that cannot be simulated, but not after a fault of the machine."""
    try:
        yield
    except MachineError:
        raise
    except SimulationError:
        pass
