"""What a circuit engine must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from spicesn.base.errors import NgspiceMissingError
from spicesn.base.types import Floats, Progress
from spicesn.chip import Chip
from spicesn.design import Design
from spicesn.devices.part import DevicePart
from spicesn.esn.readout import Readout
from spicesn.experiment.checks.findings import Agreement, Convergence, PulseAgreement
from spicesn.experiment.checks.pulses import check_pulses
from spicesn.experiment.checks.recorder import Recorder
from spicesn.experiment.protocol import Experiment, Outcome
from spicesn.spice.ngspice import Ngspice


@dataclass(frozen=True)
class CircuitRun:
    outcome: Outcome
    recorder: Recorder
    convergence: Convergence | None = None
    agreement: Agreement | None = None
    unverified: str | None = None
    pulse_agreement: PulseAgreement | None = None


class Backend(ABC):
    is_ngspice: bool  # if not, it can do without ngspice, which replays samples of its runs
    bytes_a_device: float

    @abstractmethod
    def seconds(self, design: Design, devices: int, klu: bool) -> float:
        """For a run's steps and its check. Raises an `InputError` past the engine's limit."""

    @abstractmethod
    def prepare(self, chip: Chip) -> None:
        """Measure what it needs of the chip's parts, or refuse them."""

    @abstractmethod
    def perform(self, experiment: Experiment, transfer: Readout | None) -> Outcome:
        """As one of a study's many cases, with only the checks that no case can do without."""

    @abstractmethod
    def trace_device(
        self, ngspice: Ngspice | None, device: DevicePart, times: Floats, volts: Floats, state: float
    ) -> Floats:
        """(point, 2): one device's current and state under a voltage that is linear between the given points."""

    @abstractmethod
    def waveforms(self, ngspice: Ngspice | None, chip: Chip, run: CircuitRun, inputs: Floats, noise: Floats) -> Floats:
        """(point, trace): time, then the volts of the sample clock, the input, and neuron 0's sum, sample and hold."""

    @abstractmethod
    def _perform_checked(
        self, ngspice: Ngspice | None, experiment: Experiment, chip: Chip, transfer: Readout | None, progress: Progress
    ) -> CircuitRun: ...

    def perform_checked(
        self, ngspice: Ngspice | None, experiment: Experiment, transfer: Readout | None, progress: Progress
    ) -> CircuitRun:
        """With every check. A last round of forecasts uses `transfer`, if there is one."""
        assert experiment.chip
        pulses = None
        if ngspice and experiment.design.programming.pulsed:
            progress("ngspice checks a sample of the pulses", 0)
            pulses = check_pulses(ngspice, experiment, experiment.chip)
        run = self._perform_checked(ngspice, experiment, experiment.chip, transfer, progress)
        return replace(run, pulse_agreement=pulses)

    @contextmanager
    def ngspice(self) -> Iterator[Ngspice | None]:
        """None if it is missing, and this engine can do without it."""
        try:
            ngspice = Ngspice()
        except NgspiceMissingError:
            if self.is_ngspice:
                raise
            ngspice = None
        try:
            yield ngspice
        finally:
            if ngspice:
                ngspice.close()
