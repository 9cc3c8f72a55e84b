"""What is built: the network as devices, wires and amplifiers, in plain arrays that every engine reads."""

from spicesn.chip.chip import Chip, ChipState, build_chip
from spicesn.chip.layout import Layout

__all__ = ["Chip", "ChipState", "Layout", "build_chip"]
