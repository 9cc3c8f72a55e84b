"""Checking a stored native run against ngspice, on every tile."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from spicesn.base.errors import InputError, MachineError, SimulationError
from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip
from spicesn.design import Design
from spicesn.engines.native.engine import NativeEngine
from spicesn.experiment.backends import backend_of
from spicesn.experiment.cases import Runner
from spicesn.experiment.checks.findings import Agreement
from spicesn.experiment.checks.recording import Recording, record
from spicesn.experiment.checks.slice_replay import replay_slices, slices_in
from spicesn.experiment.checks.tile_replay import TOLERANCE, replay, replay_from_power_on, require_same
from spicesn.experiment.protocol import Experiment
from spicesn.spice.ngspice import Ngspice
from spicesn.studies.run.corrections import RUN_AGAIN, changing_states, corrections
from spicesn.studies.run.folder import Run

CASES = 32  # each repeats the native run, which costs a hundredth of the whole check
WINDOW_STEPS = 1000
SLICE_SECONDS, FULL_SLICE_SECONDS = 4.0, 120.0  # of ngspice, for the slices of all the cases
SAMPLED_WINDOWS, SAMPLED_STEPS = 4, 32


def verify_run(run: Run, full: bool, runner: Runner) -> Agreement:
    """Every tile: over the whole run if `full`, else over a few windows spread through it."""
    corrected = corrections(run)
    if backend_of(run.design).is_ngspice:
        native_only = "This run was simulated by ngspice itself, and checked as it ran. `verify` is for native runs."
        raise InputError(" ".join([native_only, *corrected, *[RUN_AGAIN] * bool(corrected)]))
    Ngspice().close()  # say at once if it is missing
    inputs = run.arrays["applied_inputs"].reshape(len(run.arrays["applied_inputs"]), -1)
    try:
        experiment = Experiment.ideal(run.design)
        chip = experiment.build_chip()
        _require_repeatable(run, experiment, chip, inputs)
    except (InputError, SimulationError) as error:
        if isinstance(error, MachineError) or not changing_states(run):
            raise
        outdated = "Today's models do not give this run's states."
        raise SimulationError(" ".join([outdated, *corrected, RUN_AGAIN])) from None
    tiles = len(chip.layout.tiles())
    shares = min(tiles, CASES if full else 2)
    cases = [(run.design, inputs, share, shares, full) for share in range(shares)]
    with runner.open("verify", run.design):
        agreements = runner.map("ngspice, tile by tile", check_share, cases, Agreement)
    return Agreement.of_all(agreements).covering(len(chip.layout), len(chip.layout), len(inputs))


def check_share(design: Design, inputs: Floats, share: int, shares: int, full: bool) -> Agreement:
    """Every `shares`-th tile. In a full check ngspice carries its own device states from power-on to the end."""
    experiment = Experiment.ideal(design)
    chip = experiment.build_chip()
    tiles: list[Ints] = chip.layout.tiles()[share::shares]
    seconds = (FULL_SLICE_SECONDS if full else SLICE_SECONDS) / shares / SAMPLED_WINDOWS
    neurons = slices_in(chip, seconds, SAMPLED_STEPS, turn=share)
    noisy_devices = len(chip.layout) if chip.read_noise else 0
    longest = max(SAMPLED_STEPS, min(WINDOW_STEPS, 10_000_000 // (noisy_devices + chip.network.neurons)))

    def recordings(window: int, every: bool) -> Iterator[Recording]:
        engine, noise = NativeEngine(chip, chip.power_on, probed=True), experiment.noise()
        firsts = range(0, len(inputs), window)
        sampled = np.linspace(0, len(firsts) - 1, SAMPLED_WINDOWS).round() * window
        for first in firsts:
            part = inputs[first : first + window]
            samples = noise.take(len(part))
            if every or first in sampled:
                yield record(engine, chip, tiles, neurons, part, samples)
            else:
                engine.run(part, samples, np.empty_like(samples))

    windows = list(recordings(SAMPLED_STEPS, every=False))
    with Ngspice() as ngspice:
        slices = [replay_slices(ngspice, chip, neurons, window) for window in windows]
        if full:
            return replay_from_power_on(ngspice, chip, tiles, partial(recordings, longest, True)).with_slices(slices)
        parts = [replay(ngspice, chip, tiles, window, window.before.devices.copy()) for window in windows]
    return Agreement.of_all(parts).with_slices(slices)


def _require_repeatable(run: Run, experiment: Experiment, chip: Chip, inputs: Floats) -> None:
    arrays, engine, noise = run.arrays, NativeEngine(chip, chip.power_on), experiment.noise()
    require_same(chip.network.weights.data, arrays["w_value"], "weights")
    unit = chip.amplifiers.feedback_resistance
    require_same(unit * chip.conductance(chip.cells.states), unit * arrays["start_conductance"], "conductances")
    converters = experiment.on(chip).converters
    for first in range(0, len(inputs), SAMPLED_STEPS):
        samples = noise.take(len(inputs[first : first + SAMPLED_STEPS]))
        engine.run(inputs[first : first + SAMPLED_STEPS], samples, states := np.empty_like(samples))
        stored = arrays["circuit_states"][first : first + SAMPLED_STEPS]
        # A stored state has passed the ADC, if there is one, which clips and rounds it.
        low, high = (converters.adc(states[: len(stored)] + slack) for slack in (-TOLERANCE / 20, TOLERANCE / 20))
        require_same(np.clip(stored, low, high), stored, "states")
    require_same(engine.state.devices, arrays["end_device_states"], "final device states")
