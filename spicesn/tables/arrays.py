"""NumPy array files."""

from pathlib import Path

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.names import on_disk
from spicesn.tables.limits import check_size
from spicesn.tables.table import Column, Table
from spicesn.tables.units import split_heading


def read_array(path: Path) -> Table:
    try:
        # This never unpickles, nor allocates what the header claims.
        array = np.lib.format.open_memmap(on_disk(path), mode="r")
    except Exception:  # the header is Python source, and a damaged one fails in many ways
        raise InputError(
            f"{path} is not a .npy file of plain numbers. Save it with numpy.save(path, numpy.asarray(values, float))."
        ) from None
    check_size(path, size=array.nbytes)
    values, names = np.atleast_1d(array.squeeze()), array.dtype.names
    if values.size and values.ndim <= 2 and not names:
        values = values.reshape(len(values), -1)
        check_size(path, *values.shape)
        parts = [("", part) for part in values.T]
    else:
        parts = [(name, values[name]) for name in names or ()]
        check_size(path, len(values), len(parts))
    if not parts or any(part.ndim != 1 or not part.size or part.dtype.kind not in "biuf" for _, part in parts):
        raise InputError(
            f"{path} holds {array.dtype} of shape {array.shape}. Save real numbers, as (rows,) or (rows, columns)."
        )
    lines = np.arange(1, len(values) + 1)
    with np.errstate(all="ignore"):  # what does not fit a float is reported as a gap
        columns = [
            Column(path, number, np.array(part, float), lines, name, *split_heading(name))
            for number, (name, part) in enumerate(parts, 1)
        ]
    return Table(path, tuple(columns))
