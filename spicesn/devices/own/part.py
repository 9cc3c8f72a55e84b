"""The user's memristor as a part."""

from collections.abc import Sequence

import numpy as np

from spicesn.base.types import Floats
from spicesn.devices.own import wrapper
from spicesn.devices.own.measuring import calibration, require_programmed
from spicesn.devices.part import DevicePart, Equations
from spicesn.devices.ranges import within_measured
from spicesn.devices.subcircuit import Subcircuit
from spicesn.spice.bench import Conditions, UnmodelledError, UserBlock
from spicesn.spice.expressions import number


class OwnDevice(DevicePart):
    state_slack = 5e-3  # its stated range may stop just short of its real one

    def __init__(self, keys: Subcircuit, conditions: Conditions) -> None:
        self._keys, self._conditions = keys, conditions
        self._measured = measured = calibration(keys, conditions)
        self._block = block = measured.block
        self.origin = UserBlock(role="device", title=block.title, mode=block.mode, notes=list(measured.notes))
        self.restorable, self.reactive = measured.restorable, measured.reactive
        self.out_of_range = (
            f"A device left the range over which {block.title} was measured. Widen device.initial_range if the model"
            " holds there; else give it a window, or drive it less."
        )
        self.celsius = conditions.celsius
        self.shows_state_at_rest = bool(measured.state_node)

    def describe(self) -> str:
        return self._keys.describe()

    def conductance(self, states: Floats) -> Floats:
        return self._measured.conductance(states)

    def conductance_range(self) -> tuple[float, float]:
        return within_measured(self.conductance(np.array([0.0, 1.0])), self._keys.measured_range)

    def model(self) -> Equations:
        raise UnmodelledError.of(self._block, "its current and its rate have not been tabulated.")

    def definition(self, varied: bool, read_noise: bool) -> Sequence[str]:
        moving = wrapper.memristors(self._block, self._keys.setting(np.full(1, 0.5)), varied, read_noise)[0]
        return moving + wrapper.stuck_memristor(read_noise) if varied else moving

    def instances(self, states: Floats, stuck: np.ndarray) -> list[str]:
        settings = wrapper.memristors(self._block, self._keys.setting(np.clip(states, 0, 1)))[1]
        return [
            f"stuck_memristor siemens={number(siemens)}" if frozen else f"memristor {setting}"
            for setting, siemens, frozen in zip(settings, self.conductance(states), stuck, strict=True)
        ]

    def alone(self, state: float, seconds: float, pace: float) -> tuple[Sequence[str], str]:
        definition, (setting,) = wrapper.memristors(self._block, self._keys.setting(np.array([state])))
        return wrapper.shadowed(definition, self._measured.state_node, seconds), f"memristor {setting}"

    def state_probes(self, instance: str) -> list[str]:
        node = self._measured.state_node
        return [f"{instance}.{node}"] if node else [f"{instance}.across", f"v.{instance}.vsense#branch"]

    def states(self, readings: Floats) -> Floats:
        return self._measured.states(readings)

    def require_programmable(self, states: Floats) -> None:
        require_programmed(self._keys, self._measured, self._conditions, states)
