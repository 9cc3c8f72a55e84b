"""The currents in an array of fixed resistors."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from spicesn.base.compiling import cached
from spicesn.base.types import Floats, Ints
from spicesn.chip import Layout
from spicesn.engines.native.array import UNCONVERGED
from spicesn.engines.native.engine import failure
from spicesn.engines.native.wires import SCRATCH_ROWS, solve_currents
from spicesn.engines.native.wiring import Wiring, arrange

TOLERANCE = 1e-13  # relative residual


class StaticArray:
    def __init__(self, layout: Layout, resistances: Floats, driver_ohms: float = 0.0) -> None:
        self._wiring, (self._cells,), _ = arrange(
            layout, [np.arange(len(layout))], layout.column_line, driver_ohms, 0.0
        )
        self._rows, self._resistances = layout.row[self._cells].astype(np.uint32), resistances[self._cells]

    def currents(self, volts: Floats, bins: Ints, count: int) -> Floats:
        """(example, count) for `volts` (example, row): each cell's current, added into its bin."""
        volts, totals = np.array(volts, dtype=float, order="C"), np.zeros((len(volts), count))
        bins = bins[self._cells].astype(np.uint32)
        chunk = max(1, 500_000 // len(bins))  # examples; short enough for Ctrl-C to be heard

        def solve(first: int) -> bool:
            part = slice(first, first + chunk)
            return _solve(self._wiring, self._resistances, self._rows, bins, volts[part], totals[part])

        firsts = range(0, len(volts), chunk)
        with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
            if not all((pool.map if len(firsts) > 1 else map)(solve, firsts)):
                raise failure(UNCONVERGED)
        return totals


@cached
def _solve(wiring: Wiring, resistances: Floats, rows: Ints, bins: Ints, volts: Floats, totals: Floats) -> bool:
    source, current, scratch = np.empty(len(rows)), np.empty(len(rows)), np.empty((SCRATCH_ROWS, len(rows)))
    for example in range(len(volts)):
        for k in range(len(rows)):
            source[k] = volts[example, rows[k]]
        if not solve_currents(wiring, 0, resistances, source, current, False, TOLERANCE, scratch):
            return False
        for k in range(len(rows)):
            totals[example, bins[k]] += current[k]
    return True
