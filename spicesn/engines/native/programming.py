"""Write-and-verify: pulses through the device's own model, with half-select disturb in a passive array."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spicesn.base.randomness import stream
from spicesn.base.types import Floats, Ints
from spicesn.chip import Layout
from spicesn.chip.cells import Cells
from spicesn.design import Design
from spicesn.devices.part import DevicePart
from spicesn.engines.native.law import law_from
from spicesn.engines.native.trace import trace_law

TELLING_MOVE = 1e-9  # of a state
PASSES = 3  # over a passive array, where writing one cell undoes its neighbours


class Pulses(NamedTuple):
    """Pulses of one length, given at once. Arrays are (device pulsed,)."""

    seconds: float
    volts: Floats
    before: Floats  # the devices' states
    after: Floats


PulseObserver = Callable[[Pulses], None]


def write_and_verify(
    cells: Cells, layout: Layout, device: DevicePart, design: Design, observer: PulseObserver | None = None
) -> Cells:
    """The write drivers are ideal: wires and access transistors take none of a pulse."""
    bench = _Bench(cells, device, design, observer)
    weights = np.arange(cells.weights)
    if design.array.unused != "passive":
        bench.tune(weights, weights[:0])
    else:
        row_line, column_line = layout.row_line, layout.column_line
        for _ in range(PASSES):
            for cell in weights[abs(bench.read(weights)) > design.programming.tolerance]:
                half_selected = np.flatnonzero((row_line == row_line[cell]) ^ (column_line == column_line[cell]))
                bench.tune(weights[cell : cell + 1], half_selected)
    # A noisy verify may pass a cell that is a little out. That is not a failure.
    allowed = design.programming.tolerance + 5 * design.variation.read_noise
    return replace(cells, states=bench.states, pulses=bench.pulses, failed=abs(bench.error(weights)) > allowed)


class _Bench:
    def __init__(self, cells: Cells, device: DevicePart, design: Design, observer: PulseObserver | None) -> None:
        self._observer = observer
        self.states, self.pulses = cells.states.copy(), np.zeros(cells.weights, int)
        self._cells, self._device, self._design = cells, device, design
        self._law = law_from(device.model_for_pulses())
        self._wanted, self._rng = cells.level, stream("verify noise", design.seed, design.die)
        self._scale = np.where(self._wanted > 0, self._wanted, self._wanted.max())  # the lowest level may be open
        self._raising_volts = design.programming.voltage * self._raising_polarity()

    def error(self, chosen: Ints) -> Floats:
        conductance = self._cells.gain[chosen] * self._device.conductance(self.states[chosen])
        return (conductance - self._wanted[chosen]) / self._scale[chosen]

    def read(self, chosen: Ints) -> Floats:
        noise = self._design.variation.read_noise * self._rng.standard_normal(len(chosen))
        return (1 + self.error(chosen)) * (1 + noise) - 1

    def tune(self, chosen: Ints, half_selected: Ints) -> None:
        """Pulse each cell towards its target. Each polarity keeps its own length, since their speeds may differ by
        orders of magnitude: it doubles after a pulse that fell short, and is quartered after one that overshot.
        """
        settings = self._design.programming
        doublings, last = np.zeros((len(chosen), 2), int), np.full(len(chosen), -1)
        most = int(np.log2(settings.longest_pulse / settings.shortest_pulse))
        while True:
            error = self.read(chosen)
            going = (abs(error) > settings.tolerance) & (self.pulses[chosen] < settings.max_pulses)
            if not going.any():
                return
            chosen, doublings, last, lowering = chosen[going], doublings[going], last[going], (error[going] > 0) * 1
            each, pulsed = np.arange(len(chosen)), last >= 0
            doublings[each[pulsed], last[pulsed]] += np.where(lowering == last, 1, -2)[pulsed]
            doublings, last = np.clip(doublings, 0, most), lowering
            length, volts = doublings[each, lowering], self._raising_volts * (1 - 2 * lowering)
            for doubled in np.unique(length):
                now = length == doubled
                halves = np.full(len(half_selected), volts[0] / 2)
                self._pulse(
                    np.append(chosen[now], half_selected),
                    np.append(volts[now], halves),
                    settings.shortest_pulse * 2.0**doubled,
                )
            self.pulses[chosen] += 1

    def _pulse(self, chosen: Ints, volts: Floats, seconds: float) -> None:
        free = ~self._cells.stuck[chosen]
        drive = np.repeat(volts[free, None], 2, axis=1)
        before = self.states[chosen[free]]
        moved = trace_law(self._law, np.array([0, seconds]), drive, before)[:, -1, 1]
        self.states[chosen[free]] = np.clip(moved, 0, 1)  # within the integrator's slack; more is an error
        if self._observer:
            self._observer(Pulses(seconds, volts[free], before, self.states[chosen[free]]))

    def _raising_polarity(self) -> float:
        """From a pulse of each sign in mid-range, made longer until one of them tells."""
        settings, start = self._design.programming, self._device.state_for(np.full(2, np.mean(self._wanted)))
        drive, seconds = settings.voltage * np.array([[1.0, 1.0], [-1.0, -1.0]]), settings.shortest_pulse
        while True:
            moved = trace_law(self._law, np.array([0, seconds]), drive, start)[:, -1, 1]
            if (abs(moved - start) > TELLING_MOVE).any() or seconds > settings.longest_pulse:
                positive, negative = self._device.conductance(moved.clip(0, 1))
                return 1.0 if positive >= negative else -1.0
            seconds *= 10
