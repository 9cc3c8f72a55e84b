"""The arguments that mean the same on every command."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import spicesn
from spicesn.base.errors import InputError

if TYPE_CHECKING:
    from spicesn.design.reading import LoadedDesign

DesignName = Annotated[str, Argument(metavar="[DESIGN]", help="A design file, or a preset's name.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Replace a key, as in clock.period=10ns. Repeatable.")
]
EngineName = Annotated[str | None, Option("--engine", metavar="ngspice|native", help="What simulates the circuit.")]
OutFolder = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Folder for the results; by default a new one under runs/.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what spicesn wrote at --out, never your own files.")]
Workers = Annotated[int | None, Option("--workers", metavar="N", help="Local processes; by default one a core.")]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run the cases on this Dask cluster.")]


def key_and_value(option: str, text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"{option} {text!r} is not KEY=VALUE. Write it like {option} clock.period=10ns.")
    return key.strip().lower(), value.strip()


def chosen_design(name: str, settings: list[str] | None, engine: str | None = None) -> "LoadedDesign":
    from spicesn.design.reading import LoadedDesign, design_path

    overrides = dict(key_and_value("--set", setting) for setting in settings or [])
    design = spicesn.load_design(name, overrides | ({"engine": engine} if engine else {}))
    return LoadedDesign(design, design_path(name))


def chosen_folder(out: Path | None, name: str) -> AbstractContextManager[Path]:
    from spicesn.experiment.folders.places import new_folder

    return nullcontext(out) if out else new_folder(name)
