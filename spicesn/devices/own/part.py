"""The user's memristor as a part."""

import math
from collections.abc import Sequence

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.devices.own import wrapper
from spicesn.devices.own.measuring import calibration, require_programmed
from spicesn.devices.own.modelling import can_be_held, moving_tables, reading_tables
from spicesn.devices.part import DevicePart
from spicesn.devices.ranges import within_measured
from spicesn.devices.subcircuit import Subcircuit
from spicesn.devices.tables import Tables
from spicesn.spice.bench import Conditions, UnmodelledError, UserBlock
from spicesn.spice.expressions import number

READ_MARGIN = 1.5  # noise and offsets take a cell past the read voltage


class OwnDevice(DevicePart):
    state_slack = 5e-3  # its stated range may stop just short of its real one
    start_slack = 1e-7  # its initial range has no more
    may_break_down = True

    def __init__(self, keys: Subcircuit, conditions: Conditions) -> None:
        self._keys, self._conditions = keys, conditions
        self._measured = measured = calibration(keys, conditions)
        self._cell, block = measured.cell, measured.cell.block
        self._read_reach = READ_MARGIN * conditions.read_voltage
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

    def model(self) -> Tables:
        return reading_tables(self._measured, self._read_reach)

    def model_up_to(self, volts: float) -> Tables:
        # In octaves, so that a search through many drives needs few tables.
        reach = self._read_reach if volts <= self._read_reach else max(1.0, 2.0 ** math.ceil(math.log2(volts)))
        return moving_tables(self._measured, reach)

    def model_for_pulses(self) -> Tables:
        if not self.restorable:
            raise InputError(
                f"{self._cell.block.title} (device.file) cannot be programmed by pulses: it has several states or a"
                " hidden one, so the state that a pulse leaves cannot be set again through device.initial. Use"
                ' programming.method = "direct".'
            )
        try:
            return moving_tables(self._measured, self._conditions.programming_voltage)
        except UnmodelledError as error:
            raise UnmodelledError(
                f'{error} Pulses always run natively, so set programming.method = "direct".'
            ) from None

    def definition(self, varied: bool, read_noise: bool) -> Sequence[str]:
        moving = wrapper.memristor(self._cell, varied, read_noise)
        if not varied:
            return moving
        if can_be_held(self._measured):
            return moving + wrapper.stuck_memristor(self._cell, read_noise)
        return moving + wrapper.stuck_resistor(read_noise)

    def instances(self, states: Floats, stuck: np.ndarray) -> list[str]:
        settings = held = self._cell.settings(np.clip(states, 0, 1))
        if stuck.any() and not can_be_held(self._measured):
            held = [f"siemens={number(siemens)}" for siemens in self.conductance(states)]
        return [
            f"stuck_memristor {held[k]}" if frozen else f"memristor {settings[k]}" for k, frozen in enumerate(stuck)
        ]

    def alone(self, state: float, seconds: float, pace: float) -> tuple[Sequence[str], str]:
        definition = wrapper.shadowed(wrapper.memristor(self._cell), self._measured.state_node, seconds)
        return definition, f"memristor {self._cell.settings(np.array([state]))[0]}"

    def state_probes(self, instance: str) -> list[str]:
        node = self._measured.state_node
        return [f"{instance}.{node}"] if node else [f"{instance}.across", f"v.{instance}.vsense#branch"]

    def states(self, readings: Floats) -> Floats:
        return self._measured.states(readings)

    def require_programmable(self, states: Floats) -> None:
        require_programmed(self._measured, states)
