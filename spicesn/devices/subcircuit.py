"""A memristor that is the user's own subcircuit. It has no equations here: its conductance is measured."""

from typing import Literal, Self

from pydantic import model_validator

from spicesn.base.keys import key
from spicesn.base.types import Floats
from spicesn.devices.keys import DeviceKeys
from spicesn.devices.part import DevicePart
from spicesn.spice.bench import Conditions
from spicesn.spice.subcircuits.keys import Imported, Roles


class Subcircuit(Imported, DeviceKeys):
    """Your own subcircuit as the memristor. Its state is its place in `initial_range`, from 0 to 1."""

    section_name = "device"
    known_roles = ("plus", "minus", "state")
    needed_roles = ("plus", "minus")

    model: Literal["subcircuit"] = key("subcircuit", "Memristor model")
    initial: str = key("x0", "The parameter that sets its initial state")
    initial_range: tuple[float, ...] = key((0.0, 1.0), "That parameter at the two ends of the device's range")

    @model_validator(mode="after")
    def _can_be_programmed(self) -> Self:
        if not self.file:
            raise ValueError('device.model = "subcircuit" needs device.file: name the SPICE file')
        if not len(self.initial_range) == len(set(self.initial_range)) == 2:
            raise ValueError("device.initial_range needs two different values, such as [0, 1]")
        if self.initial.lower() in self.given:
            raise ValueError(
                f"{self.initial} is set for each cell, to hold its weight: take it out of device.parameters"
            )
        return self

    def roles(self, pins: int) -> Roles:
        return self.pins or self.known_roles[: max(2, pins)]

    def setting(self, states: Floats) -> dict[str, Floats]:
        """The parameter that starts a device in each of these states."""
        first, last = self.initial_range
        return {self.initial.lower(): first * (1 - states) + last * states}

    def describe(self) -> str:
        first, last = self.initial_range
        return f"The subcircuit of {self.file}, from {self.initial} = {first:g} (x = 0) to {last:g} (x = 1)"

    def part(self, conditions: Conditions) -> DevicePart:
        from spicesn.devices.own.part import OwnDevice  # which loads SciPy: reading a design does not need it

        return OwnDevice(self, conditions)
