"""A run, in memory and as the files of its folder."""

import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spicesn.base.errors import InputError
from spicesn.design import Design, design_text, load_design
from spicesn.store.checks import Agreement
from spicesn.store.folders import VERIFICATION
from spicesn.store.results import Results
from spicesn.store.tables import Row, csv_text


@dataclass(frozen=True)
class Run:
    design: Design
    results: Results
    arrays: dict[str, NDArray[Any]] = field(repr=False)
    netlist: str = field(repr=False)
    ngspice_log: str = field(repr=False)
    verification: Agreement | None = None  # from `verify`
    folder: Path | None = None


def write_run(run: Run, folder: Path) -> None:
    texts = {
        "design.toml": design_text(run.design),
        "circuit.cir": run.netlist,
        "devices.csv": csv_text(_bench_table(run)),
        "ngspice.log": run.ngspice_log,
        VERIFICATION: run.verification.as_json() if run.verification else "",
        "results.json": run.results.as_json(),
    }
    for name, text in texts.items():
        if text:
            (folder / name).write_text(text, encoding="utf-8")
    np.savez(folder / "arrays.npz", allow_pickle=False, **run.arrays)


def _bench_table(run: Run) -> Iterator[Row]:
    """Where each weight's memristor is, and the resistance to program it to."""
    tile, names = run.design.array.tile, ("device_row", "device_column", "target_conductance", "start_conductance")
    columns = (run.arrays[name].tolist() for name in (*names, "pulses", "programming_failed"))
    for row, column, target, start, pulses, failed in zip(*columns, strict=False):  # unused cells come last
        yield {
            "tile_row": row // tile,
            "tile_column": column // (2 * tile),
            "row": row % tile,
            "column": column % (2 * tile),
            "from_neuron": row,
            "to_neuron": column // 2,
            "sign": -1 if column % 2 else 1,
            "target_ohms": 1 / target,
            "simulated_ohms": 1 / start if start else float("inf"),
            "pulses": pulses,
            "failed": failed,
        }


def read_run(folder: Path) -> Run:
    try:
        stored = json.loads((folder / "results.json").read_bytes())
        if stored["format_version"] != 1:
            raise InputError(f"{folder} has format version {stored['format_version']}. Upgrade spicesn to read it.")
        with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
            log, verification = folder / "ngspice.log", folder / VERIFICATION
            return Run(
                design=load_design(folder / "design.toml"),
                results=Results.model_validate(stored),
                arrays=dict(arrays),
                netlist=(folder / "circuit.cir").read_text(encoding="utf-8"),
                ngspice_log=log.read_text(encoding="utf-8") if log.exists() else "",
                verification=Agreement.model_validate_json(verification.read_bytes())
                if verification.exists()
                else None,
                folder=folder,
            )
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{folder} is not a whole run folder ({cause}). Name one that `spicesn run` wrote.") from None
