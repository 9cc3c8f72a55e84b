"""The noise that the circuit adds to the network's own: drawn once a period, the same for every engine."""

from typing import NamedTuple

import numpy as np
from scipy.constants import Boltzmann, zero_Celsius

from spicesn.base.types import Floats
from spicesn.chip.chip import Chip
from spicesn.esn.noise import Noise


def hold_noise(chip: Chip) -> float:
    """Volts rms on a held state. It has passed two switched capacitors, and each leaves its own kT/C."""
    capacitance = chip.slice.keys.hold_capacitance
    return float(np.sqrt(2 * _thermal_energy(chip) / capacitance)) if capacitance else 0.0


def amplifier_noise(chip: Chip) -> Floats:
    """(neuron,): volts rms at each tanh, from the amplifiers' input noise and their resistors' thermal noise."""
    density, load = chip.slice.keys.amplifier_noise, chip.load
    if not density:
        return np.zeros(chip.network.neurons)
    noise_gain = 1 + load.weights
    thermal = 4 * _thermal_energy(chip) * load.feedback_resistance * noise_gain
    variance = ((density * noise_gain) ** 2 + thermal) * chip.slice.amplifier.noise_bandwidth(load)
    return np.sqrt(np.bincount(chip.amplifiers.neuron, variance))


def _thermal_energy(chip: Chip) -> float:
    return Boltzmann * (zero_Celsius + chip.celsius)


class Drawn(NamedTuple):
    """Arrays of (step, ...)."""

    at_tanh: Floats  # in units of x
    on_state: Floats
    read_noise: Floats  # relative, on each device's current


class Fluctuations:
    """A row a step, from `first_step` on. A source that is off has rows of no width."""

    def __init__(self, chip: Chip, first_step: int) -> None:
        def source(name: str, deviation: float, width: int) -> Noise:
            rng = chip.die.stream(name)
            return Noise(rng, deviation, width if deviation else 0, first_step)

        neurons, at_tanh = chip.network.neurons, amplifier_noise(chip) / chip.read_voltage
        self._amplifier_scale = at_tanh if at_tanh.any() else at_tanh[:0]
        self._amplifier = source("amplifier noise", float(at_tanh.any()), neurons)
        self._hold = source("hold noise", hold_noise(chip) / chip.read_voltage, neurons)
        self._read = source("read noise", chip.read_noise, len(chip.layout))
        self.present = any(noise.width for noise in (self._amplifier, self._hold, self._read))

    def take(self, steps: int) -> Drawn:
        at_tanh = self._amplifier.take(steps) * self._amplifier_scale
        return Drawn(at_tanh, self._hold.take(steps), self._read.take(steps))
