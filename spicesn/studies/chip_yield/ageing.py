"""How forecasts decay with age and with reads, when W_out is left as first trained and when it is trained again."""

from dataclasses import replace
from itertools import takewhile
from typing import Literal

import numpy as np

from spicesn.base.errors import MachineError, SimulationError, StateRangeError
from spicesn.base.record import Record
from spicesn.base.types import Floats
from spicesn.chip import Chip
from spicesn.design import Design, load_design
from spicesn.engines.native.engine import NativeEngine
from spicesn.experiment.cases import Runner
from spicesn.experiment.comparison import Trial, pooled
from spicesn.experiment.passing import passes
from spicesn.experiment.protocol import Experiment
from spicesn.experiment.results import Figures
from spicesn.experiment.trials import Case, trial_of
from spicesn.tasks.keys import Spec

DIES = 5
AGES = (0, 60, 3600, 86400, 30 * 86400, 365 * 86400, 3650 * 86400)  # seconds after training
WEAR_STEPS = 2000
LONGEST_MOVE = 0.002  # in one hurried step, of x and relative in conductance; past that, hurrying is no average
MOST_READS = 1e15

Cause = Literal["age", "reads"]


class Stage(Record, frozen=True):
    amount: float  # seconds or reads since training
    stale: Figures
    retrained: Figures


class Decay(Record, frozen=True):
    cause: Cause
    stages: list[Stage]
    holds_until: float | None  # the last stage up to which the first W_out meets the criterion


class Worn(Record, frozen=True):
    stale: Trial
    retrained: Trial
    too_fast: bool = False


class TooFastError(Exception):
    pass


def decays(design: Design, dies: int, criterion: Spec, runner: Runner) -> list[Decay]:
    """One for each cause that moves this design's devices. Always on the native engine: ngspice cannot accelerate."""
    variation = design.variation
    axes: dict[Cause, list[float]] = {
        "age": list(AGES) if variation.drift or variation.drift_spread else [],
        "reads": _read_counts(Case(design).experiment()),
    }
    chips = [design.model_copy(update={"die": design.die + k, "engine": "native"}) for k in range(min(dies, DIES))]
    found = []
    for cause, amounts in axes.items():
        if amounts:
            cases = [(chip, cause, amount) for amount in amounts for chip in chips]
            done = runner.map(f"decay with {cause}", wear, cases, Worn)
            by_stage = [done[first : first + len(chips)] for first in range(0, len(done), len(chips))]
            sound = takewhile(lambda stage: not any(worn.too_fast for worn in stage), by_stage)
            stages = [
                Stage(
                    amount=amount,
                    stale=pooled([worn.stale for worn in stage]),
                    retrained=pooled([worn.retrained for worn in stage]),
                )
                for amount, stage in zip(amounts, sound, strict=False)
            ]
            holding = [passes(criterion, stage.stale) for stage in stages]
            count = [*holding, False].index(False)
            found.append(Decay(cause=cause, stages=stages, holds_until=amounts[count - 1] if count else None))
    return found


def wear(design: Design, cause: Cause, amount: float) -> Worn:
    try:
        fresh = Case(design).experiment()
        if cause == "age":
            old = Case(load_design(design, {"variation.age": design.variation.age + amount})).experiment()
        else:
            old = fresh.on(replace(_chip(fresh), cells=replace(_chip(fresh).cells, states=_after_reads(fresh, amount))))
        outcome = old.perform(transfer=fresh.trained_readout())
        assert outcome.transferred
        return Worn(stale=trial_of(old, outcome.transferred), retrained=trial_of(old, outcome.forecasts))
    except MachineError:
        raise
    except TooFastError:
        return Worn(stale=Trial(), retrained=Trial(), too_fast=True)
    except SimulationError as error:
        return Worn(stale=Trial(failure=str(error)), retrained=Trial(failure=str(error)))


def _after_reads(experiment: Experiment, reads: float, steps: int = WEAR_STEPS) -> Floats:
    """The device states after `reads` periods of true input, reached by accelerating the devices through `steps`."""
    chip, inputs = _chip(experiment), experiment.task.inputs
    engine = NativeEngine(chip, chip.power_on, acceleration=reads / steps)
    stepper, before = experiment.begin(engine), _wear_marks(chip, chip.power_on.devices)
    for step in range(steps):  # watched throughout: a worn device may move a hundred times faster than a fresh one
        stepper.drive(inputs[step % len(inputs), None])
        after = _wear_marks(chip, engine.state.devices)
        if reads > steps and abs(after - before).max() > LONGEST_MOVE:
            raise TooFastError
        before = after
    return np.clip(engine.state.devices, 0, 1)


def _wear_marks(chip: Chip, states: Floats) -> Floats:
    return np.stack([states, np.log(chip.device.conductance(states).clip(1e-30))])


def _read_counts(experiment: Experiment) -> list[float]:
    """Zero, then each decade that fresh devices could be accelerated to; nothing if reading moves no device."""
    try:
        move = abs(_after_reads(experiment, WEAR_STEPS) - _chip(experiment).cells.states).max() / WEAR_STEPS
    except StateRangeError:  # this die does not last even that long
        return [0.0, 10.0, 100.0, 1000.0]
    if not move:
        return []
    last = int(np.log10(min(MOST_READS, WEAR_STEPS * LONGEST_MOVE / move)))
    return [0.0, *(10.0**power for power in range(max(1, last - 6), last + 1))]


def _chip(experiment: Experiment) -> Chip:
    assert experiment.chip
    return experiment.chip
