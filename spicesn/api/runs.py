"""Runs and their decks."""

import os
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from spicesn.api.inputs import PathName, design_and_inputs, files_named_in
from spicesn.api.outputs import file_writer, output_at, results_for
from spicesn.api.results import Run
from spicesn.base.errors import InputError, SimulationError
from spicesn.base.files import is_file
from spicesn.base.names import on_disk
from spicesn.base.types import Progress, no_progress
from spicesn.design.reading import DesignSource
from spicesn.experiment.cases import Runner
from spicesn.experiment.checks.findings import Agreement
from spicesn.experiment.exported_deck import design_netlist
from spicesn.experiment.folders.cases import holding_cases
from spicesn.experiment.folders.locks import locked
from spicesn.experiment.folders.names import ARRAYS, REPORT, RUN_FILES, VERIFICATION, VERIFIED_CASES
from spicesn.experiment.folders.output import Files, Output
from spicesn.lab.doctor import Finding, examine
from spicesn.studies.run.damage import ChangedRunError
from spicesn.studies.run.folder import read_run, run_files
from spicesn.studies.run.study import run_design
from spicesn.studies.run.verify import verify_run


def run(
    design: DesignSource = "quickstart",
    out: PathName | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Run:
    """Train and forecast on the ideal ESN and on the circuit. With `out`, write the run's folder and report there."""
    design, inputs = design_and_inputs(design)
    is_complete = out is not None and is_file(Path(out, ARRAYS))  # only a run's design has every length filled in
    output = output_at(out, overwrite, inputs, stores=design if is_complete else None)
    with results_for(output, RUN_FILES):
        result = Run(**vars(run_design(design, progress)))
    if output is None:
        return result
    progress("report", 0)
    return _saved(result, output)


def save(result: Run, out: PathName, *, overwrite: bool = False) -> Run:
    """Write a run's folder, with its report."""
    return _saved(result, Output(Path(out), overwrite, files_named_in(result.design)))


def _saved(result: Run, output: Output) -> Run:
    output.write(run_files(result) | {REPORT: result.page()})
    return replace(result, folder=output.folder)


def load_run(folder: PathName) -> Run:
    """Read a folder that `run` wrote."""
    path = on_disk(Path(folder))
    with locked(path) if os.access(path, os.R_OK) and path.is_dir() else nullcontext():  # it may be being replaced
        return Run(**vars(read_run(path)))


def rebuild_report(folder: PathName) -> Path:
    """Make a stored run's report.html again, from its other files."""
    result = load_run(folder)
    output = _beside(result, [REPORT])
    _add(output, result, {REPORT: result.page()})
    return output.folder / REPORT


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
    try:
        result = result if isinstance(result, Run) else load_run(result)
    except ChangedRunError as error:  # whether a run can be trusted is what this is asked
        raise SimulationError(str(error)) from None
    if result.folder is None:
        return verify_run(result, full, Runner(workers, scheduler, None, progress)).required()
    log = result.folder / VERIFIED_CASES
    output = _beside(result, [REPORT, VERIFICATION])
    with holding_cases(log):
        stored = _still_stored(result, output.folder)
        agreement = verify_run(result, full, Runner(workers, scheduler, log, progress))
        earlier = stored.verification
        # A sample that passes does not replace a wider check, whatever that one found.
        if not (agreement.agrees and earlier and earlier.coverage > agreement.coverage):
            verified = replace(stored, verification=agreement)
            _add(output, stored, {VERIFICATION: agreement.as_json(), REPORT: verified.page()})
    return agreement.required()


def _beside(result: Run, names: list[str]) -> Output:
    """For writing these files in a stored run's own folder."""
    assert result.folder
    output = Output(result.folder, overwrite=True, inputs=files_named_in(result.design), is_chosen=False)
    output.check(names)
    return output


def _add(output: Output, result: Run, files: Files) -> None:
    def require_as_loaded() -> None:
        if _still_stored(result, output.folder).verification != result.verification:
            raise InputError(f"Another command has verified {output.folder} meanwhile. Run this one again.")

    output.write(files, provided=require_as_loaded)


def _still_stored(result: Run, folder: Path) -> Run:
    stored = Run(**vars(read_run(folder)))
    if stored.results.as_json() != result.results.as_json():
        raise InputError(f"Another run has taken this one's place in {folder}. Load that one, or save this one again.")
    return stored


def make_netlist(
    design: DesignSource = "quickstart",
    out: PathName | None = None,
    *,
    steps: int | None = None,
    overwrite: bool = False,
) -> str:
    """A deck that `ngspice -b` runs alone, for the first `steps` (20 by default). With `out`, write it there too."""
    design, inputs = design_and_inputs(design)
    write = file_writer(out, overwrite, inputs)
    return write(design_netlist(design, steps))


def doctor() -> list[Finding]:
    """What this machine has, what that supports, and how to mend it."""
    return examine()
