"""Single devices under a given voltage, with no array around them."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from spicesn.base.compiling import inner
from spicesn.base.types import Floats
from spicesn.devices.model import STATE_SLACK
from spicesn.devices.part import DevicePart
from spicesn.engines.native.array import MAX_SUBSTEPS, OK, OUT_OF_RANGE, TOO_FAST
from spicesn.engines.native.engine import failure
from spicesn.engines.native.law import Law, Parameters, compile_for, evaluate, law_from

TOLERANCE = 1e-9


def trace_device(
    device: DevicePart, times: Floats, volts: Floats, state: float, tolerance: float = TOLERANCE
) -> Floats:
    """(point, 2): one device's current and state under a voltage that is linear between the given points."""
    law = law_from(device.model_up_to(float(np.abs(volts).max())))
    return trace_law(law, times, np.asarray(volts)[None], np.array([state]), tolerance)[0]


def trace_law(law: Law, times: Floats, volts: Floats, states: Floats, tolerance: float = TOLERANCE) -> Floats:
    """(device, point, 2), for devices that start in `states` and see `volts` (device, point)."""
    samples = np.empty((*volts.shape, 2))
    arrays = (np.array(values, dtype=float, order="C") for values in (times, volts, states))
    if status := _tracer(law.key)(law.parameters, *arrays, tolerance, samples):
        raise failure(status, law.out_of_range)
    return samples


@inner
def _follow_ramp(
    key: int,
    parameters: Parameters,
    state: float,
    volts: float,
    end_volts: float,
    seconds: float,
    tolerance: float,
) -> tuple[float, int]:
    """Bogacki and Shampine's third-order pair."""
    ramp, left, step = (end_volts - volts) / seconds, seconds, seconds
    a = evaluate(key, parameters, state, volts)[1]
    for _ in range(MAX_SUBSTEPS):
        now = end_volts - ramp * left
        b = evaluate(key, parameters, state + step / 2 * a, now + ramp * step / 2)[1]
        c = evaluate(key, parameters, state + step * 3 / 4 * b, now + ramp * step * 3 / 4)[1]
        trial = state + step * (2 * a + 3 * b + 4 * c) / 9
        _, d, weight = evaluate(key, parameters, trial, now + ramp * step)
        error = weight * step * abs(-5 * a / 72 + b / 12 + c / 9 - d / 8) / tolerance
        if abs(trial - state) > 0.1 or math.isnan(error):  # a long leap can land on a small estimate by chance
            error = 1e3
        if error <= 1:
            state, a, left = trial, d, left - step
            if abs(state - 0.5) > 0.5 + STATE_SLACK:
                return state, OUT_OF_RANGE
            end = 1.0 if state > 0.5 else 0.0
            arriving = abs(end - state) < 10 * tolerance and (end - state) * a > 0
            # A window makes its end stiff: a state that only nears it would keep the steps short for ever.
            if arriving and evaluate(key, parameters, end, now + ramp * step)[1] == 0:
                state, a = end, 0.0
            if left <= 0:
                return state, OK
        step = min(left, step * min(4.0, max(0.05, 0.9 * (error + 1e-12) ** (-1 / 3))))
    return state, TOO_FAST


@cache
def _tracer(key: int) -> Callable[..., int]:
    def trace(
        parameters: Parameters, times: Floats, volts: Floats, states: Floats, tolerance: float, samples: Floats
    ) -> int:
        for device in range(len(states)):
            state, drive = states[device], volts[device]
            for k in range(len(times)):
                if k:
                    state, status = _follow_ramp(
                        key, parameters, state, drive[k - 1], drive[k], times[k] - times[k - 1], tolerance
                    )
                    if status != OK:
                        return status
                samples[device, k, 0], samples[device, k, 1] = evaluate(key, parameters, state, drive[k])[0], state
        return OK

    return compile_for(key, trace)
