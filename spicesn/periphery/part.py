"""A column amplifier and an activation as the rest of spicesn sees them: their SPICE text, and their model."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from spicesn.base.types import Floats
from spicesn.periphery.response import Response
from spicesn.spice.bench import UserBlock


class Load(NamedTuple):
    """What a chip asks of its periphery."""

    feedback_resistance: float
    weights: Floats  # (amplifier,): the conductance at its input, times that resistance. Its noise gain is 1 more
    reach: float  # the largest output of an amplifier under a usual input, in units of x


class AmplifierPart(ABC):
    """Its SPICE text is the subcircuit `column_amplifier`, with the pins in and out and the parameters sign and offset.

    It holds `in` near the offset, and gives `out` the current that it takes in, times the sign.
    """

    gain: float  # open loop, as far as the array feels it
    origin: UserBlock | None = None  # if it is the user's own

    @abstractmethod
    def definition(self, feedback_resistance: float, offsets: bool) -> list[str]:
        """`offsets` is whether any instance has one."""

    @abstractmethod
    def noise_bandwidth(self, load: Load) -> Floats | float:
        """In hertz, of each amplifier under its load."""

    @abstractmethod
    def response(self, load: Load) -> Response:
        """From the output that its gain alone would give, to its real one."""


class ActivationPart(ABC):
    """What bends a neuron's sum into its next state."""

    origin: UserBlock | None = None

    @abstractmethod
    def definition(self) -> list[str]:
        """Of any subcircuit that `activate` uses."""

    @abstractmethod
    def activate(self, drive: str, share: float) -> tuple[list[str], str]:
        """The lines that a neuron needs, and the expression for this share of its output under the volts `drive`."""

    @abstractmethod
    def response(self, load: Load, pole: list[str]) -> Response:
        """From a neuron's sum to its activation. Any lines in `pole` lead from the node sum to the node lagged."""
