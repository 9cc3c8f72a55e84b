"""What `spicesn paper` stores."""

from typing import Literal

from spicesn.base.record import Record
from spicesn.experiment.results import StudyResults
from spicesn.experiment.statistics import Interval

Side = Literal["ideal", "circuit"]
Verdict = Literal[
    "reproduced",
    "a smaller gain",
    "no gain",
    "the opposite",
    "undecided",
    "within our spread",
    "ours are higher",
    "ours are lower",
]


class Claim(Record, frozen=True):
    system: str
    figures: str
    claim: str
    paper: float | None
    side: Side
    ours: Interval
    spread: tuple[float, float] | None = None  # the 10th and 90th percentiles over all forecasts
    verdict: Verdict


class ReadingResult(Record, frozen=True):
    """The claimed gain in valid steps under one reading, on the ideal ESN."""

    reading: str
    system: str
    classical: float
    memristor: float
    length: int  # of the forecasts: a median that reaches it is a lower bound
    gain: Interval
    verdict: Verdict


class Curves(Record, frozen=True):
    """One network on one system and side, over all seeds and starts."""

    system: str
    network: str
    side: Side
    valid_steps: list[int]
    first_nrmse: list[float]  # at steps 1 to 10
    long_nrmse: float
    truth: list[float]  # of the first seed's first start
    forecast: list[float]
    forecast_valid_steps: int


class PaperResults(StudyResults, frozen=True):
    seeds: int
    starts: int
    claims: list[Claim]
    readings: list[ReadingResult]
    curves: list[Curves]
    unscaled_nrmse: dict[str, list[float]]  # by system, for the nine single values; ideal ESN
    hysteresis: list[list[list[float]]]
    switch: list[list[float]]  # volts and ohms of eq. 1's device
