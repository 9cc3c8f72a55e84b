"""An ngspice run that checks its own time step, and refines it until the check passes."""

import numpy as np

from spicesn.base.errors import SimulationError, StateRangeError
from spicesn.base.types import Progress
from spicesn.chip import Chip, ChipState
from spicesn.chip.columns import neuron_of
from spicesn.engines.ngspice.engine import NgspiceEngine
from spicesn.esn.readout import Readout
from spicesn.esn.stepping import Stretch
from spicesn.experiment.checks.findings import Convergence
from spicesn.experiment.checks.recorder import Excerpt, Recorder
from spicesn.experiment.protocol import Experiment, Outcome
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice

TOLERANCE = 5e-5  # in units of the state
DYNAMIC_TOLERANCE = 5e-4  # where amplifiers settle or held voltages droop within a period
FINEST_LEVEL = 5
TIGHTER_BY = 2  # levels
ENERGY_TOLERANCE = 1e-3  # relative


class UnconvergedError(SimulationError):
    """A stretch changed when it was repeated with a tighter time step."""


def perform_converged(
    ngspice: Ngspice, experiment: Experiment, chip: Chip, ideal_readout: Readout | None, progress: Progress
) -> tuple[Outcome, Recorder, Convergence]:
    chip.device.require_programmable(chip.cells.states)
    with Ngspice() as second_opinion:
        for level in range(_coarsest_level(chip), FINEST_LEVEL + 1):
            try:
                return _attempt(ngspice, second_opinion, experiment, chip, ideal_readout, level, progress)
            except (UnconvergedError, StateRangeError) as error:
                cause = str(error)
    raise SimulationError(f"Even at the finest time step, this run cannot be trusted. {cause}", ngspice.log())


def _coarsest_level(chip: Chip) -> int:
    """A phase's first time step is metered at its end, and so misses what drooping rows delivered before."""
    missed = chip.slice.keys.hold_droop * chip.period / 4  # at level 0, as a share of a period's energy
    return next((level for level in range(FINEST_LEVEL) if missed / 4**level <= ENERGY_TOLERANCE), FINEST_LEVEL)


def _attempt(
    ngspice: Ngspice,
    second_opinion: Ngspice,
    experiment: Experiment,
    chip: Chip,
    ideal_readout: Readout | None,
    level: int,
    progress: Progress,
) -> tuple[Outcome, Recorder, Convergence]:
    engine = NgspiceEngine(ngspice, chip, chip.power_on, Resolution(level))
    recorder = Recorder(engine)
    errors, tolerance = [], DYNAMIC_TOLERANCE if chip.slice.dynamic else TOLERANCE

    def check(excerpt: Excerpt) -> None:
        errors.append(_repeat(second_opinion, experiment, chip, excerpt, Resolution(level + TIGHTER_BY)))
        if not errors[-1][1] <= tolerance:
            raise UnconvergedError(
                f"From step {excerpt.stretch.first_step}, a tighter time step changes the states by"
                f" {errors[-1][1]:.2g}, over the limit of {tolerance:g}. Shorten clock.period or lower"
                " clock.read_voltage so that devices move less; or, if the reservoir is itself chaotic,"
                " lower reservoir.spectral_radius."
            )

    def check_early(stretch: Stretch) -> None:
        if stretch.first_step == 0:  # so that a time step that is too long does not waste a whole run
            check(recorder.excerpts[0])

    stage = f"ngspice, refined to level {level}" if level else "ngspice"
    outcome = experiment.perform(engine, [recorder, check_early, experiment.reporter(progress, stage)], ideal_readout)
    repeatable = [excerpt for excerpt in recorder.excerpts if _can_resume(chip, excerpt.before)]
    for excerpt in repeatable[1:]:
        check(excerpt)
    measured, projected = np.max(errors, axis=0)
    repeated = sum(len(excerpt.stretch.inputs) for excerpt in repeatable)
    return (
        outcome,
        recorder,
        Convergence(
            level=level, steps_repeated=repeated, state_error=measured, projected_error=projected, tolerance=tolerance
        ),
    )


def _can_resume(chip: Chip, state: ChipState) -> bool:
    """A user's subcircuit may remember more than a `ChipState` does."""
    inside = abs(state.devices - 0.5).max() <= 0.5 + chip.device.start_slack
    return not state.step or (chip.device.restorable and inside and not chip.slice.has_transistors)


def _repeat(
    ngspice: Ngspice, experiment: Experiment, chip: Chip, excerpt: Excerpt, resolution: Resolution
) -> tuple[float, float]:
    """The state error on the excerpt, and the same with the devices' error carried over the whole run."""
    stretch = excerpt.stretch
    engine = NgspiceEngine(ngspice, chip, excerpt.before, resolution)
    states = np.empty_like(stretch.states)
    engine.run(stretch.inputs, stretch.noise, states)
    measured = abs(states - stretch.states).max()

    conductance_error = abs(chip.conductance(engine.state.devices) - chip.conductance(excerpt.after.devices))
    conductance_error /= (1 + chip.cells.series * chip.conductance(excerpt.after.devices)) ** 2
    drive_error = (
        chip.amplifiers.feedback_resistance * np.bincount(neuron_of(chip.layout.column), conductance_error).max()
    )
    # A device's error grows from stretch to stretch, until the device has crossed its range and forgotten it.
    movement = abs(excerpt.after.devices - excerpt.before.devices).max()
    stretches = min(experiment.steps / len(states), 1 / max(movement, 1e-300))
    return measured, measured + drive_error * stretches
