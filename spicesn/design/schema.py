"""Every key of a design file, with its default, unit and description."""

from typing import Any, Literal, Self

from pydantic import SerializeAsAny, field_validator, model_validator

from spicesn.base.keys import Section, key
from spicesn.design.hardware import Array, Clock, Energy, Programming, Variation
from spicesn.devices import MODELS, Device, DeviceKeys
from spicesn.esn.keys import ReadoutKeys, Reservoir
from spicesn.periphery.keys import Neuron, OpAmp, Periphery
from spicesn.tasks.keys import Signal, Spec


class Design(Section):
    """Everything that fixes a run."""

    format_version: Literal[1] = key(1, "Version of this file's format")
    engine: Literal["ngspice", "native"] = key("ngspice", "What simulates the circuit")
    seed: int = key(0, "Fixes the network, the signal and the noise", ge=0, lt=2**53)
    die: int = key(0, "Fixes the chip's variation", ge=0, lt=2**53)
    signal: Signal = Signal()
    reservoir: Reservoir = Reservoir()
    readout: ReadoutKeys = ReadoutKeys()
    device: SerializeAsAny[DeviceKeys] = MODELS["hp"].model_validate({})
    array: Array = Array()
    clock: Clock = Clock()
    periphery: Periphery = Periphery()
    opamp: OpAmp = OpAmp()
    neuron: Neuron = Neuron()
    variation: Variation = Variation()
    programming: Programming = Programming()
    energy: Energy = Energy()
    spec: Spec = Spec()

    @field_validator("device", mode="before")
    @classmethod
    def _choose_model(cls, section: Any) -> Any:
        if not isinstance(section, dict):
            return section
        name = str(section.get("model", "hp")).strip().lower()
        if name not in MODELS:
            raise ValueError(f"device.model = {name!r}: choose one of {', '.join(MODELS)}")
        return MODELS[name].model_validate(section)

    @model_validator(mode="after")
    def _switching_is_decidable(self) -> Self:
        if self.reservoir.weights == "switching" and (
            self.shares_resistance or self.array.unused == "1t1r" or self.periphery.hold_droop
        ):
            raise ValueError(
                'reservoir.weights = "switching" needs a steady voltage on each device: behind a resistance, a switch'
                " has no single solution. Turn off wires, driver resistance, amplifier gain, hold droop and 1t1r"
            )
        return self

    @model_validator(mode="after")
    def _parts_go_together(self) -> Self:
        periphery = self.periphery
        if self.reservoir.weights == "switching" and not isinstance(self.device, Device):
            raise ValueError('reservoir.weights = "switching" needs a built-in device, not device.file')
        for name in ("gain", "bandwidth", "swing"):
            if self.opamp.file and getattr(periphery, f"amplifier_{name}"):
                raise ValueError(f"The op-amp of opamp.file has its own {name}: remove periphery.amplifier_{name}")
        if periphery.amplifier_noise and not self.has_bandwidth:
            raise ValueError("periphery.amplifier_noise is a density: set periphery.amplifier_bandwidth too")
        return self

    @property
    def has_bandwidth(self) -> bool:
        """Whether the column amplifiers take time."""
        return bool(self.periphery.amplifier_bandwidth or self.opamp.file)

    @property
    def has_wires(self) -> bool:
        return bool(self.array.row_wire or self.array.column_wire)

    @property
    def shares_resistance(self) -> bool:
        """Whether one cell's current changes the voltage across another."""
        return self.has_wires or bool(self.periphery.driver_resistance or self.periphery.amplifier_gain)
