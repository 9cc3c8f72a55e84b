"""Excel workbooks."""

import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

from spicesn.base.errors import InputError
from spicesn.base.names import on_disk
from spicesn.tables.cells import is_value
from spicesn.tables.grid import Grid, make_grid
from spicesn.tables.layout import make_table
from spicesn.tables.limits import check_size
from spicesn.tables.table import Table


def read_workbook(path: Path) -> Table:
    """The visible sheet with the most rows of values: the others tend to be covers and settings."""
    try:
        sheets = _sheets(on_disk(path))
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever a damaged file causes
        raise InputError(f"{path} is not a readable .xlsx workbook. Save it again, as .xlsx or CSV.") from None
    sizes = {title: sum(any(map(is_value, row)) for row in grid.cells) for title, grid in sheets.items()}
    title = max(sizes, key=sizes.__getitem__, default=None)
    table = make_table(make_grid(path, []) if title is None else sheets[title], may_shift=False)
    note = f"Read the sheet {title!r}, the longest of {len(sheets)}."
    return replace(table, notes=(note,)) if len(sheets) > 1 else table


def _sheets(path: Path) -> dict[str, Grid]:
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        check_size(path, size=sum(member.file_size for member in archive.infolist()))
    grids = {}
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and extensions, which do not matter here
        closing(load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some writers state them wrongly
                rows = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
                grids[sheet.title] = make_grid(path, rows)
                check_size(path, rows=sum(len(grid.lines) for grid in grids.values()))
    return {title: grid for title, grid in grids.items() if grid.cells.size}
