"""From a path to a `Table`."""

import hashlib
from pathlib import Path

from spicesn.base.errors import InputError
from spicesn.base.files import is_file, read_bytes
from spicesn.tables.arrays import read_array
from spicesn.tables.layout import make_table
from spicesn.tables.limits import MAX_BYTES
from spicesn.tables.table import Table
from spicesn.tables.text import read_grid
from spicesn.tables.workbook import read_workbook

_BINARY_READERS = {".npy": read_array, ".xlsx": read_workbook, ".xlsm": read_workbook}


def read_table(path: Path) -> Table:
    """Read a NumPy array or an Excel workbook, known by its extension, or else any table in text."""
    _require_file(path)
    reader = _BINARY_READERS.get(path.suffix.lower())
    return reader(path) if reader else make_table(read_grid(path), may_shift=True)


def checksum(path: Path) -> str:
    """Changes when the table does."""
    _require_file(path)
    return hashlib.sha256(read_bytes(path, MAX_BYTES)).hexdigest()


def _require_file(path: Path) -> None:
    if not is_file(path):
        raise InputError(f"There is no file {path}. Check the path.")
