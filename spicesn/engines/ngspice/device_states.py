"""The states of a chip's devices, each as ngspice last showed it."""

import numpy as np

from spicesn.base.types import Floats
from spicesn.chip import Chip
from spicesn.netlist import names
from spicesn.spice.ngspice import Ngspice


class DeviceStates:
    def __init__(self, chip: Chip, cells: np.ndarray, states: Floats) -> None:
        """For these cells, which start in these states."""
        self._device, self._moving, self.states = chip.device, np.flatnonzero(~chip.cells.stuck[cells]), states.copy()
        instances = names.devices(chip.layout.select(cells[self._moving]))
        self.probes = [probe for name in instances for probe in chip.device.state_probes(f"x{name}")]

    def follow(self, readings: Floats, ngspice: Ngspice, in_range: bool = True) -> None:
        """`readings` are (time, probe)."""
        if not self.probes:
            return
        shown = self._device.states(readings.reshape(len(readings), len(self._moving), -1))
        if in_range:
            self._device.require_in_range(shown, ngspice.log)
        for row in shown[-1:] if self._device.shows_state_at_rest else shown:
            self.states[self._moving] = np.where(np.isnan(row), self.states[self._moving], row)
