"""Some steps of the native engine, with all that ngspice needs to replay them."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip, ChipState
from spicesn.chip.fluctuations import Fluctuations
from spicesn.engines.native.engine import NativeEngine

LAST_DIGITS = 1e-9  # a state nearer to 1 than this has too few digits left for its distance from 1
PACING_STEPS = 32  # enough to choose a time step by


@dataclass(frozen=True)
class Recording:
    """Inputs and read noise start one step early: they outlast a period."""

    before: ChipState
    after: ChipState
    states: Floats  # (step, neuron)
    inputs: Floats  # (1 + step, channel)
    noise: Floats  # (step, neuron): the network's own
    read_noise: Floats  # (1 + step, device or 0)
    amplifiers: Ints
    currents: Floats  # (step, [hold phase, sample], those amplifiers)
    fastest_move: float  # of a device's state in one step
    lost: np.ndarray  # (device,): whether it came within rounding of an end from which its window hardly lets it return

    def currents_of(self, amplifiers: Ints) -> Floats:
        return self.currents[..., np.searchsorted(self.amplifiers, amplifiers)]


def record(
    engine: NativeEngine, chip: Chip, tiles: list[Ints], neurons: Ints, inputs: Floats, noise: Floats
) -> Recording:
    """Step a probed engine, keeping what these tiles and these neurons' slices are given and what they give."""
    lines = np.concatenate([chip.layout.column_line[cells] for cells in tiles])
    amplifiers = np.flatnonzero(np.isin(chip.amplifiers.line, lines) | np.isin(chip.amplifiers.neuron, neurons))
    states, currents = np.empty_like(noise), np.empty((len(inputs), 2, len(amplifiers)))
    before = after = engine.state
    fastest, sticky, highest = 0.0, chip.device.model().sticks_at_its_ends, before.devices
    for step in range(len(inputs)):
        engine.run(inputs[step : step + 1], noise[step : step + 1], states[step : step + 1])
        currents[step] = engine.column_currents(amplifiers)
        if sticky:
            highest = np.maximum(highest, engine.state.devices)
        if step < PACING_STEPS or step == len(inputs) - 1:
            earlier, after = after, engine.state
            fastest = max(fastest, abs(after.devices - earlier.devices).max() / (after.step - earlier.step))
    read_noise = Fluctuations(chip, max(before.step - 1, 0)).take(len(inputs) + bool(before.step)).read_noise
    return Recording(
        before=before,
        after=after,
        states=states,
        inputs=np.vstack([before.inputs, inputs]),
        noise=noise,
        read_noise=read_noise if before.step else np.vstack([0 * read_noise[:1], read_noise]),
        amplifiers=amplifiers,
        currents=currents,
        fastest_move=fastest,
        lost=sticky & ~chip.cells.stuck & (highest > 1 - LAST_DIGITS),
    )


def half_periods(chip: Chip, recording: Recording, phases: int) -> tuple[Floats, Ints, np.ndarray]:
    """The intervals of a replay: their ends, their steps, and whether each ends in a sample."""
    steps = len(recording.states)
    step, sampling = np.repeat(np.arange(steps), phases), np.tile(np.arange(phases) == phases - 1, steps)
    if phases > 1 and not recording.before.step:  # power-on skips a hold phase
        step, sampling = step[1:], sampling[1:]
    return chip.period / phases * np.arange(1, len(step) + 1), step, sampling
