"""A design's [variation] from measured resistances: one cell a row, and the same cells some time later."""

from pathlib import Path

import numpy as np
from scipy import stats

from spicesn.base.errors import InputError
from spicesn.base.types import Floats, Ints
from spicesn.design import load_design
from spicesn.experiment.tools import versions
from spicesn.lab.fitting.sweeps import Choice
from spicesn.lab.results import Scatter, VariationFit, VariationResults
from spicesn.tables import Table, read_table
from spicesn.tables.table import listing
from spicesn.tables.units import scale

MIN_CELLS = 10
PERCENTILES = (50, 95, 99)
MAX_LEVELS = 256


def fit_resistances(path: Path, after: Path | None, age: float, column: Choice, target: Choice) -> VariationFit:
    if (after is None) != (not age):
        raise InputError("--after and --age go together: the later file, and the time between the two, as in 30min.")
    table = read_table(path)
    ohms, notes = _resistances(table, column, target), list(table.notes)
    logs = -np.log(ohms)
    changes, keys = {}, {}
    levels = _levels(logs, table, target, notes)
    if levels is not None:
        changes["spread"] = _within(logs, levels)
        keys["spread"] = changes["spread"].std()
    if after is not None:
        later = _resistances(read_table(after), column, target)
        if len(later) != len(ohms):
            raise InputError(
                f"{path} has {len(ohms):,} cells and {after} has {len(later):,}. List the same cells in the same order."
            )
        changes["drift"], decades = -np.log(later) - logs, np.log10(1 + age)
        keys |= {"drift": -changes["drift"].mean() / decades, "drift_spread": changes["drift"].std(ddof=1) / decades}
        notes.append("One age cannot show how drift grows with time: trust these values at this age only.")
    if not keys:
        raise InputError(f"{path}: {notes[-1]}")
    variation = {name: float(f"{value:.4g}") for name, value in keys.items()} | ({"age": age} if age else {})
    try:
        load_design(overrides={"variation": variation})
    except InputError as error:
        raise InputError(f"{path} gives more than a design can hold: {error} Check --target and --age.") from None
    scatters = {name: _scatter(change, ohms) for name, change in changes.items()}
    results = VariationResults(
        file=str(path), cells=len(ohms), variation=variation, scatters=scatters, notes=notes, versions=versions()
    )
    return VariationFit(results, ohms, changes)


def _resistances(table: Table, choice: Choice, target: Choice) -> Floats:
    found = [column for column in table.columns if column.has_values and column.name != target]
    if choice is not None:
        found = [table.column(choice, "--resistance")]
    elif len(found) > 1:
        found = [c for c in found if c.name.lower() in ("r", "resistance") or scale(c.unit, "ohm")] or found
    if len(found) != 1:
        raise InputError(f"{table.path}: set --resistance to the column of resistances: {listing(table.columns)}.")
    (column,) = found
    in_siemens = scale(column.unit, "S")
    values = column.in_si("S" if in_siemens else "ohm")
    column.refuse(values <= 0, "is not above zero. Remove the cells that failed")
    if len(values) < MIN_CELLS:
        raise InputError(f"{table.path} has {len(values)} cells. Bring at least {MIN_CELLS}.")
    return 1 / values if in_siemens else values


def _levels(logs: Floats, table: Table, target: Choice, notes: list[str]) -> Ints | None:
    """Which target each cell was programmed to; None if there seem to be several, in no clear order."""
    if target is not None:
        levels = np.unique(table.column(target, "--target").cells, return_inverse=True)[1]
        if levels.max() >= len(logs) / 2:
            raise InputError(f"--target {target!r} differs for most cells. Name the column of the programmed levels.")
        notes.append(f"The spread is that within each of the {levels.max() + 1} targets.")
        return levels
    places = np.arange(len(logs))
    left = [_within(logs, places % period).var() for period in range(1, min(MAX_LEVELS, len(logs) // 5) + 1)]
    if min(left) < 0.5 * left[0] and len(logs) >= 3 * MIN_CELLS:
        period = 1 + int(np.argmax(np.array(left) <= 1.25 * min(left)))  # its multiples do as well
        notes.append(
            f"The resistances repeat every {period} rows, so they are taken as {period} programmed levels. The spread"
            " is that within each level; if the writes were verified, it is variation.programming_error."
        )
        return places % period
    if np.mean(np.diff(logs) ** 2) < 0.5 * logs.var():
        notes.append(
            "The resistances are sorted or grouped, so their spread is unknown. Name the levels with --target."
        )
        return None
    notes.append("All cells are taken to have had the same target. If they had not, name the levels with --target.")
    return np.zeros_like(places)


def _within(logs: Floats, levels: Ints) -> Floats:
    """Each cell's distance from its level's mean, enlarged for what those means take up."""
    means = np.bincount(levels, logs) / np.bincount(levels)
    return (logs - means[levels]) * np.sqrt(len(logs) / (len(logs) - len(means)))


def _scatter(change: Floats, ohms: Floats) -> Scatter:
    mean, deviation = change.mean(), change.std()
    normal = mean + deviation * stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000)
    measured, modelled = (
        dict(zip(PERCENTILES, np.percentile(abs(np.expm1(values)), PERCENTILES), strict=True))
        for values in (change, normal)
    )
    heavy = deviation > 1e-9 and stats.kurtosis(change) > max(1, 3 * np.sqrt(24 / len(change)))
    thirds = [(ohms[part[0]], ohms[part[-1]], change[part].std()) for part in np.array_split(ohms.argsort(), 3)]
    return Scatter(
        mean=mean,
        deviation=deviation,
        measured=measured,
        modelled=modelled,
        heavy_tails=heavy,
        deviation_by_ohms=thirds,
    )
