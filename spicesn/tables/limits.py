"""How large a table may be."""

from pathlib import Path

from spicesn.base.errors import InputError

MAX_BYTES = 100_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 10_000_000


def check_size(path: Path, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    for count, limit, what in (
        (size, MAX_BYTES, "bytes, unpacked"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{path} is larger than the limit of {limit:,} {what}. Cut it to the part you need.")
