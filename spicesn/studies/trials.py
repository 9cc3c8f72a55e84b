"""The case that studies are made of: one life of one design, scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from spicesn.base.errors import InputError, NgspiceMissingError, SimulationError
from spicesn.base.types import no_progress
from spicesn.design import Design
from spicesn.design.subcircuits import imported
from spicesn.esn.readout import Readout
from spicesn.esn.scores import Score, merit
from spicesn.spice.subcircuits.cards import read_definitions
from spicesn.store.checks import Agreement
from spicesn.store.record import Record
from spicesn.store.studies import Figures
from spicesn.studies import statistics
from spicesn.studies.cases import Runner, check_case_count, fingerprint
from spicesn.studies.circuit import CircuitRun, perform_checked
from spicesn.studies.estimate import duration, estimate
from spicesn.studies.protocol import Experiment, Outcome
from spicesn.studies.tools import engine_versions, ngspice_for
from spicesn.tables import checksum

MAX_NGSPICE_SECONDS = 7 * 86400  # for a whole study


@dataclass(frozen=True)
class Case:
    design: Design
    ideal: bool = False  # the ideal ESN, not the circuit
    repeat: int = 0
    validation: bool = False
    shared: Readout | None = None  # for a second round of forecasts

    def experiment(self) -> Experiment:
        ideal = replace(Experiment.ideal(self.design, self.validation), repeat=self.repeat)
        return ideal if self.ideal else ideal.on(ideal.build_chip())

    def require_buildable(self) -> None:
        """Raises the `InputError` of a chip or a signal that cannot be made."""
        self.experiment().task  # noqa: B018

    def perform(self) -> tuple[Experiment, Outcome]:
        """On the design's engine. ngspice checks its own time step; the native engine goes unchecked."""
        experiment = self.experiment()
        if self.ideal or self.design.engine == "native":
            return experiment, experiment.perform(transfer=self.shared)
        return experiment, self.perform_checked(experiment).outcome

    def perform_checked(self, experiment: Experiment) -> CircuitRun:
        assert experiment.chip
        with ngspice_for(self.design) as ngspice:
            return perform_checked(ngspice, experiment, experiment.chip, self.shared, no_progress)


class Trial(Record, frozen=True):
    score: Score | None = None
    shared: Score | None = None
    merit: float | None = None
    failure: str | None = None


class Check(Record, frozen=True):
    agreement: Agreement | None
    unverified: str | None


def try_case(case: Case) -> Trial:
    """A simulation that fails, or a chip that cannot be built, is a result."""
    try:
        experiment, outcome = case.perform()
    except NgspiceMissingError:
        raise
    except (SimulationError, InputError) as error:
        return Trial(failure=str(error))
    shared = Score.of(outcome.transferred, experiment.task) if outcome.transferred else None
    return Trial(
        score=experiment.score(outcome.forecasts), shared=shared, merit=merit(outcome.forecasts, experiment.task)
    )


def check_case(case: Case) -> Check:
    """A native case again, with ngspice's sampled check. Disagreement is an error."""
    run = case.perform_checked(case.experiment())
    return Check(agreement=run.agreement, unverified=run.unverified)


def try_all(runner: Runner, stage: str, cases: Sequence[Case]) -> list[Trial]:
    return runner.map(stage, try_case, [(case,) for case in cases], Trial)


def begin(runner: Runner, study: str, design: Design, cases: int, variants: Sequence[Design] = ()) -> Runner:
    """Refuse what is too large or cannot be built, state the cost, and open the study's log of cases.

    `variants` are designs of the study that may name other files.
    """
    check_case_count(cases)
    seconds = cases * (estimate(design, klu=True).seconds - 5)
    if design.engine == "ngspice":
        if seconds > MAX_NGSPICE_SECONDS:
            raise InputError(f"{cases:,} cases would take ngspice about {duration(seconds)}. Add --engine native.")
        runner.progress(
            f"preparing; {cases:,} cases need about {duration(seconds)} of ngspice (--engine native is far faster)", 0
        )
    Case(design).require_buildable()
    return runner.open(study, design, _file_digests([design, *variants]))


def _file_digests(designs: Sequence[Design]) -> list[str]:
    """So that a study never resumes with cases from before a file, or one that it includes, was edited."""
    series = {Path(design.signal.source) for design in designs if design.signal.is_file}
    subcircuits = {Path(str(section.file)) for design in designs for section in imported(design)}
    texts = [read_definitions(path, set()).text() for path in subcircuits]
    return sorted([*map(checksum, series), *map(fingerprint, texts)])


def common_results(runner: Runner, study: str, design: Design, checked: Sequence[Case]) -> dict[str, Any]:
    """The fields of `StudyResults`. On the native engine, this has ngspice check the given cases."""
    reused, native = runner.reused, [(case,) for case in checked if case.design.engine == "native"]
    checks = runner.map("ngspice checks a sample", check_case, native, Check)
    agreements = [check.agreement for check in checks if check.agreement]
    return {
        "study": study,
        "engine": design.engine,
        "reused": reused,
        "free_running": Experiment.ideal(design).task.free_running,
        "agreement": Agreement.of_all(agreements) if agreements else None,
        "unverified": next((check.unverified for check in checks if check.unverified), None),
        "versions": engine_versions(design),
    }


def pooled(trials: Sequence[Trial]) -> Figures:
    scores = [trial.score for trial in trials if trial.score]
    steps = np.array([score.valid_steps for score in scores], dtype=float)
    capacities = [score.memory_capacity for score in scores if score.memory_capacity is not None]
    interval = statistics.by_bootstrap(np.median, steps) if scores else None
    return Figures(
        median_valid_steps=interval and interval.value,
        valid_steps_interval=interval,
        one_step_nrmse=float(np.median([score.one_step_nrmse for score in scores])) if scores else None,
        memory_capacity=float(np.median(capacities)) if capacities else None,
        valid_at_end=sum(score.valid_at_end for score in scores),
        forecasts=steps.size,
        failures=[trial.failure for trial in trials if trial.failure],
    )


def trial_columns(trial: Trial) -> dict[str, Any]:
    """For results.csv."""
    score = trial.score
    return {
        "median_valid_steps": score and score.median_valid_steps,
        "one_step_nrmse": score and score.one_step_nrmse,
        "failure": trial.failure,
    }


def require_count(option: str, count: int, least: int = 1) -> None:
    if count < least:
        raise InputError(f"{option} {count} is too few: give at least {least}.")
    check_case_count(count)
