"""What `device check` and `device fit` find, in memory and as results.json."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from spicesn.base.record import Record
from spicesn.base.types import Floats
from spicesn.design import Design
from spicesn.devices import Device

HIGHEST_READ = 10.0  # volts, that a check tries

Verdict = Literal["fits", "approximate", "no switching", "does not fit"]


class Overdrive(Record, frozen=True):
    """Where a long pulse leaves the device."""

    volts: float
    seconds: float | None  # to change the conductance by 1%; None if it never does
    direction: Literal["raises", "lowers", "keeps"]  # the conductance
    conductance: float | None  # None if the device left its range
    state: float | None  # None also if the device shows no state
    failure: str | None = None


class Disturb(Record, frozen=True):
    """One weight, with its row held at one voltage."""

    conductance: float
    volts: float
    reads: float | None  # until it is off by 1%; None if not within a day
    safe_volts: float | None  # None if even `HIGHEST_READ` is safe


class CheckResults(Record, frozen=True):
    format_version: Literal[1] = 1
    engine: str
    conductance_range: tuple[float, float]  # small-signal, in siemens
    polarity: Literal[-1, 0, 1]  # 1 if a positive voltage raises the conductance; 0 if there is no such sign
    bounded: bool
    overdrives: list[Overdrive]
    loop_hertz: list[float]
    loop_openings: list[float | None]  # the widest gap between the branches, over the peak current
    nonlinearity: float  # of the conductance at the read voltage, against the small-signal one
    run_reads: int  # the clock periods that `safe_read_voltage` is safe for
    disturbs: list[Disturb]
    reads_to_one_percent: float | None  # the fewest of `disturbs`
    safe_read_voltage: float | None  # the lowest of `disturbs`
    versions: dict[str, str]


@dataclass(frozen=True)
class DeviceCheck:
    design: Design
    results: CheckResults
    loops: Floats = field(repr=False)  # (loop, point, [t, v, i, x])
    folder: Path | None = None


class FittedValue(Record, frozen=True):
    value: float
    unit: str
    status: Literal["fitted", "undetermined", "held"]
    uncertainty: float | None = None  # one relative standard deviation


class FitResults(Record, frozen=True):
    format_version: Literal[1] = 1
    engine: Literal["native"] = "native"
    file: str
    model: str
    points: int
    verdict: Verdict
    residual: float  # rms, over the rms current
    misfit: float  # the part of it that is not noise
    read_ohms: float | None  # measured, from the mean slope up to the read voltage; None if the data do not tell
    model_read_ohms: float | None
    parameters: dict[str, FittedValue]
    combinations: dict[str, FittedValue]
    start_state: float
    reversed: bool  # the model's positive terminal is the measurement's negative one
    notes: list[str]
    versions: dict[str, str]


@dataclass(frozen=True)
class DeviceFit:
    device: Device
    results: FitResults
    curves: Floats = field(repr=False)  # (point, [t, v, measured i, fitted i]); t is NaN if the file has none
    folder: Path | None = None


class Scatter(Record, frozen=True):
    """A change of ln(conductance) from cell to cell, against the normal distribution that stands for it."""

    mean: float
    deviation: float
    measured: dict[int, float]  # percentiles of the size of a conductance's relative error
    modelled: dict[int, float]
    heavy_tails: bool
    deviation_by_ohms: list[tuple[float, float, float]]  # each third of the cells: from, to, deviation


class VariationResults(Record, frozen=True):
    format_version: Literal[1] = 1
    file: str
    cells: int
    variation: dict[str, float]  # keys of a design's [variation]
    scatters: dict[str, Scatter]  # "spread" and "drift"
    notes: list[str]
    versions: dict[str, str]


@dataclass(frozen=True)
class VariationFit:
    results: VariationResults
    ohms: Floats = field(repr=False)
    changes: dict[str, Floats] = field(repr=False)  # each cell's part in each of `results.scatters`
    folder: Path | None = None
