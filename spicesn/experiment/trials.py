"""The case that studies are made of: one life of one design, scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spicesn.base.errors import InputError, MachineError, SimulationError
from spicesn.base.types import no_progress
from spicesn.design import Design
from spicesn.design.subcircuits import imported
from spicesn.esn.readout import Readout
from spicesn.experiment.backends import CircuitRun, backend_of
from spicesn.experiment.cases import Runner
from spicesn.experiment.comparison import Trial
from spicesn.experiment.protocol import Experiment, Outcome
from spicesn.spice.bench import UnmodelledError
from spicesn.spice.subcircuits import digest
from spicesn.tables import checksum
from spicesn.tasks.task import Forecasts


@dataclass(frozen=True)
class Case:
    design: Design
    ideal: bool = False  # the ideal ESN, not the circuit
    repeat: int = 0
    validation: bool = False
    shared: Readout | None = None  # for a second round of forecasts
    crossbar: bool = True  # if not, an ideal ESN with W = 0

    def experiment(self) -> Experiment:
        ideal = replace(Experiment.ideal(self.design, self.validation), repeat=self.repeat)
        if self.ideal:
            return ideal if self.crossbar else ideal.without_crossbar()
        return ideal.on(ideal.build_chip())

    def without_crossbar(self) -> "Case":
        return replace(self, ideal=True, shared=None, crossbar=False)

    def require_buildable(self) -> None:
        """Raises the `InputError` of a chip or a signal that cannot be made."""
        experiment = self.experiment()
        experiment.task  # noqa: B018 (it is made on first use)
        if experiment.chip:
            backend_of(self.design).prepare(experiment.chip)

    def perform(self) -> tuple[Experiment, Outcome]:
        experiment = self.experiment()
        if self.ideal:
            return experiment, experiment.perform(transfer=self.shared)
        return experiment, backend_of(self.design).perform(experiment, self.shared)

    def perform_checked(self) -> CircuitRun:
        backend = backend_of(self.design)
        with backend.ngspice() as ngspice:
            return backend.perform_checked(ngspice, self.experiment(), self.shared, no_progress)


def try_case(case: Case) -> Trial:
    """A simulation that fails, or a chip that cannot be built, is a result. A fault of the machine is not."""
    try:
        experiment, outcome = case.perform()
    except (MachineError, UnmodelledError):  # nor is it a chip's fault if spicesn has no model of it
        raise
    except (SimulationError, InputError) as error:
        file_digests([case.design])  # nor is a file that this worker cannot read
        return Trial(failure=str(error))
    shared = experiment.task.score(outcome.transferred) if outcome.transferred else None
    return trial_of(experiment, outcome.forecasts).model_copy(update={"shared": shared})


def trial_of(experiment: Experiment, forecasts: Forecasts) -> Trial:
    return Trial(score=experiment.score(forecasts), merit=experiment.task.merit(forecasts), windows=experiment.windows)


def try_all(runner: Runner, stage: str, cases: Sequence[Case]) -> list[Trial]:
    return runner.map(stage, try_case, [(case,) for case in cases], Trial)


def file_digests(designs: Sequence[Design]) -> list[str]:
    """Of the files that these designs name, and of those that they include."""
    series = {Path(design.signal.source) for design in designs if design.signal.is_file}
    subcircuits = {Path(str(section.file)) for design in designs for section in imported(design)}
    return sorted([*map(checksum, series), *map(digest, subcircuits)])


def trial_columns(trial: Trial) -> dict[str, Any]:
    """For results.csv."""
    score = trial.score
    return {
        "median_valid_steps": score and score.median_valid_steps,
        "one_step_nrmse": score and score.one_step_nrmse,
        "failure": trial.failure,
        "median_is_lower_bound": score and score.cut_short,
    }
