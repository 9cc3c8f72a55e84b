"""ngspice's word on the rest of the loop: slices simulated alone, with the real parts, under the run's own currents."""

from functools import partial

import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip
from spicesn.experiment.checks.findings import SliceAgreement
from spicesn.experiment.checks.recording import Recording, half_periods
from spicesn.experiment.checks.refinement import Attempt, refined
from spicesn.netlist import periphery
from spicesn.netlist.slices import slice_deck
from spicesn.netlist.stimulus import Stimulus
from spicesn.periphery.own import lags
from spicesn.spice.deck import FIRST_INSTANT, Resolution
from spicesn.spice.ngspice import Ngspice

TOLERANCE = 1e-4  # of a held state, in units of x, where the parts are behavioural
WARM_UP = 8  # steps that are not compared, where a user's part starts at rest in the middle of a run
FINEST_LEVEL = 8


def slices_in(chip: Chip, seconds: float, steps: int, turn: int = 0) -> Ints:
    """About as many neurons as ngspice replays in this time: the most heavily loaded, and others at each `turn`."""
    neurons, amplifiers = chip.network.neurons, chip.amplifiers
    lines = len(periphery.column_amplifier(chip)) * len(amplifiers.line) / neurons
    lines += len(chip.slice.activation.definition()) + 10
    each = steps * lines * (1e-4 if chip.slice.has_transistors or chip.slice.lags else 2e-6)
    count = int(np.clip(seconds / each, 1, neurons))
    others = np.roll(np.random.default_rng(0).permutation(neurons), -turn * count)[:count]
    heaviest = amplifiers.neuron[chip.load.weights.argmax()]
    return np.union1d(others, [heaviest] if turn == 0 else others)


def replay_slices(ngspice: Ngspice, chip: Chip, neurons: Ints, recording: Recording) -> SliceAgreement:
    """Compare each step's held state, given the one before it."""
    first = 3 if chip.slice.has_transistors else int(chip.slice.dynamic)
    return refined(partial(_replay, ngspice, chip, neurons, recording), first, FINEST_LEVEL)


def _replay(ngspice: Ngspice, chip: Chip, neurons: Ints, recording: Recording, level: int) -> Attempt[SliceAgreement]:
    amplifiers = np.flatnonzero(np.isin(chip.amplifiers.neuron, neurons))
    ends, step, sampling = half_periods(chip, recording, phases=2)
    inputs = chip.read_voltage * recording.inputs[step + sampling]
    currents = recording.currents_of(amplifiers)[step, sampling.astype(int)]
    column_volts = chip.amplifiers.offset[amplifiers] + chip.amplifiers.input_resistance * currents

    stimulus = Stimulus(chip, recording.before.step)
    deck = slice_deck(chip, recording.before, stimulus, neurons)
    drawn = stimulus.volts(recording.inputs[1:], recording.noise)
    noise = {name: drawn[name][step][:, neurons] * sampling[:, None] for name in drawn.keys() & {"at_tanh", "on_state"}}
    cells = chip.amplifiers.feedback_resistance * _norton_currents(chip, amplifiers, currents, column_volts, inputs)
    clocks = {"sample": 1.0 * sampling, "hold": 1.0 - sampling, "until": ends}
    ngspice.start(deck, Resolution(level))
    ngspice.advance(FIRST_INSTANT * ends[:1])
    readings = ngspice.advance(ends, {"inputs": inputs, "cells": cells, **clocks, **noise})

    # The leak carries an error on from step to step. Taking that out leaves each step's own.
    differences = readings["sampled"][sampling] / chip.read_voltage - recording.states[:, neurons]
    differences[1:] -= chip.kept_share * differences[:-1].copy()
    sags = (readings["columns"] - column_volts)[sampling] / chip.read_voltage
    errors = abs(differences) + _unseen_by_tiles(chip, amplifiers, neurons, sags)
    if chip.slice.has_transistors and recording.before.step:
        errors[:WARM_UP] = differences[:WARM_UP] = 0

    worst_step, worst = np.unravel_index(errors.argmax(), errors.shape)
    parts = " and ".join(origin.title for origin in chip.slice.origins)
    finding = SliceAgreement(
        slices=len(neurons),
        error=errors.max(),
        worst=f"neuron {neurons[worst]} at step {recording.before.step + worst_step}",
        parts=parts,
        tolerance=lags.TOLERANCE if parts else TOLERANCE,
    )
    return Attempt(finding, np.concatenate([differences.min(axis=0), differences.max(axis=0)]))


def _norton_currents(chip: Chip, amplifiers: Ints, currents: Floats, column_volts: Floats, inputs: Floats) -> Floats:
    """What each column's cells would give into 0 V."""
    fixed = chip.amplifiers.fixed[:, amplifiers]
    sources = np.column_stack([inputs, np.full(len(inputs), chip.read_voltage)])
    return currents - sources @ fixed + column_volts * (fixed.sum(axis=0) + chip.column_conductance[amplifiers])


def _unseen_by_tiles(chip: Chip, amplifiers: Ints, neurons: Ints, sags: Floats) -> Floats:
    """(step, neuron): an estimate of what an op-amp's input does to the cells, beyond their plain conductance.

    Tiles are solved and replayed into a linear input. Where a real one sags, the cells lose current, and the share of
    that loss which wires, read noise and a device's bend add to it is in neither replay.
    """
    layout, conductance = chip.layout, chip.conductance(chip.cells.states)
    cells = conductance / (1 + conductance * chip.cells.series)
    on_row, on_column = (np.bincount(line, cells)[line] for line in (layout.row_line, layout.column_line))
    row_ohms = chip.slice.keys.driver_resistance + layout.row_wire * layout.pitches_to_driver
    shared = on_row * row_ohms + on_column * layout.column_wire * layout.pitches_to_amplifier
    share = min(1.0, float(np.average(shared, weights=cells)) + chip.read_noise)
    lost = abs(sags) * chip.amplifiers.feedback_resistance * chip.column_conductance[amplifiers]
    return chip.network.leak * share * lost @ (chip.amplifiers.neuron[amplifiers, None] == neurons)
