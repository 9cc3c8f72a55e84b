"""Samples at a file's times as evenly spaced ones, or the reason why they cannot be."""

from dataclasses import replace

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats, Ints
from spicesn.tables.limits import MAX_ROWS
from spicesn.tables.time_axis import Axis

MIN_SAMPLES = 50
MOST_EMPTY = 0.2  # the share of resampled steps that may bring no new sample


def evenly_spaced(axis: Axis, values: Floats, dt: float | None, notes: list[str]) -> tuple[Floats, float | None]:
    """The values and their step. What was done to them is added to `notes`."""
    kept = _rows_in_order(axis, values, notes)
    axis, values = replace(axis, column=axis.column[kept], times=axis.times[kept]), values[kept]
    times, step, unit = axis.times, axis.mean_step, axis.unit
    tolerance = float(np.clip(_rounding(times), 0.01 * step, 0.3 * step))
    astray = np.abs(times - np.linspace(times[0], times[-1], len(times))) > tolerance
    if astray.any():
        _refuse_unless_resampled(axis, astray, tolerance, dt)
    elif axis.is_index:
        return values, dt
    elif dt is None or abs(dt - step) <= max(1e-4 * step, tolerance / (len(times) - 1)):
        notes.append(f"The samples are {step:.6g}{unit} apart, by {axis.column.label}.")
        return values, dt or step
    elif dt < step:
        raise InputError(
            f"signal.dt = {dt:g} is finer than the step of {axis.column.path}, {step:.6g}{unit}. Points between its"
            " samples follow from their neighbours, and would flatter every forecast. Remove signal.dt, or raise it."
        )
    assert dt is not None
    resampled = _resampled(axis, values, dt)
    notes.append(
        f"Resampled {len(times):,} {'uneven' if astray.any() else 'even'} samples (mean step {step:.6g}{unit})"
        f" to {len(resampled):,} at {dt:g}{unit}, each from the samples up to its own time, without a filter."
    )
    return resampled, dt


def _rows_in_order(axis: Axis, values: Floats, notes: list[str]) -> Ints:
    """Oldest first, with each time once."""
    later, steps = axis.column[1:], np.diff(axis.times)
    direction = -1 if np.median(steps) < 0 else 1
    later.refuse(direction * steps < 0, "goes back in time. Sort the rows of signal.source, or keep one run")
    # Simulators print a time twice where their step is finer than their digits.
    differs = np.abs(np.diff(values)) > 0.01 * np.ptp(values)
    repeats = (steps == 0) & (differs | (np.mean(steps == 0) > 0.2))
    later.refuse(repeats, "repeats the time before it. Keep one row for each time, or write more digits")
    kept = np.flatnonzero(np.append(True, steps != 0))[::direction]
    if len(kept) < len(values):
        notes.append(f"Left out {len(values) - len(kept):,} rows that repeat the row before.")
    if direction < 0:
        notes.append("Reversed the rows, because the file has the newest first.")
    return kept


def _refuse_unless_resampled(axis: Axis, astray: np.ndarray, tolerance: float, dt: float | None) -> None:
    """Uneven times need a `dt`, and none bridges a gap that is longer than itself."""
    later, steps = axis.column[1:], np.diff(axis.times)
    usual = float(np.median(steps))
    odd, said = np.abs(steps - usual) > tolerance, f"the usual step is {usual:.6g}{axis.unit}"
    later.refuse(
        _holes(steps, usual, odd) & (steps > (0 if axis.is_index else dt or 0)),
        f"follows a gap in time: {said}. Fill in the missing rows, cut signal.source there, or delete this column to"
        " take the rows as they are",
    )
    if dt is None or axis.is_index:
        uneven = odd if odd.any() else astray[1:]
        later.refuse(uneven, f"makes the times uneven: {said}. Set signal.dt to resample the series")


def _resampled(axis: Axis, values: Floats, dt: float) -> Floats:
    elapsed = axis.times - axis.times[0]
    count = float(elapsed[-1]) / dt + 1 + 1e-6 if dt > 0 else 0
    if not MIN_SAMPLES <= count < MAX_ROWS + 1:
        raise InputError(
            f"{axis.column.path} spans {elapsed[-1]:.6g}{axis.unit}, so signal.dt = {dt:g} does not give {MIN_SAMPLES}"
            f" to {MAX_ROWS:,} samples. Set signal.dt near the file's mean step, {axis.mean_step:.6g}{axis.unit}."
        )
    wanted, known = np.arange(int(count)), elapsed / dt
    latest = np.searchsorted(known, wanted + 1e-6, side="right") - 1
    if (empty := np.mean(np.diff(latest) == 0)) > MOST_EMPTY:
        raise InputError(
            f"signal.dt = {dt:g} is finer than the steps of {axis.column.path}: {empty:.0%} of its points would bring"
            " no new sample, and flatter every forecast. Raise it towards the file's longest step,"
            f" {np.diff(elapsed).max():.6g}{axis.unit}."
        )
    # Interpolation would give the next sample away. So go on from the latest one, with the slope that the series had
    # over as long a time before it. A shorter chord would magnify the noise of two close samples.
    ahead = wanted - known[latest]
    chord = np.minimum(ahead, known[latest])
    rise = values[latest] - np.interp(known[latest] - chord, known, values)
    return values[latest] + rise * np.divide(ahead, chord, out=np.zeros_like(ahead), where=chord > 0)


def _holes(steps: Floats, usual: float, odd: np.ndarray) -> np.ndarray:
    """Missing rows on an even grid; among uneven times, a step ten times the usual and its neighbours."""
    long = steps > 1.5 * usual
    if (long == odd).all():
        return long
    around = np.pad(steps, 1, mode="reflect")
    return steps > 10 * np.maximum(usual, np.maximum(around[:-2], around[2:]))


def _rounding(times: Floats) -> float:
    """The worth of the last digit, whether times have a fixed number of decimals or of significant digits."""

    def last_digit(numbers: Floats) -> float:
        return next((10.0**-digits for digits in range(13) if (np.round(numbers, digits) == numbers).all()), 0.0)

    sample = np.abs(times[times != 0][:: len(times) // 1000 + 1])
    decades = 10.0 ** np.floor(np.log10(sample.clip(1e-300)))
    significant = last_digit(np.round(sample / decades, 13))
    return max(last_digit(sample), significant * decades.max() if significant <= 1e-3 else 0)
