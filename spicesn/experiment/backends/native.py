"""The native engine, which ngspice checks by replaying samples."""

import numpy as np

from spicesn.base.types import Floats, Progress
from spicesn.chip import Chip
from spicesn.design import Design
from spicesn.devices.part import DevicePart
from spicesn.engines.native.engine import NativeEngine
from spicesn.engines.native.trace import trace_device
from spicesn.esn.readout import Readout
from spicesn.experiment.backends.backend import Backend, CircuitRun
from spicesn.experiment.checks.recorder import Recorder
from spicesn.experiment.checks.sample import check_excerpts
from spicesn.experiment.protocol import Experiment, Outcome
from spicesn.spice.ngspice import Ngspice

TRACE_TOLERANCE = 1e-12
NO_NGSPICE = "ngspice was not found. `spicesn doctor` says how to install it."


class NativeBackend(Backend):
    is_ngspice = False
    bytes_a_device = 1000

    def seconds(self, design: Design, devices: int, klu: bool) -> float:
        return 2 + design.signal.run_steps * devices * (6e-9 if design.shares_resistance else 1e-9)

    def prepare(self, chip: Chip) -> None:
        chip.device.model()
        chip.slice_model  # noqa: B018 (it is measured on first use)

    def perform(self, experiment: Experiment, transfer: Readout | None) -> Outcome:
        return experiment.perform(transfer=transfer)

    def trace_device(
        self, ngspice: Ngspice | None, device: DevicePart, times: Floats, volts: Floats, state: float
    ) -> Floats:
        return trace_device(device, times, volts, state, TRACE_TOLERANCE)

    def waveforms(self, ngspice: Ngspice | None, chip: Chip, run: CircuitRun, inputs: Floats, noise: Floats) -> Floats:
        """This engine knows a neuron only at its sampling instants."""
        engine, rows, volts = NativeEngine(chip, chip.power_on), [], chip.read_voltage
        for step in range(len(inputs)):
            applied, before = volts * inputs[step, 0], volts * engine.state.held[0]
            engine.run(inputs[step : step + 1], noise[step : step + 1], np.empty_like(noise[:1]))
            summed, held = volts * engine.state.summed[0], volts * engine.state.held[0]
            rows.append([(step + 0.5) * chip.period, 1, applied, summed, held, before])
            rows.append([(step + 1) * chip.period, 0, applied, np.nan, held, held])
        return np.array(rows)

    def _perform_checked(
        self, ngspice: Ngspice | None, experiment: Experiment, chip: Chip, transfer: Readout | None, progress: Progress
    ) -> CircuitRun:
        progress("native engine", 0)
        engine = NativeEngine(chip, chip.power_on)
        recorder = Recorder(engine)
        outcome = experiment.perform(engine, [recorder, experiment.reporter(progress, "native engine")], transfer)
        if not ngspice:
            return CircuitRun(outcome, recorder, unverified=NO_NGSPICE)
        progress("ngspice checks a sample", 0)
        check = check_excerpts(ngspice, experiment, chip, recorder.excerpts)
        if isinstance(check, str):
            return CircuitRun(outcome, recorder, unverified=check)
        return CircuitRun(outcome, recorder, agreement=check.required(ngspice.log()))
