"""The contents of results.json."""

from typing import Literal

from pydantic import BaseModel

from spicesn.esn.scores import Score


class Record(BaseModel, frozen=True):
    """Frozen figures that are stored as JSON."""


class Seconds(Record, frozen=True):
    """Wall time of the simulated steps, with noise and readout; without start-up, training and checks."""

    ideal: float
    circuit: float


class SignalFacts(Record, frozen=True):
    title: str
    dt: float | None
    lyapunov_steps: float | None


class Convergence(Record, frozen=True):
    """How an ngspice run agreed with itself at a tighter time step."""

    level: int  # of `Resolution`; above 0, the run was refined
    steps_repeated: int
    state_error: float  # measured on those steps
    projected_error: float  # with the devices' error carried over the whole run
    tolerance: float


class Requirement(Record, frozen=True):
    """One key of `[spec]`."""

    key: str
    limit: float
    value: float
    margin: float  # positive when met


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
    noise_volts: float
    conductance_change_max: float  # relative, from power-on to the end of the run
    convergence: Convergence | None = None
    spec: list[Requirement]
    versions: dict[str, str]

    @property
    def meets_spec(self) -> bool:
        return all(requirement.margin >= 0 for requirement in self.spec)
