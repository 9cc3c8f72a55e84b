"""A chip's life on the engine that the design names, with that engine's own checks."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from spicesn.base.types import Floats, Progress
from spicesn.chip import Chip
from spicesn.design.subcircuits import imported
from spicesn.engines.native import trace as native
from spicesn.engines.native.engine import NativeEngine
from spicesn.engines.ngspice import trace as on_ngspice
from spicesn.engines.ngspice.engine import record_waveforms
from spicesn.esn.readout import Readout
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice
from spicesn.store.checks import Agreement, Convergence, PulseAgreement
from spicesn.store.results import UserBlock
from spicesn.studies.checks.convergence import perform_converged
from spicesn.studies.checks.pulses import check_pulses
from spicesn.studies.checks.sample import check_excerpts
from spicesn.studies.checks.witness import Witness
from spicesn.studies.hysteresis import hysteresis_loops
from spicesn.studies.protocol import Experiment, Outcome

WAVEFORM_STEPS = 5


@dataclass(frozen=True)
class CircuitRun:
    outcome: Outcome
    witness: Witness
    convergence: Convergence | None = None
    agreement: Agreement | None = None
    unverified: str | None = None
    pulse_agreement: PulseAgreement | None = None


def perform_checked(
    ngspice: Ngspice | None, experiment: Experiment, chip: Chip, readout: Readout | None, progress: Progress
) -> CircuitRun:
    """A last round of forecasts uses `readout`, if any. Only the native engine can do without `ngspice`."""
    pulses = None
    if ngspice and chip.design.programming.pulsed:
        progress("ngspice checks a sample of the pulses", 0)
        pulses = check_pulses(ngspice, chip)
    if experiment.design.engine == "ngspice":
        assert ngspice
        run = CircuitRun(*perform_converged(ngspice, experiment, chip, readout, progress))
    else:
        run = _perform_natively(ngspice, experiment, chip, readout, progress)
    return replace(run, pulse_agreement=pulses)


def _perform_natively(
    ngspice: Ngspice | None, experiment: Experiment, chip: Chip, readout: Readout | None, progress: Progress
) -> CircuitRun:
    progress("native engine", 0)
    engine = NativeEngine(chip, chip.power_on)
    witness = Witness(engine)
    outcome = experiment.perform(engine, [witness, experiment.reporter(progress, "native engine")], readout)
    if not ngspice:
        return CircuitRun(
            outcome, witness, unverified="ngspice was not found. `spicesn doctor` says how to install it."
        )
    progress("ngspice checks a sample", 0)
    check = check_excerpts(ngspice, experiment, chip, witness.excerpts)
    if isinstance(check, str):
        return CircuitRun(outcome, witness, unverified=check)
    return CircuitRun(outcome, witness, agreement=check.required(ngspice.log()))


def user_blocks(chip: Chip) -> list[UserBlock]:
    found = {section.section_name: section.measured for section in imported(chip.design)}
    return [
        UserBlock(role=role, title=own.block.title, mode=own.block.mode, notes=list(own.notes))
        for role, own in found.items()
    ]


def traces(ngspice: Ngspice | None, experiment: Experiment, chip: Chip, run: CircuitRun) -> dict[str, Floats]:
    """The first clock periods' waveforms and the device's hysteresis, from the run's own engine."""
    inputs = run.witness.inputs[:WAVEFORM_STEPS]
    noise = experiment.noise().take(len(inputs))
    if ngspice and run.convergence:
        return {
            "waveforms": record_waveforms(ngspice, chip, inputs, noise, Resolution(run.convergence.level)),
            "hysteresis": hysteresis_loops(partial(on_ngspice.trace_device, ngspice), chip.device),
        }
    return {
        "waveforms": _sampled_waveforms(chip, inputs, noise),
        "hysteresis": hysteresis_loops(native.trace_device, chip.device),
    }


def _sampled_waveforms(chip: Chip, inputs: Floats, noise: Floats) -> Floats:
    """As `record_waveforms` gives them, but the native engine knows a neuron only at its sampling instants."""
    engine, rows = NativeEngine(chip, chip.power_on), []
    for step in range(len(inputs)):
        before = engine.state.held[0]
        engine.run(inputs[step : step + 1], noise[step : step + 1], np.empty_like(noise[:1]))
        summed, held = engine.state.summed[0], engine.state.held[0]
        for half, volts in ((1, [inputs[step, 0], summed, held, before]), (2, [inputs[step, 0], np.nan, held, held])):
            rows.append([(step + half / 2) * chip.period, 2 - half, *chip.read_voltage * np.array(volts)])
    return np.array(rows)
