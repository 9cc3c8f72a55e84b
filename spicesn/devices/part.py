"""A memristor as the rest of spicesn sees it: its SPICE text, and its model. Nothing asks where it came from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import sympy

from spicesn.base.errors import StateRangeError
from spicesn.base.types import Floats
from spicesn.devices.ranges import state_with
from spicesn.devices.tables import Tables
from spicesn.spice.bench import UserBlock


@dataclass(frozen=True)
class Equations:
    """A device's model, as expressions in the state x, the voltage v and the parameters."""

    current: sympy.Expr
    rate: sympy.Expr
    values: dict[sympy.Symbol, float]
    sticks_at_its_ends: bool


Model = Equations | Tables


class DevicePart(ABC):
    """Its state runs from 0 to 1. Its SPICE text is the subcircuit `memristor`, with the pins p and n."""

    state_slack: float  # how far past an end of its range a state may seem to go in ngspice
    start_slack: float = np.inf  # how far past an end it can be started
    out_of_range: str = ""  # what to say of one that goes further, if not the usual
    origin: UserBlock | None = None  # if it is the user's own
    celsius: float = 27.0  # at which its SPICE text is simulated
    can_be_paced: bool = False  # whether its state can be made to move faster in ngspice
    restorable: bool = True  # whether its state is all that it remembers
    shows_state_at_rest: bool = True  # if not, its current shows it, under a voltage
    may_break_down: bool = False  # whether a simulation that fails under overdrive may be its own fault
    reactive: bool = False  # whether its current holds a capacitor's too, while the voltage changes
    sticks_at_its_ends: bool = False  # whether no voltage moves a state of 0 or 1

    @abstractmethod
    def describe(self) -> str:
        """For a caption."""

    @abstractmethod
    def conductance(self, states: Floats) -> Floats:
        """The small-signal conductance at these states, in siemens."""

    @abstractmethod
    def conductance_range(self) -> tuple[float, float]:
        """What a cell can be programmed to, in siemens."""

    @abstractmethod
    def model(self) -> Model:
        """What the native engine runs in an array. Raises an `UnmodelledError` if there is none."""

    def model_up_to(self, volts: float) -> Model:
        """The same for a single device, under any drive within +- volts."""
        return self.model()

    def model_for_pulses(self) -> Model:
        """The same for write-and-verify."""
        return self.model()

    @abstractmethod
    def definition(self, varied: bool, read_noise: bool) -> Sequence[str]:
        """For an array. `varied` adds the parameter gain and stuck cells; `read_noise` a pin for the relative error."""

    @abstractmethod
    def instances(self, states: Floats, stuck: np.ndarray) -> list[str]:
        """What follows the nodes of each cell's instance."""

    @abstractmethod
    def alone(self, state: float, seconds: float, pace: float) -> tuple[Sequence[str], str]:
        """The definition and the instance of a single device, under a drive whose intervals last up to `seconds`."""

    @abstractmethod
    def state_probes(self, instance: str) -> list[str]:
        """The vectors that show the state of this instance."""

    @abstractmethod
    def states(self, readings: Floats) -> Floats:
        """From (..., those probes). NaN where they show no state."""

    def require_in_range(self, states: Floats, log: Callable[[], str]) -> None:
        if (abs(states - 0.5) > 0.5 + self.state_slack).any():
            raise StateRangeError(self.out_of_range, log())

    def require_programmable(self, states: Floats) -> None:  # noqa: B027 (most have nothing to check)
        """Raises an error unless cells really start with the conductances of these states."""

    def state_for(self, conductances: Floats) -> Floats:
        """The states that have these conductances, which must lie in `conductance_range`."""
        return state_with(self.conductance, conductances)
