"""What all studies of many cases store."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

from spicesn.base.record import Record
from spicesn.design import Design, design_text
from spicesn.experiment.checks.findings import Agreement
from spicesn.experiment.folders.rows import Row, csv_text
from spicesn.experiment.statistics import Interval
from spicesn.tasks.making import TASKS
from spicesn.tasks.metrics import METRICS, VALID_STEPS, Metric

FINISHED = "finished"  # the key of the requirement that every case is simulated to its end


class Requirement(Record, frozen=True):
    """One key of `[spec]`, or `FINISHED`."""

    key: str
    limit: float
    value: float
    margin: float  # positive when met
    lower_bound: bool = False  # the value and the margin are, since forecasts were still valid at their end

    @property
    def met(self) -> bool:
        return self.margin >= 0


class Figures(Record, frozen=True):
    """Several cases of one design, pooled. One that failed counts as the worst; a figure is None if that decides it."""

    median_valid_steps: float | None = None
    valid_steps_interval: Interval | None = None  # of that median
    one_step_nrmse: float | None = None  # the median
    nrmse_interval: Interval | None = None  # of the geometric mean
    memory_capacity: float | None = None
    valid_at_end: int = 0
    forecasts: int = 0
    forecast_steps: int = 0  # a number of valid steps that reaches this is a lower bound
    cut_short: bool = False  # whether the median is
    cases: int
    failures: list[str]


class StudyResults(Record, frozen=True):
    """The part of results.json that every study has."""

    format_version: Literal[1] = 1
    study: str
    engine: str
    reused: int  # cases taken over from an interrupted run
    task: str = "forecast"
    decided_by: str = VALID_STEPS.name  # the metric that tells these cases apart
    shared_windows: bool = False  # whether all cases forecast the same stretches of signal
    caveats: list[str] = []  # noqa: RUF012 (what the verdict rests on that is not modelled)
    crossbar_doubt: str | None = None  # if the circuit has not shown itself better than W = 0
    agreement: Agreement | None = None  # of the cases that ngspice checked
    unverified: str | None = None
    spec: list[Requirement] = []  # noqa: RUF012 (pydantic copies it)
    versions: dict[str, str]

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return TASKS[self.task].metrics

    @property
    def metric(self) -> Metric:
        return METRICS[self.decided_by]

    @property
    def meets_spec(self) -> bool:
        return all(requirement.met for requirement in self.spec)


Results = TypeVar("Results", bound=StudyResults)


@dataclass(frozen=True)
class Study(Generic[Results]):
    design: Design | None
    results: Results
    rows: list[Row] = field(repr=False)  # of results.csv
    folder: Path | None = None


def study_files(study: Study[Results]) -> dict[str, str]:
    files = {"results.csv": csv_text(study.rows), "results.json": study.results.as_json()}
    return files | ({"design.toml": design_text(study.design)} if study.design else {})
