"""One neuron's path from its columns to its row: amplifiers, activation, leak, sample-and-hold and driver."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from spicesn.periphery.behavioural import BehaviouralAmplifier, Tanh
from spicesn.periphery.keys import Neuron, OpAmp, Periphery
from spicesn.periphery.own.activation import own_activation
from spicesn.periphery.own.amplifier import own_amplifier
from spicesn.periphery.part import ActivationPart, AmplifierPart, Load
from spicesn.periphery.response import Response
from spicesn.spice.bench import Conditions, UserBlock
from spicesn.spice.expressions import number


class SliceModel(NamedTuple):
    amplifier: Response
    activation: Response


@dataclass(frozen=True)
class Slice:
    keys: Periphery
    conditions: Conditions
    amplifier: AmplifierPart
    activation: ActivationPart

    @property
    def origins(self) -> list[UserBlock]:
        return [part.origin for part in (self.amplifier, self.activation) if part.origin]

    @property
    def has_transistors(self) -> bool:
        """Or any other subcircuit: its capacitors need error control, and it remembers more than a held state."""
        return bool(self.origins)

    @property
    def dynamic(self) -> bool:
        """Whether voltages move within a clock phase."""
        return bool(self.keys.amplifier_bandwidth or self.keys.hold_droop or self.has_transistors)

    @property
    def lags(self) -> bool:
        return self.keys.lags(self.conditions.period)

    def pole(self, start: str = "0") -> list[str]:
        """From the node sum to the node lagged, if the amplifiers lag."""
        if not self.lags:
            return []
        return [
            "* The amplifiers' bandwidth, as one pole.",
            f"Gpole 0 lagged sum lagged {number(2 * math.pi * (self.keys.amplifier_bandwidth or 0))}",
            f"Cpole lagged 0 1 ic={start}",
        ]

    def model(self, load: Load) -> SliceModel | None:
        """None if it is all behavioural: the native engine has those equations itself."""
        if not self.has_transistors:
            return None
        return SliceModel(self.amplifier.response(load), self.activation.response(load, self.pole()))


def slice_of(keys: Periphery, opamp: OpAmp, neuron: Neuron, conditions: Conditions) -> Slice:
    volts = conditions.read_voltage
    amplifier = own_amplifier(opamp, conditions) if opamp.file else BehaviouralAmplifier(keys, volts)
    activation = own_activation(neuron, conditions) if neuron.file else Tanh(volts)
    return Slice(keys, conditions, amplifier, activation)
