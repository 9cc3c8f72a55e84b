"""The contents of results.json."""

from typing import Literal, Self

from spicesn.base.record import Record
from spicesn.experiment.checks.findings import Agreement, Convergence, PulseAgreement
from spicesn.experiment.results import Requirement
from spicesn.spice.bench import UserBlock
from spicesn.tasks.scores import Score
from spicesn.tasks.task import Task


class Seconds(Record, frozen=True):
    """Wall time of the simulated steps, with noise and readout; without start-up, training and checks."""

    ideal: float
    circuit: float


class SignalFacts(Record, frozen=True):
    title: str
    dt: float | None
    lyapunov_steps: float | None
    free_running: bool  # if not, the target is inferred from true input, and valid steps mean little
    notes: list[str]

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls.model_validate(task, from_attributes=True)


class Energy(Record, frozen=True):
    array_joules: float  # a step, from the simulated currents
    peak_amps: float  # from all row drivers together
    estimated_joules: dict[str, float]  # a step, for each kind of block in the periphery, from `[energy]`


class Programming(Record, frozen=True):
    """What write-and-verify took."""

    cells: int
    failed: int
    pulses: int
    most_pulses: int  # on one cell


class Results(Record, frozen=True):
    format_version: Literal[1] = 1
    engine: str
    steps: int
    devices: int
    state_error_max: float
    seconds: Seconds
    ideal: Score
    circuit: Score  # W_out trained on the circuit
    transferred: Score  # the circuit, with the ideal ESN's W_out
    baselines: dict[str, Score]
    signal: SignalFacts
    noise_volts: float  # the network's own; these two are the circuit's
    hold_noise_volts: float
    amplifier_noise_volts: float
    wire_loss_max: float  # the share of its row's voltage that a cell loses, with every row at the read voltage
    conductance_change_max: float  # relative, from power-on to the end of the run
    cells_at_range_end: int | None = None  # weights whose programming error or drift went past it; None if not counted
    convergence: Convergence | None = None
    agreement: Agreement | None = None
    unverified: str | None = None  # why a native run has no `agreement`
    pulse_agreement: PulseAgreement | None = None
    energy: Energy
    programming: Programming | None = None
    subcircuits: list[UserBlock] = []  # noqa: RUF012 (pydantic copies it)
    spec: list[Requirement]
    versions: dict[str, str]

    @property
    def meets_spec(self) -> bool:
        return all(requirement.met for requirement in self.spec)
