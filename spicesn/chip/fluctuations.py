"""The noise that the circuit adds to the network's own: drawn once a period, the same for every engine."""

import numpy as np
from scipy.constants import Boltzmann, zero_Celsius

from spicesn.base.randomness import stream
from spicesn.base.types import Floats
from spicesn.chip.chip import Chip
from spicesn.esn.noise import Noise


def hold_noise(chip: Chip) -> float:
    """Volts rms on a held state. It has passed two switched capacitors, and each leaves its own kT/C."""
    capacitance = chip.design.periphery.hold_capacitance
    return float(np.sqrt(2 * _thermal_energy(chip) / capacitance)) if capacitance else 0.0


def amplifier_noise(chip: Chip) -> Floats:
    """(neuron,): volts rms at each tanh, from the amplifiers' input noise and their resistors' thermal noise."""
    periphery, amplifiers = chip.design.periphery, chip.amplifiers
    if not (periphery.amplifier_noise and periphery.amplifier_bandwidth):
        return np.zeros(chip.network.neurons)
    conductance = chip.conductance(chip.cells.states)
    cells = conductance / (1 + conductance * chip.cells.series)
    load = amplifiers.fixed.sum(axis=0) + np.bincount(
        amplifiers.index(chip.layout.column_line), cells, len(amplifiers.line)
    )
    noise_gain = 1 + amplifiers.feedback_resistance * load
    thermal = 4 * _thermal_energy(chip) * amplifiers.feedback_resistance * noise_gain
    density = np.bincount(amplifiers.column // 2, (periphery.amplifier_noise * noise_gain) ** 2 + thermal)
    return np.sqrt(density * np.pi / 2 * periphery.amplifier_bandwidth)  # the noise bandwidth of one pole


def _thermal_energy(chip: Chip) -> float:
    return Boltzmann * (zero_Celsius + chip.design.variation.temperature)


class Fluctuations:
    """A row a step, from `first_step` on. A source that is off has rows of no width."""

    def __init__(self, chip: Chip, first_step: int) -> None:
        def source(name: str, deviation: float, width: int) -> Noise:
            rng = stream(name, chip.design.seed, chip.design.die)
            return Noise(rng, deviation, width if deviation else 0, first_step)

        neurons, at_tanh = chip.network.neurons, amplifier_noise(chip) / chip.read_voltage
        self._amplifier_scale = at_tanh if at_tanh.any() else at_tanh[:0]
        self._amplifier = source("amplifier noise", float(at_tanh.any()), neurons)
        self._hold = source("hold noise", hold_noise(chip) / chip.read_voltage, neurons)
        self._read = source("read noise", chip.design.variation.read_noise, len(chip.layout))
        self.present = any(noise.width for noise in (self._amplifier, self._hold, self._read))

    def take(self, steps: int) -> tuple[Floats, Floats, Floats]:
        """Inside each tanh and on each held state, in units of x; and relative, on each device's current."""
        return self._amplifier.take(steps) * self._amplifier_scale, self._hold.take(steps), self._read.take(steps)
