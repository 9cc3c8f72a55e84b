"""Runs and their decks."""

from dataclasses import replace
from pathlib import Path

from spicesn.api.outputs import PathName, results_for, text_to
from spicesn.api.results import Run
from spicesn.base.types import Progress, no_progress
from spicesn.design import load_design
from spicesn.design.reading import DesignSource
from spicesn.store.checks import Agreement
from spicesn.store.folders import VERIFICATION, VERIFIED_CASES, write_file, writing_folder
from spicesn.store.run import read_run, write_run
from spicesn.studies.cases import Runner
from spicesn.studies.checks.verify import verify_run
from spicesn.studies.doctor import Finding, examine
from spicesn.studies.netlist import design_netlist
from spicesn.studies.run import run_design


def run(
    design: DesignSource = "quickstart",
    out: PathName | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Run:
    """Train and forecast on the ideal ESN and on the circuit. With `out`, write the run's folder and report there."""
    design = load_design(design)
    with results_for(out, overwrite):
        result = Run(**vars(run_design(design, progress)))
    if out is None:
        return result
    progress("report", 0)
    return save(result, out, overwrite=overwrite)


def save(result: Run, out: PathName, *, overwrite: bool = False) -> Run:
    """Write a run's folder, with its report."""
    with writing_folder(Path(out), overwrite) as folder:
        write_run(result, folder)
        (folder / "report.html").write_text(result.page(), encoding="utf-8")
    return replace(result, folder=Path(out))


def load_run(folder: PathName) -> Run:
    """Read a folder that `run` wrote."""
    return Run(**vars(read_run(Path(folder))))


def rebuild_report(folder: PathName) -> Path:
    """Make a stored run's report.html again, from its other files."""
    write_file(path := Path(folder, "report.html"), load_run(folder).page(), overwrite=True)
    return path


def verify(
    result: Run | PathName,
    *,
    full: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Agreement:
    """Have ngspice simulate a native run again, tile by tile: a sample of it or, with `full`, all of it.

    A stored run gets verify.json and a new report, and an interrupted check resumes. Disagreement is an error.
    """
    result = result if isinstance(result, Run) else load_run(result)
    folder = result.folder
    agreement = verify_run(result, full, Runner(workers, scheduler, folder and folder / VERIFIED_CASES, progress))
    earlier = result.verification
    if folder:
        # A sample that passes does not replace a wider check, whatever that one found.
        if not (agreement.agrees and earlier and earlier.coverage > agreement.coverage):
            write_file(folder / VERIFICATION, agreement.as_json(), overwrite=True)
            rebuild_report(folder)
        (folder / VERIFIED_CASES).unlink(missing_ok=True)
    return agreement.required()


def make_netlist(
    design: DesignSource = "quickstart",
    out: PathName | None = None,
    *,
    steps: int | None = None,
    overwrite: bool = False,
) -> str:
    """A deck that `ngspice -b` runs alone, for the first `steps` (20 by default). With `out`, write it there too."""
    return text_to(out, design_netlist(load_design(design), steps), overwrite)


def doctor() -> list[Finding]:
    """What this machine has, what that supports, and how to mend it."""
    return examine()
