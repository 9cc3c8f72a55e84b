"""The built-in amplifier and activation: controlled sources. What is ideal in the design is left out."""

import math

import numpy as np

from spicesn.periphery.keys import Periphery
from spicesn.periphery.part import ActivationPart, AmplifierPart, Load
from spicesn.periphery.response import Response, settled
from spicesn.spice.expressions import number

UNBOUNDED = 1e6  # in units of x


def behavioural_amplifier(feedback_resistance: float, gain: float, offsets: bool, swing: float | None) -> list[str]:
    feedback, ohms = number(feedback_resistance), feedback_resistance / (1 + gain)
    sense = ["Vsense in 0 {offset}"]
    if ohms:
        sense = [
            "* With a finite gain A, the virtual ground has a resistance of Rfeedback / (1 + A).",
            "Vsense in ground {offset}",
            f"Rin ground 0 {number(ohms)}" if ohms >= 1 else f"Hin ground 0 Vsense {number(ohms)}",
        ]
    volts = f"({feedback}*i(Vsense) - v(in))"
    if swing:
        volts = f"max(-{number(swing)}, min({number(swing)}, {volts}))"
    return [
        "* Column amplifier: holds its column at virtual ground, and passes the current on with the column's sign.",
        ".subckt column_amplifier in out sign=1 offset=0",
        *sense,
        f"Bcopy 0 out i={{sign/{feedback}}}*{volts}" if ohms or swing or offsets else "Fcopy 0 out Vsense {sign}",
        ".ends column_amplifier",
    ]


class BehaviouralAmplifier(AmplifierPart):
    def __init__(self, keys: Periphery, read_voltage: float) -> None:
        self._keys, self._read_voltage = keys, read_voltage
        self.gain = keys.amplifier_gain or math.inf

    def definition(self, feedback_resistance: float, offsets: bool) -> list[str]:
        return behavioural_amplifier(feedback_resistance, self.gain, offsets, self._keys.amplifier_swing)

    def noise_bandwidth(self, load: Load) -> float:
        return math.pi / 2 * (self._keys.amplifier_bandwidth or 0)  # of one pole

    def response(self, load: Load) -> Response:
        swing = self._keys.amplifier_swing
        ends = np.array([-1, 1]) * (swing / self._read_voltage if swing else UNBOUNDED)
        return settled(ends, ends)


class Tanh(ActivationPart):
    def __init__(self, read_voltage: float) -> None:
        self._volts = read_voltage

    def definition(self) -> list[str]:
        return []

    def activate(self, drive: str, share: float) -> tuple[list[str], str]:
        return [], f"{number(share * self._volts)}*tanh({number(1 / self._volts)}*{drive})"

    def response(self, load: Load, pole: list[str]) -> Response:
        """It is asked only beside a user's op-amp, which leaves no behavioural pole."""
        drives = np.sinh(np.linspace(-3.5, 3.5, 4097))  # within 1e-6 of tanh
        return settled(drives, np.tanh(drives))
