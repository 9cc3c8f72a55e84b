"""From `[signal]` to raw columns of input and target."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.keys import suggestion
from spicesn.base.types import Floats
from spicesn.tables import checksum, read_table
from spicesn.tables.series import Series, series_in
from spicesn.tasks.keys import SYSTEMS, Columns, Signal, system_name
from spicesn.tasks.signals import maps
from spicesn.tasks.signals.flows import FLOWS

MAX_FINE_STEPS = 2e8  # of a system's integration: about ten seconds


@dataclass(frozen=True)
class Source:
    """Arrays of (step, channel). With no targets, the inputs' next values are forecast."""

    title: str
    inputs: Floats
    targets: Floats | None = None
    dt: float | None = None
    lyapunov: float | None = None  # the largest exponent, for a unit of the signal's time
    notes: tuple[str, ...] = ()


def generate(signal: Signal, samples: int, rng: np.random.Generator) -> Source:
    name = system_name(signal.source)
    if name in ("narma10", "memory"):
        if signal.column or signal.target:
            raise InputError(f"{name} has its own input and target: remove signal.column and signal.target.")
        if name == "narma10":
            points = maps.narma10(samples, rng)
            return Source("NARMA10", points[:, :1], points[:, 1:])
        noise = rng.uniform(-1, 1, signal.delays + samples)
        delayed = np.lib.stride_tricks.sliding_window_view(noise, signal.delays + 1)[:, ::-1]
        return Source("past inputs", delayed[:, :1], delayed[:, 1:])
    if name == "henon":
        title, dt, lyapunov, points = "Hénon", 1.0, 0.419, maps.henon(samples, rng)
        if signal.dt not in (None, 1):
            raise InputError(f"signal.dt = {signal.dt:g}, but Hénon is a map. Remove signal.dt.")
    elif name == "mackey-glass":
        title, lyapunov = "Mackey-Glass", 0.0052
        dt = _step(signal, 1.0, lyapunov, samples / 0.01)  # it keeps its fine steps, so it is allowed fewer
        points = maps.mackey_glass(samples, dt, rng)
    else:
        flow = FLOWS[name]
        title, lyapunov, dt = flow.title, flow.lyapunov, _step(signal, flow.dt, flow.lyapunov, samples / flow.fine_step)
        points = flow.sample(samples, dt, rng)
    inputs = points[:, _coordinates("signal.column", 1 if signal.column is None else signal.column, points.shape[1])]
    targets = (
        None if signal.target is None else points[:, _coordinates("signal.target", signal.target, points.shape[1])]
    )
    return Source(title, inputs, targets, dt, lyapunov)


def read(signal: Signal) -> Source:
    path = Path(signal.source)
    if not path.is_absolute():  # `load_design` has made absolute whatever looks like a path
        raise InputError(
            f"signal.source = {signal.source!r} is not a known system.{suggestion(signal.source, SYSTEMS)}"
            f" The systems are {', '.join(SYSTEMS)}; for a file without an extension, write ./NAME."
        )
    wanted = (*(_listed(signal.column) or [None]), *_listed(signal.target))
    columns = _series(path, checksum(path), wanted, signal.dt)
    steps = min(len(series.values) for series in columns)
    values = np.column_stack([series.values[:steps] for series in columns])
    targets = None if signal.target is None else values[:, signal.channels :]
    notes = tuple(dict.fromkeys(note for series in columns for note in series.notes))
    return Source(columns[0].title, values[:, : signal.channels], targets, columns[0].dt, notes=notes)


@lru_cache(maxsize=2)  # a run asks several times, and a study for every case
def _series(path: Path, _checksum: str, columns: tuple[int | str | None, ...], dt: float | None) -> list[Series]:
    table = read_table(path)
    return [series_in(table, column, dt) for column in columns]


def _step(signal: Signal, usual: float, lyapunov: float, fine_steps_per_dt: float) -> float:
    dt, longest = signal.dt or usual, min(2 / lyapunov, MAX_FINE_STEPS / fine_steps_per_dt)
    if not 1e-4 * usual <= dt <= longest:
        raise InputError(
            f"signal.dt = {dt:g} is out of range for {signal.source} at this length."
            f" Use {1e-4 * usual:g} to {longest:.2g}; the usual step is {usual:g}."
        )
    return dt


def _listed(columns: Columns | None) -> list[int | str | None]:
    return [] if columns is None else list(columns) if isinstance(columns, tuple) else [columns]


def _coordinates(key: str, columns: Columns, count: int) -> list[int]:
    index = {name: k for k in range(count) for name in ("xyz"[k], str(k + 1), f"z{k + 1}")}
    try:
        return [index[str(column).strip().lower()] for column in _listed(columns)]
    except KeyError as error:
        raise InputError(f"{key} = {error}: this system has {', '.join('xyz'[:count])}, or 1 to {count}.") from None
