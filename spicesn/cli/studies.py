"""The commands that run many cases."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import spicesn
from spicesn.base.errors import InputError
from spicesn.cli.options import (
    DesignName,
    EngineName,
    OutFolder,
    Overwrite,
    Scheduler,
    Settings,
    Workers,
    chosen_design,
    key_and_value,
)
from spicesn.cli.status import MissedSpec

app = typer.Typer()
Dies = Annotated[int, Option(metavar="N", help="Dies for each variant.")]


def _conduct(
    study: partial[Any], name: str, out: Path | None, overwrite: bool, workers: int | None, scheduler: str | None
) -> None:
    from spicesn.cli import terminal
    from spicesn.experiment.folders.places import unfinished_folder

    # The default folder is named after the request, so that the same command finds its unfinished work.
    request = hashlib.sha256(repr((study.args, study.keywords)).encode()).hexdigest()[:6]
    with terminal.progress_bar() as progress:
        folder = out or unfinished_folder(f"{name}-{request}")
        result = study(out=folder, overwrite=overwrite, workers=workers, scheduler=scheduler, progress=progress)
    terminal.show(result.summary(), result.folder)
    if not result.results.meets_spec:
        raise MissedSpec


@app.command()
def paper(
    quick: Annotated[bool, Option("--quick", help="Fewer seeds, starts and readings.")] = False,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Repeat the paper's experiments, and judge its claims."""
    _conduct(partial(spicesn.paper, quick=quick), "paper", out, overwrite, workers, scheduler)


@app.command()
def tune(
    design: DesignName = "quickstart",
    trials: Annotated[int, Option(metavar="N", help="Candidates to try.")] = 60,
    seeds: Annotated[int, Option(metavar="N", help="Networks that each candidate is scored on.")] = 3,
    also: Annotated[
        list[str] | None, Option(metavar="KEY", help="Search clock.period or clock.read_voltage too.")
    ] = None,
    settings: Settings = None,
    engine: EngineName = None,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Search for the best reservoir and readout, and write that design."""
    study = partial(spicesn.tune, chosen_design(design, settings, engine), trials=trials, seeds=seeds, also=also or [])
    _conduct(study, "tune", out, overwrite, workers, scheduler)


@app.command()
def budget(
    design: DesignName = "quickstart",
    dies: Dies = 8,
    settings: Settings = None,
    engine: EngineName = None,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Rank the non-idealities by what they cost."""
    _conduct(
        partial(spicesn.budget, chosen_design(design, settings, engine), dies=dies),
        "budget",
        out,
        overwrite,
        workers,
        scheduler,
    )


@app.command()
def sweep(
    design: DesignName = "quickstart",
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=VALUES", help="A,B,C or LOW:HIGH:COUNT[:log]. Once or twice.")
    ] = None,
    limit: Annotated[str | None, Option(metavar="KEY=LOW:HIGH", help="Find where [spec] stops holding.")] = None,
    dies: Dies = 4,
    settings: Settings = None,
    engine: EngineName = None,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Vary one or two keys, or find the limit of one."""
    chosen, varied = chosen_design(design, settings, engine), dict(key_and_value("--vary", text) for text in vary or [])
    if (limit and vary) or len(varied) < len(vary or []):
        raise InputError("Give either one --limit, or --vary once for each of one or two keys.")
    call: Callable[..., Any] = spicesn.limit if limit else spicesn.sweep
    study = partial(call, chosen, *(key_and_value("--limit", limit) if limit else [varied]), dies=dies)
    _conduct(study, "sweep", out, overwrite, workers, scheduler)


@app.command("yield")
def chip_yield(
    design: DesignName = "quickstart",
    chips: Annotated[int, Option(metavar="N", help="Dies to simulate.")] = 100,
    settings: Settings = None,
    engine: EngineName = None,
    out: OutFolder = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the share of dies that meet [spec], and how often to retrain."""
    study = partial(spicesn.chip_yield, chosen_design(design, settings, engine), chips=chips)
    _conduct(study, "yield", out, overwrite, workers, scheduler)
