"""The commands. What they need loads when they run, so that --help answers at once."""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer
from typer import Argument, Option

import spicesn
from spicesn.cli import device, studies
from spicesn.cli.options import (
    DesignName,
    EngineName,
    OutFolder,
    Overwrite,
    Scheduler,
    Settings,
    Workers,
    chosen_design,
    chosen_folder,
)
from spicesn.cli.status import MissedSpec

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(studies.app)
app.add_typer(device.app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"spicesn {spicesn.__version__}")
        raise typer.Exit


@app.callback()
def _spicesn(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Simulate a memristor echo state network in ngspice, and compare it with the ideal one.

    Exit status: 0 done, 1 the design misses its [spec], 2 bad input, 3 the simulation failed or cannot be trusted.
    """


@app.command()
def run(
    design: DesignName = "quickstart",
    settings: Settings = None,
    engine: EngineName = None,
    out: OutFolder = None,
    overwrite: Overwrite = False,
) -> None:
    """Train, forecast, and compare circuit and ideal ESN."""
    from spicesn.cli import terminal

    chosen = chosen_design(design, settings, engine)
    with chosen_folder(out, Path(design).stem) as folder, terminal.progress_bar() as progress:
        result = spicesn.run(chosen, folder, overwrite=overwrite, progress=progress)
    terminal.show(result.summary(), result.folder)
    if not result.results.meets_spec:
        raise MissedSpec


@app.command()
def verify(
    folder: Annotated[Path, Argument(metavar="RUN_DIR", help="The folder of a native run.")],
    full: Annotated[bool, Option("--full", help="Every device at every step. Resumes if interrupted.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Have ngspice check a native run, tile by tile and slice by slice."""
    from spicesn.cli import terminal

    with terminal.progress_bar() as progress:
        agreement = spicesn.verify(folder, full=full, workers=workers, scheduler=scheduler, progress=progress)
    print(agreement.sentence(), *spicesn.load_run(folder).corrections, sep="\n")


@app.command()
def report(folder: Annotated[Path, Argument(metavar="RUN_DIR", help="The folder of a run.")]) -> None:
    """Make a stored run's report again."""
    print(f"Report: {spicesn.rebuild_report(folder)}")


@app.command()
def init(
    preset: Annotated[str, Argument(help="The preset, or design file, to start from.")] = "quickstart",
    settings: Settings = None,
    engine: EngineName = None,
    out: Annotated[Path, Option("--out", metavar="FILE")] = Path("design.toml"),
    overwrite: Overwrite = False,
) -> None:
    """Write a commented design file to edit."""
    spicesn.init(chosen_design(preset, settings, engine), out, overwrite=overwrite)
    print(f"Wrote {out}. Edit it, then: spicesn run {quote(str(out))}")


@app.command()
def netlist(
    design: DesignName = "quickstart",
    settings: Settings = None,
    engine: EngineName = None,
    out: Annotated[Path, Option("--out", metavar="FILE")] = Path("circuit.cir"),
    steps: Annotated[int | None, Option(metavar="N", help="Clock periods to replay; 20 by default.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a deck that plain ngspice runs."""
    spicesn.make_netlist(chosen_design(design, settings, engine), out, steps=steps, overwrite=overwrite)
    print(f"Wrote {out}. `ngspice -b {quote(str(out))}` writes states.txt in the current folder.")


@app.command()
def doctor() -> None:
    """Check ngspice, and say how to mend what is missing."""
    findings = spicesn.doctor()
    for finding in findings:
        print(f"{'ok' if finding.ok else 'FAIL' if finding.required else 'note':<5}{finding.subject}: {finding.detail}")
    raise typer.Exit(0 if all(finding.ok for finding in findings if finding.required) else 3)
