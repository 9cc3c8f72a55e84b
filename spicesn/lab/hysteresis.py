"""A device's hysteresis loops, found by tracing alone, so that they work for a device that has no equations."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import product

import numpy as np

from spicesn.base.errors import MachineError, SimulationError, StateRangeError, tolerating_failure
from spicesn.base.types import Floats
from spicesn.devices.part import DevicePart
from spicesn.spice.bench import UnmodelledError

Trace = Callable[[Floats, Floats, float], Floats]
"""From times, volts and a first state to (point, [current, state]). The state is NaN if the device shows none."""
Tracer = Callable[[DevicePart, Floats, Floats, float], Floats]

START = 0.3
POINTS = 72  # in a cycle
AMPLITUDES = (1.0, 2.0, 4.0, 8.0)  # volts
OPENINGS = (0.4, 0.02)  # changes of ln(conductance): a wide loop or, if the range is too narrow for that, a slim one
SHORTEST, LONGEST = 1e-10, 1e4  # seconds, of the pulses that are tried


def hysteresis_loops(trace: Tracer, device: DevicePart) -> Floats:
    """(loop, point, [t, v, i, x]): one cycle of a sine at the frequency that opens the loop, and at faster ones."""
    bound, pulse = partial(trace, device), None
    with suppress(UnmodelledError):  # a run that only reads its devices can do without their loops
        pulse = opening_pulse(bound)
    return sine_loops(bound, *(pulse or (AMPLITUDES[0], 1 / np.pi)))


def sine_loops(trace: Trace, volts: float, seconds: float, points: int = POINTS) -> Floats:
    """The slowest sine does in half a cycle about what this pulse does. A loop that fails has NaN for i and x."""
    phase, frequency = np.linspace(0, 1, points + 1), float(f"{1 / (np.pi * seconds):.2g}")
    sine, loops = volts * np.sin(2 * np.pi * phase), np.full((3, points + 1, 4), np.nan)
    for loop, faster in zip(loops, (1, 3, 30), strict=True):
        loop[:, 0], loop[:, 1] = phase / (faster * frequency), sine
        with tolerating_failure(), suppress(UnmodelledError):
            loop[:, 2:] = trace(loop[:, 0], sine, START)
    return loops


def opening_pulse(trace: Trace) -> tuple[float, float] | None:
    """The volts and seconds of the mildest pulse that clearly changes the conductance; None if none does."""

    @cache
    def effect(volts: float, seconds: float) -> float:
        return abs(np.log(max(pulse_change(trace, START, volts, seconds), 1e-30)))

    for amplitude, opening, sign in product(AMPLITUDES, OPENINGS, (1, -1)):
        with tolerating_failure():
            seconds = reaching(partial(effect, sign * amplitude), opening, SHORTEST, LONGEST, precision=0.2)
            if 0 < seconds < np.inf:
                return sign * amplitude, seconds
    return None


def pulse_change(trace: Trace, state: float, volts: float, seconds: float) -> float:
    """The conductance after a pulse over that before it, both at the pulse's own voltage."""
    before, after = trace(np.array([0, seconds]), np.full(2, volts), state)[:, 0]
    return float(after / before) if before else 1.0


def reaching(
    effect: Callable[[float], float], target: float, first: float, last: float, precision: float, leap: float = 1e6
) -> float:
    """The cause whose `effect`, which grows with it, is just short of `target`; infinite if none up to `last` is.

    It approaches from below, by factors of at most `leap`: a device that is driven too far can end the simulation.
    """
    low, high, cause, at_low, failure = 0.0, np.inf, first, 0.0, None
    while high > low * (1 + precision):
        try:
            reached, error = effect(cause), None
        except MachineError:
            raise
        except SimulationError as caught:
            reached, error = np.inf, None if isinstance(caught, StateRangeError) else caught
        if target * (1 - precision) <= reached <= target:
            return cause
        if reached < target:
            if high == np.inf and (cause >= last or 1e-6 < reached < at_low * (1 + 1e-6)):  # or it has saturated
                return np.inf
            low, at_low = cause, reached
        else:
            high, failure = cause, error
        guess = cause * np.clip(
            target * (1 - precision / 2) / (reached + 1e-30), 1e-3, min(leap, 1e3) if reached > 1e-12 else leap
        )
        if high == np.inf:
            cause = min(max(guess, 1.2 * cause), last)
        elif low:
            cause = np.sqrt(low * high)
        elif error or high < 1e-12 * first:
            break
        else:
            cause = min(guess, cause / 1.2)
    if failure:
        raise failure
    return float(low)
