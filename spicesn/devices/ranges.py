"""What follows from a device's conductance, which rises or falls steadily with its state."""

from collections.abc import Callable

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats


def state_with(conductance: Callable[[Floats], Floats], wanted: Floats) -> Floats:
    """By bisection."""
    distinct, index = np.unique(wanted, return_inverse=True)
    rising = conductance(np.ones(1)) > conductance(np.zeros(1))
    states = np.full(len(distinct), 0.5)
    for halving in range(2, 54):
        states += np.where((conductance(states) < distinct) == rising, 1, -1) * 0.5**halving
    return states[index]


def within_measured(ends: Floats, measured_ohms: tuple[float, ...] | None) -> tuple[float, float]:
    """The lowest and the highest conductance, from those at the model's two `ends`."""
    lowest, highest = sorted(ends)
    if measured_ohms:
        lowest, highest = max(lowest, 1 / measured_ohms[1]), min(highest, 1 / measured_ohms[0])
        if lowest >= highest:
            raise InputError("device.measured_range lies outside the model's range. Correct it, or remove it.")
    return lowest, highest
