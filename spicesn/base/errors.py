"""The errors a user can meet. Each message names the cause and the remedy."""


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


class NgspiceMissingError(SimulationError):
    """The ngspice shared library is absent or too old."""
