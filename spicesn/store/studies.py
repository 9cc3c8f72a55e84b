"""What all studies of many cases store."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

from spicesn.design import Design, design_text
from spicesn.store.checks import Agreement
from spicesn.store.record import Record
from spicesn.store.results import Requirement
from spicesn.store.tables import Row, csv_text


class Interval(NamedTuple):
    """An estimate with its 95% confidence interval."""

    value: float
    low: float
    high: float


class Figures(Record, frozen=True):
    """Several lives of one design, pooled. The figures are None if every one of them failed."""

    median_valid_steps: float | None
    valid_steps_interval: Interval | None  # of that median
    one_step_nrmse: float | None
    memory_capacity: float | None = None
    valid_at_end: int
    forecasts: int
    failures: list[str]


class StudyResults(Record, frozen=True):
    """The part of results.json that every study has."""

    format_version: Literal[1] = 1
    study: str
    engine: str
    reused: int  # cases taken over from an interrupted run
    free_running: bool = True
    agreement: Agreement | None = None  # of the cases that ngspice checked
    unverified: str | None = None
    spec: list[Requirement] = []  # noqa: RUF012 (pydantic copies it)
    versions: dict[str, str]

    @property
    def meets_spec(self) -> bool:
        return all(requirement.margin >= 0 for requirement in self.spec)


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
