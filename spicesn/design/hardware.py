"""The sections of a design that describe what is built. Every non-ideality is off by default."""

from typing import Literal, Self

from pydantic import field_validator, model_validator

from spicesn.base.keys import Resistance, Section, key
from spicesn.base.units import parse_age


class Array(Section):
    """How weights become a crossbar."""

    mapping: Literal["single", "pair"] = key("single", "One device a weight, or two whose difference is the weight")
    g_max: float | None = key(None, "Conductance of the largest weight; unset, a low one that fits", "S", gt=0)
    tile: int = key(128, "State rows and neurons in each tile", ge=1, le=1_000_000)
    row_wire: Resistance = key(0.0, "Row wire resistance a cell pitch", "ohm", effect="wire resistance", ge=0, le=1e6)
    column_wire: Resistance = key(
        0.0, "Column wire resistance a cell pitch", "ohm", effect="wire resistance", ge=0, le=1e6
    )
    unused: Literal["empty", "passive", "1t1r"] = key(
        "empty",
        "Crosspoints without a weight: absent, left at R_off, or behind a transistor that is off",
        effect="unused crosspoints",
    )
    access_on: Resistance = key(1e3, "1t1r: a transistor that is on, in series with each weight", "ohm", ge=0, le=1e9)
    access_off: Resistance = key(1e9, "1t1r: a transistor that is off", "ohm", gt=0, le=1e15)


class Clock(Section):
    """Timing and signal level."""

    period: float = key(100e-9, "Clock period: one step of the network", "s", ge=1e-12, le=1e3)
    read_voltage: float = key(0.1, "Row voltage that stands for a state of 1", "V", ge=1e-4, le=100)


class Variation(Section):
    """How real devices differ from the model. `die` picks the draw."""

    read_disturb: bool = key(True, "Let devices move as they are read; false freezes them, to see what that costs")
    spread: float = key(
        0.0, "Device-to-device standard deviation of ln(conductance)", effect="device spread", by_die=True, ge=0, le=2
    )
    programming_error: float = key(
        0.0,
        "Standard deviation of ln(conductance) that a write leaves",
        effect="programming error",
        by_die=True,
        ge=0,
        le=2,
    )
    levels: int | None = key(
        None,
        "Conductances that can be programmed, evenly spaced over the device's range",
        effect="finite levels",
        ge=2,
        le=2**24,
    )
    stuck_on: float = key(
        0.0, "Share of cells stuck at their lowest resistance", effect="stuck-on cells", by_die=True, ge=0, le=1
    )
    stuck_off: float = key(
        0.0, "Share of cells stuck at their highest resistance", effect="stuck-off cells", by_die=True, ge=0, le=1
    )
    read_noise: float = key(
        0.0, "Relative standard deviation of a conductance, drawn each period", effect="read noise", ge=0, le=0.2
    )
    age: float = key(0.0, 'Time since programming, as in "30 min" or "10 years"', "s", ge=0)
    drift: float = key(
        0.0, "Mean fall of ln(conductance) for each decade of age past 1 s", effect="retention drift", ge=-2, le=2
    )
    drift_spread: float = key(
        0.0, "Its device-to-device standard deviation", effect="retention drift", by_die=True, ge=0, le=2
    )
    temperature: float = key(27.0, "Temperature of the chip; devices are programmed at 27", "degC", gt=-273.15, le=1000)
    temperature_coefficient: float = key(
        0.0, "Rise of ln(conductance) for each kelvin", "/K", effect="temperature", ge=-0.1, le=0.1
    )

    @field_validator("age", mode="before")
    @classmethod
    def _age_is_clear(cls, age: object) -> object:
        return parse_age(age) if isinstance(age, str) else age

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.stuck_on + self.stuck_off > 1:
            raise ValueError("variation.stuck_on and variation.stuck_off add up to more than 1: lower one")
        return self


class Programming(Section):
    """How devices reach their targets."""

    method: Literal["direct", "pulses"] = key(
        "direct", "Set each state outright, or write and verify with pulses", effect="write-and-verify"
    )
    voltage: float = key(1.0, "Size of a pulse across the device; a half-selected one sees half", "V", gt=0, le=100)
    shortest_pulse: float = key(10e-9, "Pulses start this long, and double until one overshoots", "s", ge=1e-15, le=1e3)
    longest_pulse: float = key(0.1, "No pulse is longer", "s", ge=1e-15, le=1e6)
    tolerance: float = key(0.01, "A cell is done when it reads within this share of its target", gt=0, le=1)
    max_pulses: int = key(200, "A cell that is not done after this many has failed", ge=1, le=10_000)

    @property
    def pulsed(self) -> bool:
        return self.method == "pulses"

    @model_validator(mode="after")
    def _pulses_are_ordered(self) -> Self:
        if self.shortest_pulse > self.longest_pulse:
            raise ValueError("programming.shortest_pulse is above programming.longest_pulse: lower it")
        return self


class Energy(Section):
    """Stated figures for the periphery's blocks. They give the report's estimate, and change no simulation."""

    driver: float = key(50e-15, "Each row driver, a step", "J", ge=0)
    amplifier: float = key(50e-6, "Each column amplifier's standing power", "W", ge=0)
    neuron: float = key(500e-15, "Each tanh and sample-and-hold, a step", "J", ge=0)
    conversion: float = key(10e-15, "Each ADC or DAC conversion, for each of its 2^bits levels", "J", ge=0)
    multiply: float = key(500e-15, "Each multiply-and-add of W_out", "J", ge=0)
