"""A device's hysteresis loop."""

from collections.abc import Callable

import numpy as np
import sympy

from spicesn.base.types import Floats
from spicesn.devices import Device
from spicesn.devices.model import v, x

Tracer = Callable[[Device, Floats, Floats, float], Floats]
START = 0.3
POINTS = 200  # in a cycle


def hysteresis_loops(trace: Tracer, device: Device, amplitude: float = 1.0) -> Floats:
    """(loop, point, [t, v, i, x]): one cycle of a sine at the frequency that opens the loop, and at faster ones."""
    rate = sympy.lambdify(v, device.rate_under_voltage().subs(device.values).subs(x, START))
    speed = max(abs(float(rate(amplitude))), abs(float(rate(-amplitude)))) or 1.0
    phase = np.linspace(0, 1, POINTS + 1)
    volts = amplitude * np.sin(2 * np.pi * phase)
    loops = []
    for faster in (1, 3, 30):
        times = phase / float(f"{faster * speed:.1g}")
        loops.append(np.column_stack([times, volts, trace(device, times, volts, START)]))
    return np.stack(loops)
