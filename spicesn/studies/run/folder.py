"""A run, in memory and as the files of its folder."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spicesn.base.errors import InputError
from spicesn.chip.columns import array_shape, neuron_of, sign_of
from spicesn.design import Design, design_text, load_design
from spicesn.experiment.checks.findings import Agreement
from spicesn.experiment.folders.names import ARRAYS, DECK, DESIGN, DEVICES, NGSPICE_LOG, RESULTS, VERIFICATION
from spicesn.experiment.folders.ownership import is_own, read_record
from spicesn.experiment.folders.rows import Row, csv_text
from spicesn.experiment.folders.unrecorded import UNREADABLE
from spicesn.studies.run.damage import require_one_run, require_unchanged
from spicesn.studies.run.results import Results


@dataclass(frozen=True)
class Run:
    design: Design
    results: Results
    arrays: dict[str, NDArray[Any]] = field(repr=False)
    netlist: str = field(repr=False)
    ngspice_log: str = field(repr=False)
    verification: Agreement | None = None  # from `verify`
    folder: Path | None = None


def run_files(run: Run) -> dict[str, str | bytes]:
    np.savez(arrays := io.BytesIO(), allow_pickle=False, **run.arrays)
    files: dict[str, str | bytes] = {
        DESIGN: design_text(run.design),
        ARRAYS: arrays.getvalue(),
        DECK: run.netlist,
        DEVICES: csv_text(_bench_table(run)),
        NGSPICE_LOG: run.ngspice_log,
        VERIFICATION: run.verification.as_json() if run.verification else "",
        RESULTS: run.results.as_json(),
    }
    return {name: content for name, content in files.items() if content}


def _bench_table(run: Run) -> Iterator[Row]:
    """Where each weight's memristor is, and the resistance to program it to."""
    tile, tile_columns = array_shape(run.design.array.tile)
    arrays = {"programmed_conductance": run.arrays["target_conductance"]} | run.arrays
    places = ("device_row", "device_column")
    conductances = ("programmed_conductance", "start_conductance", "target_conductance")
    columns = (arrays[name].tolist() for name in (*places, *conductances, "pulses", "programming_failed"))
    for row, column, level, start, exact, pulses, failed in zip(*columns, strict=False):  # unused cells come last
        yield {
            "tile_row": row // tile,
            "tile_column": column // tile_columns,
            "row": row % tile,
            "column": column % tile_columns,
            "from_neuron": row,
            "to_neuron": neuron_of(column),
            "sign": sign_of(column),
            "target_ohms": _ohms(level),
            "simulated_ohms": _ohms(start),
            "pulses": pulses,
            "failed": failed,
            "exact_ohms": _ohms(exact),
        }


def _ohms(siemens: float) -> float:
    return 1 / siemens if siemens else inf


def read_run(folder: Path) -> Run:
    try:
        stored = json.loads((folder / RESULTS).read_bytes())
        if stored["format_version"] != 1:
            raise InputError(f"{folder} has format version {stored['format_version']}. Upgrade spicesn to read it.")
        with (folder / ARRAYS).open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        run = Run(
            design=_stored_design(folder),
            results=Results.model_validate(stored),
            arrays=arrays,
            netlist=(folder / DECK).read_text(encoding="utf-8"),
            ngspice_log=(folder / NGSPICE_LOG).read_text(encoding="utf-8") if is_own(folder / NGSPICE_LOG) else "",
            verification=_verification(folder),
            folder=folder,
        )
        require_one_run(folder, run.design, run.results, run.arrays)
        require_unchanged(folder)
        return run
    except UNREADABLE as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{folder} is not a whole run folder ({cause}). Name one that `spicesn run` wrote, or run the design again."
        ) from None


def _stored_design(folder: Path) -> Design:
    try:
        return load_design(folder / DESIGN)
    except InputError as error:
        raise ValueError(f"{DESIGN} cannot be read: {error}") from None


def _verification(folder: Path) -> Agreement | None:
    """A verify.json that came from elsewhere says nothing of this run."""
    path, record = folder / VERIFICATION, read_record(folder)
    if not path.exists() or (RESULTS in record and VERIFICATION not in record):
        return None
    return Agreement.model_validate_json(path.read_bytes())
