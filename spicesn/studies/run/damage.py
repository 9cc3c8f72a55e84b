"""Whether a folder's files are whole, and of one run. A report made from any others would be wrong."""

import math
import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spicesn.base.errors import InputError
from spicesn.design import Design
from spicesn.esn.network import draw_network
from spicesn.experiment.folders.names import ARRAYS, DECK, DESIGN, REPORT, RESULTS, VERIFICATION
from spicesn.experiment.folders.ownership import checksum, is_own, read_record
from spicesn.experiment.folders.unrecorded import reported_design
from spicesn.studies.run.results import Results

Arrays = dict[str, NDArray[Any]]

# The arrays that every run of format 1 has, besides its forecasts.
_BY_DEVICE = (
    *("device_row", "device_column", "end_device_states", "wire_loss"),
    *("target_conductance", "start_conductance", "end_conductance"),
)
_OTHERS = (
    *("w_row", "w_col", "w_value", "w_in", "bias", "ideal_w_out", "circuit_w_out"),
    *("inputs", "applied_inputs", "truth", "ideal_states", "circuit_states", "state_error"),
    *("pulses", "programming_failed", "waveforms", "hysteresis"),
)


class ChangedRunError(InputError):
    """A run's figures are readable, but they are not those that it wrote."""


def require_unchanged(folder: Path) -> None:
    record = read_record(folder)
    for path in (folder / name for name in (RESULTS, ARRAYS, VERIFICATION) if name in record):
        if path.exists() and checksum(path) != record[path.name]:
            raise ChangedRunError(
                f"{path} has changed since spicesn wrote it, so the run cannot be trusted."
                " Restore it, or run the design again."
            )


def require_one_run(folder: Path, design: Design, results: Results, arrays: Arrays) -> None:
    """Raises a ValueError with the cause. What the record does not vouch for must agree with the other files."""
    record = read_record(folder)
    is_design_recorded = DESIGN in record and is_own(folder / DESIGN)
    if not is_design_recorded:
        _require_whole_design(folder, design, is_changed=DESIGN in record)
    if RESULTS not in record or ARRAYS not in record:
        _require_whole_arrays(design, results, arrays)
    if not is_design_recorded and not _is_design_of(design, results, arrays, (folder / DECK).read_text("utf-8")):
        raise ValueError(f"{DESIGN} is not the design of the other files")


def _require_whole_design(folder: Path, design: Design, is_changed: bool) -> None:
    """The report shows the design too, so comments may have been added as long as it means the same."""
    if not re.search(rb"^(# )?min_yield *=.*\n", (folder / DESIGN).read_bytes(), re.MULTILINE):  # its last key
        raise ValueError(f"{DESIGN} is cut short")
    shown = reported_design(folder) if is_own(folder / REPORT) else None
    if shown:
        is_changed = Design.model_validate(tomllib.loads(shown)).model_dump() != design.model_dump()
    if is_changed:
        raise ValueError(f"{DESIGN} has changed since the run")


def _require_whole_arrays(design: Design, results: Results, arrays: Arrays) -> None:
    forecasts = [f"{name}_forecasts" for name in ("ideal", "circuit", "transferred", *results.baselines)]
    if missing := {*_BY_DEVICE, *_OTHERS, *forecasts} - arrays.keys():
        raise ValueError(f"{ARRAYS} lacks {min(missing)}")
    lengths = dict.fromkeys(_BY_DEVICE, results.devices)
    lengths |= dict.fromkeys(("truth", *forecasts), len(results.circuit.valid_steps))
    lengths |= dict.fromkeys(("ideal_states", "circuit_states"), len(arrays["inputs"]))
    lengths |= {"applied_inputs": results.steps}
    is_cut = any(len(arrays[name]) != length for name, length in lengths.items())
    is_cut |= any(arrays[name].shape != arrays["truth"].shape for name in forecasts)
    if is_cut or arrays["state_error"].max() != results.state_error_max:
        raise ValueError(f"{ARRAYS} is cut, or is not of the same run as {RESULTS}")


def _is_design_of(design: Design, results: Results, arrays: Arrays, deck: str) -> bool:
    sizes = (design.engine, design.reservoir.neurons, design.signal.run_steps)
    if sizes != (results.engine, len(arrays["bias"]), results.steps):
        return False
    network = draw_network(design.reservoir, design.seed, design.signal.channels)
    drawn = {"w_value": network.weights.data, "w_in": network.w_in, "bias": network.bias}
    period = re.search(r"Each period of (\S+) s", deck)
    return (
        all(_are_close(values, arrays[name]) for name, values in drawn.items())
        and all(getattr(design.spec, asked.key) == asked.limit for asked in results.spec)
        and (not period or math.isclose(float(period[1]), design.clock.period, rel_tol=1e-4))
    )


def _are_close(drawn: NDArray[Any], stored: NDArray[Any]) -> bool:
    return drawn.size == stored.size and np.allclose(drawn.ravel(), stored.ravel(), rtol=1e-4)
