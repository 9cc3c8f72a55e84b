"""What every `[device]` section has."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import field_validator

from spicesn.base.keys import Section, key
from spicesn.devices.part import DevicePart
from spicesn.spice.bench import Conditions


class DeviceKeys(Section):
    choosable: ClassVar[bool] = True  # by `device.model`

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
    def describe(self) -> str:
        """For a caption."""

    @abstractmethod
    def part(self, conditions: Conditions) -> DevicePart:
        """The device that these keys describe, ready for use."""
