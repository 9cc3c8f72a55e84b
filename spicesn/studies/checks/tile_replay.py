"""ngspice's word on the native engine: tiles simulated alone, under the run's own row voltages."""

from dataclasses import dataclass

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

TOLERANCE = 1e-4  # of a column's current, in units of x at the tanh; and of a device's state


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


def record(engine: NativeEngine, chip: Chip, tiles: list[Ints], inputs: Floats, noise: Floats) -> Recording:
    """Step a probed engine, keeping what these tiles are given and what they give."""
    amplifiers = chip.amplifiers.index(np.unique(chip.layout.column_line[np.concatenate(tiles)]))
    states, currents = np.empty_like(noise), np.empty((len(inputs), len(amplifiers)))
    before = after = engine.state
    fastest = 0.0
    for step in range(len(inputs)):
        engine.run(inputs[step : step + 1], noise[step : step + 1], states[step : step + 1])
        currents[step] = engine.column_currents[amplifiers]
        if step < 32 or step == len(inputs) - 1:  # enough to choose a time step by
            earlier, after = after, engine.state
            fastest = max(fastest, abs(after.devices - earlier.devices).max() / (after.step - earlier.step))
    read_noise = Fluctuations(chip, max(before.step - 1, 0)).take(len(inputs) + bool(before.step))[2]
    read_noise = read_noise if before.step else np.vstack([0 * read_noise[:1], read_noise])
    return Recording(
        before, after, states, np.vstack([before.inputs, inputs]), read_noise, amplifiers, currents, fastest
    )


def replay(ngspice: Ngspice, chip: Chip, tiles: list[Ints], recording: Recording, devices: Floats) -> Agreement:
    """Compare each tile's currents at every step, and its states at the end. ngspice advances `devices` in place."""
    # A level finer for each decade by which devices move faster than they do at a usual clock.
    level = int(np.clip(np.ceil(np.log10(recording.fastest_move / 1e-7 + 1e-9)), 0, 6))
    unit = chip.read_voltage / chip.amplifiers.feedback_resistance
    all_lines, steps = chip.layout.column_line, len(recording.states)
    agreements = []
    for cells in tiles:
        lines = np.unique(all_lines[cells])
        ends, levels, sampled = _drive(chip, cells, recording)
        ngspice.start(tile_deck(chip, cells, devices[cells]), Resolution(level))
        probes = ngspice.advance(ends, levels)[sampled]
        native = recording.currents[:, np.searchsorted(recording.amplifiers, chip.amplifiers.index(lines))]
        current_errors = abs(probes[:, : len(lines)] - native) / unit
        devices[cells] = probes[-1, len(lines) :]
        state_errors = abs(devices[cells] - recording.after.devices[cells])
        step, column = np.unravel_index(current_errors.argmax(), current_errors.shape)
        worst = f"{names.column_nodes(chip.layout, lines)[column]} at step {recording.before.step + step}"
        if state_errors.max() > current_errors.max():
            worst = f"X{names.devices(chip.layout.select(cells))[state_errors.argmax()]} by step {recording.after.step}"
        agreements.append(
            Agreement(
                device_steps=len(cells) * steps,
                current_error=current_errors.max(),
                state_error=state_errors.max(),
                worst=worst,
                tolerance=TOLERANCE,
                ngspice=ngspice.version,
            )
        )
    return Agreement.of_all(agreements)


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
