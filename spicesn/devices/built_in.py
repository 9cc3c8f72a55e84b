"""A device with equations, as a part."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from spicesn.base.types import Floats
from spicesn.devices.model import STATE_SLACK, Device
from spicesn.devices.part import DevicePart, Equations
from spicesn.devices.spice_text import STUCK, memristor_subcircuit
from spicesn.spice.expressions import number


class BuiltInDevice(DevicePart):
    state_slack = STATE_SLACK
    can_be_paced = True

    def __init__(self, device: Device) -> None:
        self._device = device

    @cached_property
    def sticks_at_its_ends(self) -> bool:  # type: ignore[override]
        return self._device.sticks_at_its_ends()

    def describe(self) -> str:
        return self._device.describe()

    def conductance(self, states: Floats) -> Floats:
        return self._device.conductance(states)

    def conductance_range(self) -> tuple[float, float]:
        return self._device.conductance_range()

    def model(self) -> Equations:
        device = self._device
        return Equations(device.current(), device.rate_under_voltage(), device.values, self.sticks_at_its_ends)

    def definition(self, varied: bool, read_noise: bool) -> Sequence[str]:
        return memristor_subcircuit(self._device, varied, read_noise)

    def instances(self, states: Floats, stuck: np.ndarray) -> list[str]:
        return [
            f"memristor x0={_state_text(state)}" + f" inertia={STUCK}" * bool(frozen)
            for state, frozen in zip(states, stuck, strict=True)
        ]

    def alone(self, state: float, seconds: float, pace: float) -> tuple[Sequence[str], str]:
        return memristor_subcircuit(self._device, pace=pace), f"memristor x0={number(state)}"

    def state_probes(self, instance: str) -> list[str]:
        return [f"{instance}.x"]

    def states(self, readings: Floats) -> Floats:
        return readings[..., 0]


def _state_text(state: float) -> str:
    """Near 1, a window acts on the distance that is left, of which twelve digits would keep too few."""
    return f"{state:.17g}" if 0 < 1 - state < 1e-3 else number(state)
