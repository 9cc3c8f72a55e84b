"""What `import spicesn` offers. Every command is one of these calls."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from spicesn.base.errors import InputError, SimulationError, SpicesnError
from spicesn.base.types import Progress, no_progress
from spicesn.design import Design, design_text, load_design, preset_names
from spicesn.design.reading import DesignSource
from spicesn.store.folders import check_free, write_file, writing_folder
from spicesn.store.run import Run, read_run, write_run
from spicesn.studies.doctor import Finding, examine
from spicesn.studies.netlist import design_netlist
from spicesn.studies.run import run_design

__all__ = [
    "Design",
    "InputError",
    "Run",
    "SimulationError",
    "SpicesnError",
    "doctor",
    "init",
    "load_design",
    "load_run",
    "make_netlist",
    "preset_names",
    "run",
    "save",
]

PathName = str | os.PathLike[str]
FAILURE_LOG = "failure.log"


def run(
    design: DesignSource = "quickstart",
    out: PathName | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Run:
    """Train and forecast on the ideal ESN and on the circuit. With `out`, write the run's folder and report there."""
    design = load_design(design)
    with _results_for(out, overwrite):
        result = run_design(design, progress)
    if out is None:
        return result
    progress("report", 0)
    return save(result, out, overwrite=overwrite)


def save(result: Run, out: PathName, *, overwrite: bool = False) -> Run:
    """Write a run's folder, with its report."""
    from spicesn.report.run import run_page  # matplotlib takes half a second to load

    with writing_folder(Path(out), overwrite) as folder:
        write_run(result, folder)
        (folder / "report.html").write_text(run_page(result), encoding="utf-8")
    return replace(result, folder=Path(out))


def load_run(folder: PathName) -> Run:
    """Read a folder that `run` wrote."""
    return read_run(Path(folder))


def init(design: DesignSource = "quickstart", out: PathName | None = None, *, overwrite: bool = False) -> str:
    """A commented design file with every key. With `out`, write it there too."""
    return _text_to(out, design_text(load_design(design)), overwrite)


def make_netlist(
    design: DesignSource = "quickstart",
    out: PathName | None = None,
    *,
    steps: int | None = None,
    overwrite: bool = False,
) -> str:
    """A deck that `ngspice -b` runs alone, for the first `steps` (20 by default). With `out`, write it there too."""
    return _text_to(out, design_netlist(load_design(design), steps), overwrite)


def doctor() -> list[Finding]:
    """What this machine has, what that supports, and how to mend it."""
    return examine()


def _text_to(out: PathName | None, text: str, overwrite: bool) -> str:
    if out is not None:
        write_file(Path(out), text, overwrite)
    return text


@contextmanager
def _results_for(out: PathName | None, overwrite: bool) -> Iterator[None]:
    """Refuse an unusable folder before the work, and leave the log there if the simulation fails."""
    if out is not None:
        check_free(Path(out), overwrite)
    try:
        yield
    except SimulationError as error:
        if out is not None and error.log:
            with suppress(InputError):  # the simulation's failure is the one to report
                write_file(Path(out, FAILURE_LOG), error.log, overwrite=True)
                error.args = (f"{error}\nngspice's log is in {Path(out, FAILURE_LOG)}",)
        raise
