"""A device under the user's drive, to an accuracy that does not depend on how its points are spaced."""

from pathlib import Path

import numpy as np

from spicesn.base.errors import InputError, SimulationError, StateRangeError
from spicesn.base.types import Floats, Ints
from spicesn.chip.parts import device_of
from spicesn.design import Design
from spicesn.experiment.backends import backend_of
from spicesn.lab.hysteresis import Trace
from spicesn.lab.tracer import subdivided, tracer_for
from spicesn.tables import read_table

TOLERANCE = 5e-6  # between two refinements: in x, and in current over its peak
FINENESS = (8, 32, 128, 512, 2048)  # pieces for each full swing of voltage or state
MAX_VOLTS = 1e3
MAX_UNEVENNESS = 1e7
MAX_SUBCIRCUIT_SECONDS = 4e7  # ngspice takes no time step longer than about a minute
NEAR_END, NUDGE = 1e-6, 1e-10


def read_drive(path: Path) -> tuple[Floats, Floats]:
    """The columns t and v; in a file without names, the first two."""
    table = read_table(path)
    names = {column.name.lower(): column for column in table.columns}
    t, v = (names.get(short) or names.get(long) for short, long in (("t", "time"), ("v", "voltage")))
    if set(names) == {""} and len(table.columns) == 2:
        t, v = table.columns
    if not (t and v):
        raise InputError(f"{path} has no column {'v' if t else 't'!r}. Start it with the line t,v: seconds and volts.")
    times, volts = t.in_si("s"), v.in_si("V")
    t.refuse(np.append(False, np.diff(times) <= 0), "is not after the time before it. Give each step a rise time")
    return times, volts


def trace_design(design: Design, times: Floats, volts: Floats, state: float) -> Floats:
    """(point, [t, v, i, x])."""
    _check_drive(times, volts, state)
    device = device_of(design)
    in_one_transient = backend_of(design).is_ngspice and not device.can_be_paced
    if in_one_transient and np.ptp(times) > MAX_SUBCIRCUIT_SECONDS:
        raise InputError(f"--drive lasts {np.ptp(times):.3g} s; a subcircuit can be traced for a year. Shorten it.")
    if in_one_transient and np.diff(times).max() > MAX_UNEVENNESS * np.diff(times).min():
        raise InputError(
            f"A subcircuit runs in one transient, whose intervals may differ by a factor of {MAX_UNEVENNESS:g} at most."
            " Add points to the long intervals of --drive, or slow its edges."
        )
    elapsed, drive, given = _with_zero_crossings(times - times[0], volts)
    with tracer_for(design, device) as trace:
        try:
            samples = _converged(trace, elapsed, drive, state)
        except StateRangeError:
            if device.sticks_at_its_ends:  # only rounding takes it past one
                raise _lost("an end") from None
            raise
        if not in_one_transient:
            _refuse_lost_state(trace, elapsed, drive, samples[:, 1])
            # ngspice reads its first point a share of the longest interval late.
            samples[0] = trace(np.array([0, 1e-12]), np.full(2, volts[0]), state)[0, 0], state
            samples[:, 1] = samples[:, 1].clip(0, 1)  # rounding only: the engines refuse more
    return np.column_stack([times, volts, samples[given]])


def _check_drive(times: Floats, volts: Floats, state: float) -> None:
    if not 0 <= state <= 1:
        raise InputError(f"--state {state:g} is not a state. Give a number from 0 to 1.")
    if times.ndim != 1 or times.shape != volts.shape or len(times) < 2:
        raise InputError("--drive needs at least two points, each a time and a voltage. Add the time at which it ends.")
    if not (np.isfinite(times).all() and (np.diff(times - times[0]) >= 1e-18).all() and np.ptp(times) <= 1e12):
        raise InputError("The times of --drive must rise, by 1e-18 s or more, over at most 1e12 s. Check their unit.")
    if not (abs(volts) <= MAX_VOLTS).all():
        raise InputError(f"The voltages of --drive must lie within +-{MAX_VOLTS:g} V. Check their unit.")


def _with_zero_crossings(times: Floats, volts: Floats) -> tuple[Floats, Floats, Ints]:
    """The state turns round there, so that is where it may be out of range unseen."""
    k = np.flatnonzero(volts[:-1] * volts[1:] < 0)
    share = volts[k] / (volts[k] - volts[k + 1])
    crossings = (times[k] + share * np.diff(times)[k])[abs(share - 0.5) < 0.499]  # the rest have a point close by
    merged = np.union1d(times, crossings)
    return merged, np.interp(merged, times, volts), np.searchsorted(merged, times)


def _converged(trace: Trace, times: Floats, volts: Floats, state: float) -> Floats:
    """Cut the intervals in which much happens ever finer, until the answer stands still."""
    samples, points = trace(times, volts, state), len(times)
    swing = abs(np.diff(volts)) / (abs(volts).max() or 1)
    for fineness in FINENESS:
        peak = abs(samples[:, 0]).max() or 1
        moves = np.maximum(swing, np.nanmax(abs(np.diff(samples / [peak, 1], axis=0)), axis=1))
        most = np.diff(times) / np.spacing(times[1:]) / 4  # that a float can tell apart
        *drive, given = subdivided(times, volts, np.ceil(np.minimum(fineness * moves, most)).clip(1).astype(int))
        if len(drive[0]) == points:
            if fineness > FINENESS[1]:
                return samples
            continue
        coarse, samples, points = samples, trace(drive[0], drive[1], state)[given], len(drive[0])
        change = np.nanmax(abs(samples - coarse)[1:] / [peak, 1])
        if change <= TOLERANCE:
            return samples
    raise SimulationError(
        f"The trace still changes by {change:.1g} as its time step is refined, so it cannot be trusted."
        " Drive the device less hard, or try the other --engine."
    )


def _refuse_lost_state(trace: Trace, times: Floats, volts: Floats, states: Floats) -> None:
    """Where a window is zero at an end, the way back depends on digits of x that no simulator keeps."""
    for end in (0, 1):
        room = abs(states - end)
        k = int(room.argmin())
        if room[k] < NEAR_END and states[0] != end and k < len(times) - 1:
            once, nudged = (trace(times[k:], volts[k:], abs(end - room[k] - more))[:, 1] for more in (0, NUDGE))
            if abs(nudged - once).max() > 1e-4:
                raise _lost(f"{end} after {times[k]:.3g} s")


def _lost(place: str) -> SimulationError:
    return SimulationError(
        f"The state reaches {place}, where this window holds it, and when it comes back is then decided by rounding."
        ' Drive it less hard, or use device.window = "biolek".'
    )
