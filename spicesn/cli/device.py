"""The commands for a device alone."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import spicesn
from spicesn.base.errors import InputError
from spicesn.cli.options import DesignName, EngineName, OutFolder, Overwrite, Settings, chosen_design, chosen_folder

app = typer.Typer(name="device", help="Trace, check, fit or export a device alone.", no_args_is_help=True)


def _column(description: str) -> Any:
    return Option(metavar="COLUMN", help=description)


@app.command()
def trace(
    drive: Annotated[Path, Option(metavar="FILE", help="The columns t,v; linear between points.")],
    design: DesignName = "quickstart",
    state: Annotated[float, Option(metavar="X0", help="The first state, from 0 to 1.")] = 0.5,
    settings: Settings = None,
    engine: EngineName = None,
    out: Annotated[Path, Option("--out", metavar="FILE")] = Path("trace.csv"),
    overwrite: Overwrite = False,
) -> None:
    """Write t,v,i,x under a given voltage."""
    chosen = chosen_design(design, settings, engine)
    samples = spicesn.trace_device(chosen, drive, state, out, overwrite=overwrite)
    print(f"Wrote {out}: {len(samples):,} points from the {chosen.design.engine} engine.")


@app.command()
def check(
    design: DesignName = "quickstart",
    settings: Settings = None,
    engine: EngineName = None,
    out: OutFolder = None,
    overwrite: Overwrite = False,
) -> None:
    """Hysteresis, polarity, range, state bounds and read disturb."""
    from spicesn.cli import terminal

    chosen = chosen_design(design, settings, engine)
    with chosen_folder(out, f"{Path(design).stem}-device") as folder, terminal.progress_bar() as progress:
        result = spicesn.check_device(chosen, folder, overwrite=overwrite, progress=progress)
    terminal.show(result.summary(), folder)


@app.command()
def fit(
    file: Annotated[Path, Argument(metavar="FILE", help="A measured sweep, or a list of resistances.")],
    design: DesignName = "quickstart",
    model: Annotated[str | None, Option(metavar="NAME", help="hp, vteam or yakopcic; by default the design's.")] = None,
    settings: Settings = None,
    hold: Annotated[list[str] | None, Option(metavar="KEY", help="Keep the design's value. Repeatable.")] = None,
    time: Annotated[str | None, _column("A name, or a number from 1; by default found by name.")] = None,
    voltage: Annotated[str | None, _column("Across the device and any series resistor.")] = None,
    current: Annotated[str | None, _column("Through the device.")] = None,
    sense: Annotated[str | None, _column("Volts across the series resistor, in place of --current.")] = None,
    series: Annotated[str | None, Option(metavar="OHMS", help="A resistor in series, as in 100k.")] = None,
    resistance: Annotated[str | None, _column("Resistances, one cell a row: fit [variation].")] = None,
    target: Annotated[str | None, _column("The level that each of those cells was programmed to.")] = None,
    after: Annotated[Path | None, Option(metavar="FILE", help="The same cells' resistances, later.")] = None,
    age: Annotated[str | None, Option(metavar="TIME", help="How much later, as in 30min.")] = None,
    out: OutFolder = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a model to a measured sweep, or [variation] to measured resistances."""
    from spicesn.cli import terminal
    from spicesn.tables import read_table

    of_sweep = _given(
        model=model, set=settings, hold=hold, time=time, voltage=voltage, current=current, sense=sense, series=series
    )
    of_cells = _given(resistance=resistance, target=target, after=after, age=age)
    if of_sweep and of_cells:
        raise InputError(f"--{min(of_sweep)} is for a sweep and --{min(of_cells)} for resistances. Leave one out.")
    listed = of_cells or (not of_sweep and sum(column.has_values for column in read_table(file).columns) == 1)
    keys = of_sweep.pop("set", []) + ([f"device.model={of_sweep.pop('model')}"] if model else [])
    with chosen_folder(out, f"{file.stem}-fit") as folder, terminal.progress_bar() as progress:
        if listed:
            summary = spicesn.fit_variation(file, folder, **of_cells, overwrite=overwrite).summary()
        else:
            chosen = chosen_design(design, keys)
            result = spicesn.fit_device(file, chosen, folder, **of_sweep, overwrite=overwrite, progress=progress)
            summary = result.summary()
    terminal.show(summary, folder)
    print(f"Design: {folder}/design.toml")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}


@app.command()
def export(
    design: DesignName = "quickstart",
    settings: Settings = None,
    out: Annotated[Path, Option("--out", metavar="FILE")] = Path("memristor.va"),
    overwrite: Overwrite = False,
) -> None:
    """Write the device as a Verilog-A module."""
    spicesn.verilog_a(chosen_design(design, settings), out, overwrite=overwrite)
    print(f"Wrote {out}.")
