"""Knowing spicesn's files by their form, where no record names them: release 0.1.0 kept none."""

import html
import json
import math
import re
import tomllib
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from spicesn.design import Design
from spicesn.experiment.checks.findings import Agreement
from spicesn.experiment.folders.names import ARRAYS, DESIGN, DEVICES, NGSPICE_LOG, REPORT, RESULTS, ROWS, VERIFICATION

UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, EOFError, zipfile.BadZipFile, zlib.error)
_LARGEST = 500_000_000  # bytes
_DEVICES_HEADER = "tile_row,tile_column,row,column,from_neuron,to_neuron,sign,target_ohms,simulated_ohms,pulses,failed"
# Of the keys and comments in a design file of release 0.1.0, which differ with the device's model.
_DESIGN_FORMS = {0x21FF50A7, 0x9CA488E6, 0x6448662C, 0xBC2A79DE, 0x1EBF64D5}
_KEY_LINE = re.compile(r"^(?:# )?(\w+) =.*? (?=# )", re.MULTILINE)
_FIT_LINE = re.compile(
    r"# (Fitted by spicesn to|Taken by spicesn from) .*|# The range is too narrow.*|\[(device|array|variation)\]|"
    r"|\w+ = [^#]*(# (fitted, \+-\S+%|held fixed|NOT DETERMINED))?"
)


def is_single_file(path: Path) -> bool:
    """Whether it is a deck, a Verilog-A module or a trace, as spicesn writes them. A design is there to be edited."""
    try:
        text = _text(path)
        return _is_deck(text) or _is_module(text) or _is_trace(text)
    except UNREADABLE:
        return False


def is_result(path: Path) -> bool:
    """Whether it is such a file, or belongs to the results.json beside it."""
    try:
        results = json.loads(_text(path.with_name(RESULTS)))
        is_stored = "format_version" in results and "spicesn" in results["versions"]
    except UNREADABLE:
        is_stored = False
    try:
        return _belongs(path, results) if is_stored else is_single_file(path)
    except UNREADABLE:
        return False


def reported_design(folder: Path) -> str | None:
    """The design file, as the folder's report shows it."""
    try:
        shown = re.search(r"which repeats this</summary><pre>(.*?)</pre>", _text(folder / REPORT), re.DOTALL)
    except UNREADABLE:
        return None
    return html.unescape(shown[1]) if shown else None


def _belongs(path: Path, results: dict[str, Any]) -> bool:
    is_run = "state_error_max" in results
    if path.name == RESULTS:
        return True
    if path.name == REPORT:
        return "<title>spicesn: " in (page := _text(path)) and page.rstrip().endswith("</html>")
    if path.name == DESIGN and "file" in results:
        return _is_fit(_text(path), results)
    if path.name == DESIGN:
        shown = reported_design(path.parent)
        return _text(path) == shown if shown else _is_design(_text(path))
    if path.name == ROWS and "study" in results:
        return _is_table_of_cases(_text(path))
    if path.name == ARRAYS and is_run:
        with np.load(path) as arrays:
            return "circuit_w_out" in arrays
    if path.name == DEVICES and is_run:
        return _is_table_of_devices(path)
    if path.name == NGSPICE_LOG and is_run:
        return "ngspice" in results["versions"] and "ngspice" in _text(path)
    if path.name == VERIFICATION and is_run:
        return bool(Agreement.model_validate_json(_text(path)))
    return is_single_file(path)


def _text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > _LARGEST:
        raise ValueError("not a file that spicesn could have written")
    return path.read_text(encoding="utf-8")


def _is_design(text: str) -> bool:
    settings = [line[0] for line in _KEY_LINE.finditer(text)]
    is_aligned = all(setting == f"{setting.rstrip():<29} " for setting in settings)
    return is_aligned and zlib.crc32(_KEY_LINE.sub(r"\1", text).encode()) in _DESIGN_FORMS


def _is_fit(text: str, results: dict[str, Any]) -> bool:
    sections = tomllib.loads(text)
    if "variation" in results:
        is_as_fitted = sections == {"variation": results["variation"]}
    else:
        device = Design.model_validate({"device": sections["device"]}).device
        fitted = {name: estimate["value"] for name, estimate in results["parameters"].items()}
        is_as_fitted = all(math.isclose(getattr(device, name), fitted[name], rel_tol=1e-5) for name in fitted)
    return is_as_fitted and all(map(_FIT_LINE.fullmatch, text.splitlines()))


def _is_deck(text: str) -> bool:
    return text.startswith("* spicesn reservoir: ") and text.endswith("\n.endc\n.end\n")


def _is_module(text: str) -> bool:
    return text.startswith("// Memristor, written by spicesn: ") and text.endswith("\nendmodule\n")


def _is_trace(text: str) -> bool:
    """Measurements may have the same columns, but not every number as Python prints it."""
    header, *rows = text.splitlines()
    cells = [cell for row in rows for cell in row.split(",")]
    return header == "t,v,i,x" and bool(cells) and all(repr(float(cell)) == cell for cell in cells)


def _is_table_of_cases(text: str) -> bool:
    header = text.partition("\n")[0]
    return header.endswith((",one_step_nrmse,failure", ",merit", ",start,valid_steps"))


def _is_table_of_devices(path: Path) -> bool:
    header, *rows = _text(path).splitlines()
    ohms = np.loadtxt(rows, delimiter=",", comments=None, usecols=(7, 8), ndmin=2)
    with np.load(path.with_name(ARRAYS)) as arrays:
        siemens = np.column_stack([arrays["target_conductance"], arrays["start_conductance"]])[: len(arrays["pulses"])]
    return header == _DEVICES_HEADER and bool(ohms.all()) and np.allclose(1 / ohms, siemens, rtol=1e-7, atol=0)
