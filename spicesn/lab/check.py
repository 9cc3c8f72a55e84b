"""A device's polarity, range, bounds and read disturb, from its current alone: it may show no state."""

import numpy as np
from scipy.optimize import brentq

from spicesn.base.errors import MachineError, SimulationError, StateRangeError
from spicesn.base.types import Floats, Progress
from spicesn.chip.mapping import usual_conductances
from spicesn.chip.parts import device_of
from spicesn.design import Design
from spicesn.experiment.tools import engine_versions
from spicesn.lab.hysteresis import (
    AMPLITUDES,
    LONGEST,
    SHORTEST,
    START,
    Trace,
    opening_pulse,
    pulse_change,
    reaching,
    sine_loops,
)
from spicesn.lab.results import HIGHEST_READ, CheckResults, DeviceCheck, Disturb, Overdrive
from spicesn.lab.tracer import tracer_for

OFF_BY = 0.01
DAY = 86_400.0  # seconds; ngspice takes no time step longer than about a minute, so years of a subcircuit would be slow
SMALL_SIGNAL, READ_SECONDS = 1e-3, 1e-9
OVERDRIVE = 1e5  # times the pulse that changes the conductance by 1%
PRECISION = 1e-3
POINTS = 200


def check_design(design: Design, progress: Progress) -> DeviceCheck:
    volts, reads = design.clock.read_voltage, design.signal.run_steps
    device = device_of(design)
    with tracer_for(design, device) as trace:
        progress("hysteresis", 0)
        programmable = [_read(trace, state) for state in (0.0, 1.0)]
        amplitude, seconds = opening_pulse(trace) or (AMPLITUDES[0], 1 / np.pi)
        loops = sine_loops(trace, amplitude, seconds, POINTS)
        progress("range and bounds", 0)
        overdrives = [_overdrive(trace, sign, abs(amplitude), device.may_break_down) for sign in (1, -1)]
        progress("read disturb", 0)
        lowest, highest = device.conductance_range()
        states = [_state_with(trace, g) for g in usual_conductances((lowest, highest), design.array.g_max)]
        disturbs = [
            _disturb(trace, state, sign * volts, design.clock.period, reads) for state in states for sign in (1, -1)
        ]
        bends = [_read(trace, state, sign * volts) / _read(trace, state) - 1 for state in states for sign in (1, -1)]
    reached = programmable + [end.conductance for end in overdrives if end.conductance is not None]
    positive, negative = ({"raises": 1, "lowers": -1, "keeps": 0}[end.direction] for end in overdrives)
    results = CheckResults(
        engine=design.engine,
        conductance_range=(min(reached), max(reached)),
        polarity=np.sign(positive - negative).item(),
        bounded=not any(end.failure for end in overdrives),
        overdrives=overdrives,
        loop_hertz=(1 / loops[:, -1, 0]).tolist(),
        loop_openings=[_opening(amps) for amps in loops[:, :, 2]],
        nonlinearity=max(bends, key=abs),
        run_reads=reads,
        disturbs=disturbs,
        reads_to_one_percent=min((case.reads for case in disturbs if case.reads is not None), default=None),
        safe_read_voltage=min((case.safe_volts for case in disturbs if case.safe_volts is not None), default=None),
        versions=engine_versions(design),
    )
    return DeviceCheck(design, results, loops)


def _read(trace: Trace, state: float, volts: float = SMALL_SIGNAL) -> float:
    """The conductance of a device that starts in `state`."""
    return float(trace(np.array([0, READ_SECONDS]), np.full(2, volts), state)[0, 0] / volts)


def _state_with(trace: Trace, conductance: float) -> float:
    ends = [_read(trace, state) - conductance for state in (0.0, 1.0)]
    if ends[0] * ends[1] >= 0:
        return float(np.argmin(np.abs(ends)))
    return brentq(lambda state: _read(trace, state) - conductance, 0, 1, xtol=1e-12, rtol=1e-6)


def _seconds_until_off(trace: Trace, state: float, volts: float, longest: float) -> float:
    return reaching(
        lambda seconds: abs(pulse_change(trace, state, volts, seconds) - 1), OFF_BY, SHORTEST, longest, PRECISION
    )


def _overdrive(trace: Trace, sign: int, amplitude: float, may_break_down: bool) -> Overdrive:
    for volts in (sign * size for size in AMPLITUDES if size >= amplitude):  # the two thresholds may differ
        if (seconds := _seconds_until_off(trace, START, volts, LONGEST)) < np.inf:
            break
    else:
        return Overdrive(volts=volts, seconds=None, direction="keeps", conductance=_read(trace, START), state=None)
    seconds = max(seconds, 1e-18)
    found = Overdrive(
        volts=volts,
        seconds=seconds,
        direction="raises" if pulse_change(trace, START, volts, seconds) > 1 else "lowers",
        conductance=None,
        state=None,
    )
    times = seconds * np.append(0, np.geomspace(30, np.clip(10 * DAY / seconds, 1e3, OVERDRIVE), 40))
    try:
        amps, state = trace(times, np.append(np.full(40, volts), sign * SMALL_SIGNAL), START)[-1]
    except StateRangeError:
        return found.model_copy(update={"failure": "its state leaves [0, 1]"})
    except SimulationError as error:
        if not may_break_down or isinstance(error, MachineError):
            raise
        return found.model_copy(update={"failure": f"the simulation fails ({error})"})
    conductance = float(amps / (sign * SMALL_SIGNAL))
    if conductance < -1e-6 * _read(trace, START):
        return found.model_copy(update={"failure": "its resistance turns negative"})
    shown = None if np.isnan(state) else round(float(state), 6) + 0.0
    return found.model_copy(update={"conductance": max(conductance, 0.0), "state": shown})


def _disturb(trace: Trace, state: float, volts: float, period: float, reads: int) -> Disturb:
    def after_a_run(size: float) -> float:
        return abs(pulse_change(trace, state, np.copysign(size, volts), reads * period) - 1)

    seconds = _seconds_until_off(trace, state, volts, max(DAY, reads * period))
    safe = reaching(after_a_run, OFF_BY, SMALL_SIGNAL, HIGHEST_READ, PRECISION, leap=2)
    return Disturb(
        conductance=_read(trace, state),
        volts=volts,
        reads=seconds / period if seconds < np.inf else None,
        safe_volts=safe if safe < np.inf else None,
    )


def _opening(amps: Floats) -> float | None:
    halves = np.stack([amps[: POINTS // 2 + 1], amps[POINTS // 2 :]])  # each is its own mirror image in voltage
    return None if np.isnan(amps).any() else float(abs(halves - halves[:, ::-1]).max() / (abs(amps).max() or 1))
