"""A measured sweep from a file: which columns are time, voltage and current."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.tables import Column, Table, read_table
from spicesn.tables.table import listing
from spicesn.tables.units import scale

Choice = str | int | None
MIN_POINTS, MAX_POINTS = 20, 200_000
MAX_VOLTS = 100.0

_KINDS = {  # by option: the unit, and the words that name such a column
    "--time": ("s", r"t|times?|timestamp|seconds?"),
    "--voltage": ("V", r"[vu]|volts?|voltage|bias|v(?:meas|in|d|app\w*)"),
    "--current": ("A", r"i|amps?|current|i(?:meas|d)"),
}


@dataclass(frozen=True)
class Sweep:
    path: Path
    times: Floats  # without a time column, one second in all
    volts: Floats  # across the device
    amps: Floats
    timed: bool
    sensed: bool  # the current comes from a voltage channel, which has an offset
    notes: list[str]


def read_sweep(path: Path, time: Choice, voltage: Choice, current: Choice, sense: Choice, series: float) -> Sweep:
    """`voltage` is across the device and the `series` ohms together; `sense` is across those ohms alone."""
    if sense is not None and (current is not None or not series):
        raise InputError(
            "--sense is the voltage across a series resistor: give its ohms with --series, and no --current."
        )
    table = read_table(path)
    chosen = {
        option: table.column(choice, option)
        for option, choice in {"--time": time, "--voltage": voltage, "--current": current, "--sense": sense}.items()
        if choice is not None
    }
    if len({column.number for column in chosen.values()}) < len(chosen):
        raise InputError(f"Two of {', '.join(chosen)} name the same column. Choose among: {listing(table.columns)}.")
    for option in ("--voltage", "--current", "--time") if sense is None else ("--voltage", "--time"):
        if option not in chosen and (found := _find(table, option, list(chosen.values()))):
            chosen[option] = found
    notes = [
        *table.notes,
        "Read " + ", ".join(f"{column.label} as {option}" for option, column in chosen.items()) + ".",
    ]
    values = {option: column.in_si(_KINDS.get(option, "V")[0], gaps=True) for option, column in chosen.items()}
    whole = np.asarray(np.isfinite(list(values.values())).all(axis=0))
    if not MIN_POINTS <= whole.sum() <= MAX_POINTS:
        raise InputError(
            f"{path} has {whole.sum():,} complete rows, and a fit takes {MIN_POINTS} to {MAX_POINTS:,}."
            " Bring a few whole cycles."
        )
    if not whole.all():
        notes.append(f"{(~whole).sum():,} rows with an empty or overloaded cell were left out.")
    amps = values["--current"][whole] if sense is None else values["--sense"][whole] / series
    volts = values["--voltage"][whole]
    if not (np.ptp(amps) and volts.any()):
        raise InputError(f"{path}: the current never changes, or the voltage is 0. Check --voltage and --current.")
    if sense is None:
        amps = _signed(volts, amps, notes)
    else:
        notes.append("A constant is fitted to the current too, for the channel's offset.")
    if _in_compliance(volts, amps):
        notes.append("The current stays at a limit, as under compliance: there the voltage may not be the device's.")
    volts = volts - series * amps
    if (peak := abs(volts).max()) > MAX_VOLTS:
        raise InputError(f"{path} puts {peak:.3g} V across the device. Check --series, or give a unit, as in V (mV).")
    if np.ptp(volts) and np.cov(volts, amps)[0, 1] <= 0:
        raise InputError(f"{path}: the current falls as the device's voltage rises. Check the columns and --series.")
    if "--time" in chosen:
        times = _rising(chosen["--time"][whole], values["--time"][whole], notes)
    else:
        times = np.linspace(0, 1, len(volts))
        notes.append("There is no time column, so rates cannot be fitted. The rows are taken as evenly spaced.")
    return Sweep(path, times, volts, amps, "--time" in chosen, sense is not None, notes)


def _find(table: Table, option: str, taken: list[Column]) -> Column | None:
    unit, words = _KINDS[option]
    free = [column for column in table.columns if column not in taken and column.has_values]
    named = [c for c in free if any(re.fullmatch(words, word) for word in re.findall(r"[a-z]+", c.name.lower())[:2])]
    measured = [column for column in free if column.unit and scale(column.unit, unit)]
    found = [column for column in named if column in measured] or named or measured
    if len(found) > 1 or not (found or option == "--time"):
        raise InputError(
            f"{table.path} has {'more than one' if found else 'no'} column that is clearly the {option[2:]}."
            f" Set {option} to one of these: {listing(found or table.columns)}."
            + ("" if option == "--time" else " For two scope channels, give --voltage, --sense and --series.")
        )
    return found[0] if found else None


def _signed(volts: Floats, amps: Floats, notes: list[str]) -> Floats:
    peak = abs(volts).max()
    if amps.min() >= 0 and volts.min() < -0.2 * peak and np.median(amps[volts < -0.1 * peak]) > 3 * amps.min():
        notes.append("The current is never negative, so it was taken as a size and given the voltage's sign.")
        return amps * np.sign(volts)
    if np.dot(volts, amps) < 0 and np.cov(volts, amps)[0, 1] <= 0:
        notes.append("The current flows against the voltage, as a source reports it, so its sign was changed.")
        return -amps
    return amps


def _in_compliance(volts: Floats, amps: Floats) -> bool:
    for limit in (amps.max(), amps.min()):
        held = volts[abs(amps - limit) <= 1e-3 * abs(limit)]
        if len(held) >= 5 and abs(limit) > 0.01 * abs(amps).max() and np.ptp(held) > 0.1 * abs(volts).max():
            return True
    return False


def _rising(column: Column, times: Floats, notes: list[str]) -> Floats:
    """From zero, with sweeps that each start their own clock joined."""
    steps = np.diff(times)
    column.refuse(np.append(False, steps == 0), "repeats the time before it. Save the times with more digits")
    if (steps < 0).sum() > len(times) / MIN_POINTS:
        column.refuse(np.append(False, steps < 0), "goes back in time. Sort the rows, or choose another --time")
    if restarts := (steps < 0).sum():
        notes.append(f"The time starts again {restarts} times: those sweeps are taken to follow one another at once.")
    return np.append(0, np.cumsum(np.where(steps < 0, np.median(steps), steps)))
