"""ngspice's word on the native engine: tiles simulated alone, under the run's own row voltages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from spicesn.base.errors import SimulationError
from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip, ChipState
from spicesn.chip.fluctuations import Fluctuations
from spicesn.engines.native.engine import NativeEngine
from spicesn.engines.native.packing import phases
from spicesn.netlist import names
from spicesn.netlist.cosimulation import tile_deck
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice
from spicesn.store.checks import Agreement
from spicesn.studies.checks.refinement import FINEST_LEVEL, Attempt, UnsettledError, refined

TOLERANCE = 1e-4  # of a column's current, in units of x at the tanh; and of a device's state
LAST_DIGITS = 1e-9  # a state nearer to 1 than this has too few digits left for its distance from 1
LOST_LEVEL = 10  # the finest that is worth the wait with such a state


@dataclass(frozen=True)
class Recording:
    """Successive steps of the native engine. Inputs and read noise start one step early: they outlast a period."""

    before: ChipState
    after: ChipState
    states: Floats  # (step, neuron)
    inputs: Floats  # (1 + step, channel)
    read_noise: Floats  # (1 + step, device or 0)
    amplifiers: Ints
    currents: Floats  # (step, those amplifiers)
    fastest_move: float  # of a device's state in one step
    lost: np.ndarray  # (device,): whether it came within rounding of an end from which its window hardly lets it return


def record(engine: NativeEngine, chip: Chip, tiles: list[Ints], inputs: Floats, noise: Floats) -> Recording:
    """Step a probed engine, keeping what these tiles are given and what they give."""
    amplifiers = chip.amplifiers.index(np.unique(chip.layout.column_line[np.concatenate(tiles)]))
    states, currents = np.empty_like(noise), np.empty((len(inputs), len(amplifiers)))
    before = after = engine.state
    fastest, sticky, highest = 0.0, chip.device.sticks_at_its_ends(), before.devices
    for step in range(len(inputs)):
        engine.run(inputs[step : step + 1], noise[step : step + 1], states[step : step + 1])
        currents[step] = engine.column_currents[amplifiers]
        if sticky:
            highest = np.maximum(highest, engine.state.devices)
        if step < 32 or step == len(inputs) - 1:  # enough to choose a time step by
            earlier, after = after, engine.state
            fastest = max(fastest, abs(after.devices - earlier.devices).max() / (after.step - earlier.step))
    read_noise = Fluctuations(chip, max(before.step - 1, 0)).take(len(inputs) + bool(before.step))[2]
    read_noise = read_noise if before.step else np.vstack([0 * read_noise[:1], read_noise])
    lost = sticky & ~chip.cells.stuck & (highest > 1 - LAST_DIGITS)
    inputs = np.vstack([before.inputs, inputs])
    return Recording(before, after, states, inputs, read_noise, amplifiers, currents, fastest, lost)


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
    ends, levels, sampled = _drive(chip, cells, recording)
    ngspice.start(tile_deck(chip, cells, devices[cells]), Resolution(level))
    probes = ngspice.advance(ends, levels)[sampled]
    devices[cells] = probes[-1, len(lines) :]

    native = recording.currents[:, np.searchsorted(recording.amplifiers, chip.amplifiers.index(lines))]
    currents = (probes[:, : len(lines)] - native) * chip.amplifiers.feedback_resistance / chip.read_voltage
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


def require_same(again: Floats, stored: Floats, what: str) -> None:
    """What ngspice checks is the run made again, so that must be the one that was scored."""
    if again.shape != stored.shape or not abs(again - stored).max(initial=0) <= TOLERANCE / 10:
        raise SimulationError(
            f"The run's {what} are not those that its design and inputs give, so it cannot be trusted."
            " If its files were changed, run the design again; if the reservoir is itself chaotic,"
            " lower reservoir.spectral_radius."
        )


def _drive(chip: Chip, cells: Ints, recording: Recording) -> tuple[Floats, Floats, np.ndarray]:
    """The intervals' ends and source levels, and which of the intervals end in a sample."""
    steps, count = len(recording.states), len(phases(chip))
    step, sampling = np.repeat(np.arange(steps), count), np.tile(np.arange(count) == count - 1, steps)
    if count > 1 and not recording.before.step:  # power-on skips a hold phase
        step, sampling = step[1:], sampling[1:]
    ends = chip.period / count * np.arange(1, len(step) + 1)
    rows = np.unique(chip.layout.row[cells])
    held = np.vstack([recording.before.held[rows], recording.states[:-1, rows]])
    read_noise = recording.read_noise[:, cells] if recording.read_noise.shape[1] else recording.read_noise
    volts = chip.read_voltage * np.hstack([held[step], recording.inputs[step + sampling]])
    return ends, np.column_stack([ends - sampling * chip.period / 2, volts, read_noise[step + sampling]]), sampling
