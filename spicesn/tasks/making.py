"""From a design's signal to its task: the series, standardised, and cut into washout, training and held-out parts."""

from functools import lru_cache

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.randomness import stream
from spicesn.base.types import Floats
from spicesn.tasks.forecast import Forecast
from spicesn.tasks.inference import Inference
from spicesn.tasks.keys import LENGTH_KEYS, Signal, system_name
from spicesn.tasks.memory import Memory
from spicesn.tasks.signals import sources
from spicesn.tasks.task import Task

VALIDATION_SHARE = 0.25  # of a file's training part
TASKS: dict[str, type[Task]] = {task.name: task for task in (Forecast, Inference, Memory)}


def task_type(signal: Signal) -> type[Task]:
    source = system_name(signal.source)
    if source == "memory":
        return Memory
    return Forecast if signal.target is None and source != "narma10" else Inference


def make_task(signal: Signal, seed: int, validation: bool = False) -> Task:
    """A validation task has no held-out sample: it is another trajectory, or a file's training part."""
    if not signal.is_file:
        return _system_task(signal, seed, validation)
    source = sources.read(signal)
    samples = len(source.inputs) - (source.targets is None)
    fitted = _fit(signal, samples)
    notes = _length_notes(signal, fitted, len(source.inputs))
    if not validation:
        return _cut(source, fitted, fitted.held_out_steps, notes)
    span = max(2, round(VALIDATION_SHARE * fitted.train_steps))
    lengths = {
        "resync_steps": min(fitted.resync_steps, span // 2),
        "forecast_steps": min(fitted.forecast_steps, span // 2),
    }
    return _cut(source, fitted.model_copy(update={"train_steps": fitted.train_steps - span, **lengths}), span, notes)


def _length_notes(signal: Signal, fitted: Signal, samples: int) -> tuple[str, ...]:
    changed = [f"{name} {length:,}" for name, length in fitted if length != getattr(signal, name)]
    if changed:
        return (f"Shortened to fit the {samples:,} samples of the signal: {', '.join(changed)}.",)
    if (used := fitted.training_end + fitted.held_out_steps + 1) < samples:
        return (
            f"Used the first {used:,} of {samples:,} samples. Raise signal.train_steps or signal.forecasts for more.",
        )
    return ()


@lru_cache(maxsize=16)
def _system_task(signal: Signal, seed: int, validation: bool) -> Task:
    samples = signal.training_end + signal.held_out_steps + 1
    source = sources.generate(signal, samples, stream("validation signal" if validation else "signal", seed))
    return _cut(source, signal.model_copy(update={"dt": source.dt}), signal.held_out_steps, ())


def _cut(source: sources.Source, schedule: Signal, held_out: int, notes: tuple[str, ...]) -> Task:
    """The forecasts are spread evenly over the `held_out` steps after training."""
    end = schedule.training_end

    def standardised(series: Floats) -> Floats:
        scale = series[:end].std(axis=0)
        if not (scale > 1e-12 * abs(series[:end]).max(axis=0)).all():
            raise InputError(f"The first {end:,} samples of {source.title} are constant. Raise signal.train_steps.")
        return np.ascontiguousarray((series[: end + held_out + 1] - series[:end].mean(axis=0)) / scale)

    inputs = standardised(source.inputs)
    starts = np.linspace(end + schedule.resync_steps, end + held_out - schedule.forecast_steps, schedule.forecasts)
    lyapunov = source.lyapunov if source.targets is None else None
    return task_type(schedule)(
        title=source.title,
        inputs=inputs[: end + held_out],
        targets=inputs[1:] if source.targets is None else standardised(source.targets),
        schedule=schedule,
        starts=tuple(starts.round().astype(int).tolist()),
        dt=source.dt,
        lyapunov_steps=1 / (lyapunov * source.dt) if lyapunov and source.dt else None,
        notes=source.notes + notes,
    )


def _fit(signal: Signal, samples: int) -> Signal:
    """Shrink the lengths that the user has not set until they fit: the held-out ones first, to a third of the file."""

    def shrunk(schedule: Signal, floors: dict[str, int], share: float) -> Signal:
        free = floors.keys() - signal.model_fields_set
        return schedule.model_copy(
            update={name: max(floors[name], int(share * getattr(schedule, name))) for name in free}
        )

    fitted = signal
    while fitted.training_end + fitted.held_out_steps > samples:
        forecasts = shrunk(fitted, {"forecast_steps": 5, "resync_steps": 20}, 0.95)
        options = [shrunk(fitted, {"washout": 10, "train_steps": 20}, 0.995), forecasts]
        if fitted.held_out_steps > samples / 3:
            options = [forecasts, shrunk(fitted, {"forecasts": 1}, 0.95), *options]
        smaller = next(
            (option for option in [*options, shrunk(fitted, {"forecasts": 1}, 0.95)] if option != fitted), None
        )
        if smaller is None:
            stated = ", ".join(f"signal.{name}" for name in LENGTH_KEYS if name in signal.model_fields_set)
            remedy = f"Lower {stated}, or remove them so that they shrink to fit" if stated else "Use a longer series"
            raise InputError(
                f"The signal gives {samples:,} steps, but washout, training and forecasts need"
                f" {fitted.training_end + fitted.held_out_steps:,}. {remedy}."
            )
        fitted = smaller
    return fitted
