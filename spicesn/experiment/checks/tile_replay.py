"""ngspice's word on the native engine: tiles simulated alone, under the run's own row voltages."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from spicesn.base.errors import SimulationError
from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip
from spicesn.engines.native.packing import phases
from spicesn.engines.ngspice.device_states import DeviceStates
from spicesn.experiment.checks.findings import Agreement
from spicesn.experiment.checks.recording import Recording, half_periods
from spicesn.experiment.checks.refinement import FINEST_LEVEL, Attempt, UnsettledError, refined
from spicesn.netlist import names
from spicesn.netlist.cosimulation import tile_deck, with_ends_stuck
from spicesn.spice.deck import Levels, Resolution
from spicesn.spice.ngspice import Ngspice

TOLERANCE = 1e-4  # of a column's current, in units of x at the tanh; and of a device's state
LOST_LEVEL = 10  # the finest that is worth the wait with such a state
GLANCE = 1e-4  # of a period: too short to move a device


def replay(
    ngspice: Ngspice, chip: Chip, tiles: list[Ints], recording: Recording, devices: Floats, finest: int = FINEST_LEVEL
) -> Agreement:
    """Compare each tile's currents at every step, and its states at the end. ngspice advances `devices` in place.

    It stops at the first tile that disagrees.
    """
    start, agreements = devices.copy(), []

    def attempt(cells: Ints, level: int) -> Attempt[Agreement]:
        devices[cells] = start[cells]
        return _replay_tile(ngspice, chip, cells, recording, devices, level)

    for cells in tiles:
        last = min(finest, LOST_LEVEL) if recording.lost[cells].any() else finest
        agreements.append(refined(partial(attempt, cells), first_level(recording.fastest_move), last))
        if not agreements[-1].agrees:
            _require_resolved(agreements[-1], recording.lost[cells])
            break
    return Agreement.of_all(agreements)


def replay_from_power_on(
    ngspice: Ngspice, chip: Chip, tiles: list[Ints], recordings: Callable[[], Iterable[Recording]]
) -> Agreement:
    """ngspice carries its own device states through all the recordings, and with them its own error.

    So a finer time step has to start from power-on again, for which `recordings` must start afresh on each call.
    """

    def attempt(level: int) -> Attempt[Agreement]:
        devices, parts = chip.cells.states.copy(), []
        for recording, cells in ((recording, cells) for recording in recordings() for cells in tiles):
            parts.append(_replay_tile(ngspice, chip, cells, recording, devices, level))
            if not parts[-1].finding.agrees:
                break
        differences = np.concatenate([part.differences for part in parts])
        return Attempt(Agreement.of_all([part.finding for part in parts]), differences)

    move, lost = 0.0, np.zeros(len(chip.layout), bool)
    for recording in recordings():
        move, lost = max(move, recording.fastest_move), lost | recording.lost
    agreement = refined(attempt, first_level(move))
    if not agreement.agrees:
        _require_resolved(agreement, lost[np.concatenate(tiles)])
    return agreement


def _require_resolved(disagreement: Agreement, lost: np.ndarray) -> None:
    """When a lost state comes back is decided by rounding, in both engines, and no time step changes that."""
    if lost.any():
        raise UnsettledError(
            f"The two differ by {disagreement.error:.1e} at {disagreement.worst}, after a state came within rounding of"
            ' the end of a window that closes at both ends. device.window = "biolek" has no such end.'
        )


def first_level(move: float) -> int:
    """A level finer for each decade by which devices move further in a step than they do at a usual clock."""
    return int(np.clip(np.ceil(np.log10(move / 1e-7 + 1e-9)), 0, 6))


def _replay_tile(
    ngspice: Ngspice, chip: Chip, cells: Ints, recording: Recording, devices: Floats, level: int
) -> Attempt[Agreement]:
    lines = np.unique(chip.layout.column_line[cells])
    chip = with_ends_stuck(chip, cells, devices[cells])
    shown = DeviceStates(chip, cells, devices[cells])
    ends, levels, sampled = _drive(chip, cells, recording)
    ngspice.start(tile_deck(chip, cells, devices[cells], shown.probes), Resolution(level))
    readings = ngspice.advance(ends, levels)
    # A state out of range is a difference like any other: a finer time step may mend it.
    shown.follow(readings["states"][sampled], ngspice, in_range=False)
    if not (chip.device.shows_state_at_rest or chip.device.reactive):
        shown.follow(_glance(ngspice, chip, ends[-1], levels), ngspice, in_range=False)
    devices[cells] = shown.states

    native = recording.currents_of(chip.amplifiers.index(lines))[:, -1]
    currents = (readings["currents"][sampled] - native) * chip.amplifiers.feedback_resistance / chip.read_voltage
    states = devices[cells] - recording.after.devices[cells]
    current_error, state_error = abs(currents).max(), abs(states).max()
    step, column = np.unravel_index(abs(currents).argmax(), currents.shape)
    worst = f"{names.column_nodes(chip.layout, lines)[column]} at step {recording.before.step + step}"
    if state_error > current_error:
        worst = f"X{names.devices(chip.layout.select(cells))[abs(states).argmax()]} by step {recording.after.step}"
    agreement = Agreement(
        device_steps=len(cells) * len(recording.states),
        current_error=current_error,
        state_error=state_error,
        worst=worst,
        tolerance=TOLERANCE,
        ngspice=ngspice.version,
    )
    return Attempt(agreement, np.concatenate([currents.min(axis=0), currents.max(axis=0), states]))


def _glance(ngspice: Ngspice, chip: Chip, now: float, levels: Levels) -> Floats:
    """The state probes with every row at the read voltage, for devices that a row near 0 V has left unseen."""
    reading = {"since": np.array([now]), "rows": np.full_like(levels["rows"][-1:], chip.read_voltage)}
    return ngspice.advance(np.array([now + GLANCE * chip.period]), reading)["states"]


def require_same(again: Floats, stored: Floats, what: str) -> None:
    """What ngspice checks is the run made again, so that must be the one that was scored."""
    if again.shape != stored.shape or not abs(again - stored).max(initial=0) <= TOLERANCE / 10:
        raise SimulationError(
            f"The run's {what} are not those that its design and inputs give, so it cannot be trusted."
            " If its files were changed, run the design again; if the reservoir is itself chaotic,"
            " lower reservoir.spectral_radius."
        )


def _drive(chip: Chip, cells: Ints, recording: Recording) -> tuple[Floats, Levels, np.ndarray]:
    """The intervals' ends and source levels, and which of the intervals end in a sample."""
    ends, step, sampling = half_periods(chip, recording, len(phases(chip)))
    rows = np.unique(chip.layout.row[cells])
    held = np.vstack([recording.before.held[rows], recording.states[:-1, rows]])
    read_noise = recording.read_noise[:, cells] if chip.read_noise else recording.read_noise
    levels = {
        "since": ends - sampling * chip.period / 2,
        "rows": chip.read_voltage * held[step],
        "inputs": chip.read_voltage * recording.inputs[step + sampling],
        "read_noise": read_noise[step + sampling],
    }
    return ends, levels, sampling
