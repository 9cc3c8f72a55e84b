"""The ngspice engine, which checks its own time step."""

from spicesn.base.errors import InputError
from spicesn.base.types import Floats, Progress, no_progress
from spicesn.base.units import duration
from spicesn.chip import Chip
from spicesn.design import Design
from spicesn.design.subcircuits import imported
from spicesn.devices.part import DevicePart
from spicesn.engines.ngspice.engine import record_waveforms
from spicesn.engines.ngspice.trace import trace_device
from spicesn.esn.readout import Readout
from spicesn.experiment.backends.backend import Backend, CircuitRun
from spicesn.experiment.checks.convergence import perform_converged
from spicesn.experiment.checks.replay_cost import KLU_GAIN
from spicesn.experiment.protocol import Experiment, Outcome
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice

MAX_SECONDS = 4 * 3600
CHECK_STEPS = 400  # as many as the check of the time step costs


class NgspiceBackend(Backend):
    is_ngspice = True
    bytes_a_device = 12e3

    def seconds(self, design: Design, devices: int, klu: bool) -> float:
        steps = design.signal.run_steps
        seconds = (steps + CHECK_STEPS) * _step_seconds(design, devices, klu)
        if seconds > MAX_SECONDS:
            raise InputError(
                f"As one ngspice deck, these {devices:,} devices would take about {duration(seconds)} for {steps:,}"
                f" steps; the limit is {duration(MAX_SECONDS)}. Use --engine native, which ngspice checks tile by tile"
                " (see `spicesn verify`), or fewer neurons or steps."
            )
        return seconds

    def prepare(self, chip: Chip) -> None:
        """It runs the parts themselves."""

    def perform(self, experiment: Experiment, transfer: Readout | None) -> Outcome:
        with self.ngspice() as ngspice:
            return self.perform_checked(ngspice, experiment, transfer, no_progress).outcome

    def trace_device(
        self, ngspice: Ngspice | None, device: DevicePart, times: Floats, volts: Floats, state: float
    ) -> Floats:
        assert ngspice
        return trace_device(ngspice, device, times, volts, state)

    def waveforms(self, ngspice: Ngspice | None, chip: Chip, run: CircuitRun, inputs: Floats, noise: Floats) -> Floats:
        assert ngspice and run.convergence
        return record_waveforms(ngspice, chip, inputs, noise, Resolution(run.convergence.level))

    def _perform_checked(
        self, ngspice: Ngspice | None, experiment: Experiment, chip: Chip, transfer: Readout | None, progress: Progress
    ) -> CircuitRun:
        assert ngspice
        return CircuitRun(*perform_converged(ngspice, experiment, chip, transfer, progress))


def _step_seconds(design: Design, devices: int, klu: bool) -> float:
    neurons, side = design.reservoir.neurons, min(design.array.tile, design.reservoir.neurons)
    # Wires close loops through the devices, and the factors of the matrix grow with the cube of their number.
    loops = min(devices - neurons, 2 * devices * side / neurons) * design.has_wires
    filling = 1.8e-10 * loops**3 if design.array.unused == "empty" else 1e-9 * loops**2.5
    own = {section.section_name for section in imported(design)}
    resolved = 40 if design.periphery.lags(design.clock.period) or own & {"opamp", "neuron"} else 1
    resolved *= 3 if own & {"opamp", "device"} else 1
    return resolved * (1e-4 + 4e-6 * devices * (1 + devices / 2500) + filling / (KLU_GAIN if klu else 1))
