"""How every study of many cases begins, and what it must find out before it ends."""

from collections.abc import Sequence
from typing import Any

from spicesn.base.errors import InputError
from spicesn.base.record import Record
from spicesn.base.units import duration
from spicesn.design import Design
from spicesn.design.caveats import caveats
from spicesn.experiment.backends import backend_of
from spicesn.experiment.cases import Runner, check_case_count, retried
from spicesn.experiment.checks.findings import Agreement
from spicesn.experiment.comparison import Trial, crossbar_doubt
from spicesn.experiment.estimate import estimate
from spicesn.experiment.tools import engine_versions
from spicesn.experiment.trials import Case, file_digests, try_all
from spicesn.tasks.making import task_type

MAX_NGSPICE_SECONDS = 7 * 86400  # for a whole study


class Check(Record, frozen=True):
    agreement: Agreement | None
    unverified: str | None


def require_count(option: str, count: int, least: int = 1) -> None:
    if count < least:
        raise InputError(f"{option} {count} is too few: give at least {least}.")
    check_case_count(count)


def begin(runner: Runner, study: str, design: Design, cases: int, variants: Sequence[Design] = ()) -> Runner:
    """Refuse what is too large or cannot be built or judged, state the cost, and open the study's log of cases.

    `variants` are the study's designs, if they differ from `design` in their files, task or spec.
    """
    check_case_count(cases)
    for variant in variants or [design]:
        task_type(variant.signal).require_judgeable(variant.spec)
    seconds = cases * (estimate(design, klu=True).seconds - 5)
    if backend_of(design).is_ngspice:
        if seconds > MAX_NGSPICE_SECONDS:
            raise InputError(f"{cases:,} cases would take ngspice about {duration(seconds)}. Add --engine native.")
        runner.progress(
            f"preparing; {cases:,} cases need about {duration(seconds)} of ngspice (--engine native is far faster)", 0
        )
    retried(Case(design).require_buildable)
    # A study never resumes with cases from before a file was edited.
    return runner.open(study, design, file_digests([design, *variants]))


def check_case(case: Case) -> Check:
    """A native case again, with ngspice's sampled check. Disagreement is an error."""
    run = case.perform_checked()
    return Check(agreement=run.agreement, unverified=run.unverified)


def common_results(runner: Runner, study: str, design: Design, checked: Sequence[Case]) -> dict[str, Any]:
    """The fields of `StudyResults`. On the native engine, this has ngspice check the given cases."""
    reused, native = runner.reused, [(case,) for case in checked if not backend_of(case.design).is_ngspice]
    checks = runner.map("ngspice checks a sample", check_case, native, Check)
    agreements = [check.agreement for check in checks if check.agreement]
    return {
        "study": study,
        "engine": design.engine,
        "reused": reused,
        "task": task_type(design.signal).name,
        "shared_windows": design.signal.is_file,
        "agreement": Agreement.of_all(agreements) if agreements else None,
        "unverified": next((check.unverified for check in checks if check.unverified), None),
        "versions": engine_versions(design),
    }


def doubts(runner: Runner, cases: Sequence[Case], done: Sequence[Trial], also: Sequence[Design] = ()) -> dict[str, Any]:
    """More fields of `StudyResults`, about the cases that the verdict rests on, and any other designs that it does."""
    designs = [*also, cases[0].design]
    by_kind = {kind: sentence for design in designs for kind, sentence in caveats(design).items()}
    without = try_all(runner, "W = 0", [case.without_crossbar() for case in cases])
    return {
        "caveats": list(by_kind.values()),
        "crossbar_doubt": crossbar_doubt(done, without, task_type(cases[0].design.signal)),
    }
