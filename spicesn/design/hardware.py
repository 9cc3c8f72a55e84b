"""The sections of a design that describe what is built. Every non-ideality is off by default."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, field_validator, model_validator

from spicesn.base.keys import Section, key
from spicesn.base.units import parse_age


def _ngspice_can_hold(ohms: float) -> float:
    if 0 < ohms < 1e-3:
        raise ValueError("ngspice rounds a resistor up to 1 mohm: use 0 for none, or at least 1m")
    return ohms


Resistance = Annotated[float, AfterValidator(_ngspice_can_hold)]


class Array(Section):
    """How weights become a crossbar."""

    mapping: Literal["single", "pair"] = key("single", "One device a weight, or two whose difference is the weight")
    g_max: float | None = key(None, "Conductance of the largest weight; unset, a low one that fits", "S", gt=0)
    tile: int = key(128, "State rows and neurons in each tile", ge=1, le=1_000_000)
    row_wire: Resistance = key(0.0, "Row wire resistance a cell pitch", "ohm", ge=0, le=1e6)
    column_wire: Resistance = key(0.0, "Column wire resistance a cell pitch", "ohm", ge=0, le=1e6)
    unused: Literal["empty", "passive", "1t1r"] = key(
        "empty", "Crosspoints without a weight: absent, left at R_off, or behind a transistor that is off"
    )
    access_on: Resistance = key(1e3, "1t1r: a transistor that is on, in series with each weight", "ohm", ge=0, le=1e9)
    access_off: Resistance = key(1e9, "1t1r: a transistor that is off", "ohm", gt=0, le=1e15)


class Clock(Section):
    """Timing and signal level."""

    period: float = key(100e-9, "Clock period: one step of the network", "s", ge=1e-12, le=1e3)
    read_voltage: float = key(0.1, "Row voltage that stands for a state of 1", "V", ge=1e-4, le=100)


class Periphery(Section):
    """Drivers, amplifiers, sample-and-hold and converters. A key that is unset or 0 is ideal."""

    driver_resistance: Resistance = key(0.0, "Output resistance of each row driver", "ohm", ge=0, le=1e9)
    amplifier_gain: float | None = key(None, "Open-loop gain of each column amplifier", ge=1, le=1e12)
    amplifier_bandwidth: float | None = key(None, "Closed-loop bandwidth of the amplifiers", "Hz", gt=0, le=1e15)
    amplifier_offset: float = key(0.0, "Standard deviation of their input offsets", "V", ge=0, le=1)
    amplifier_swing: float | None = key(None, "Their outputs clip at +- this", "V", gt=0)
    amplifier_noise: float = key(0.0, "Their input noise density; brings in the resistors' too", "V/rtHz", ge=0, le=1)
    hold_capacitance: float | None = key(None, "Hold capacitor, for its kT/C noise", "F", ge=1e-18, le=1e-9)
    hold_droop: float = key(0.0, "Rate at which a held voltage decays: 1 / (leakage R x C)", "/s", ge=0)
    dac_bits: int | None = key(None, "Resolution of the input", "bits", ge=2, le=32)
    dac_range: float = key(4.0, "Its full scale, +- this many standard deviations of the signal", gt=0)
    adc_bits: int | None = key(None, "Resolution at which the held states, +-1, are read", "bits", ge=2, le=32)
    readout_bits: int | None = key(None, "Resolution of W_out", "bits", ge=2, le=52)

    @property
    def dynamic(self) -> bool:
        """Whether voltages move within a clock phase."""
        return bool(self.amplifier_bandwidth or self.hold_droop)

    @model_validator(mode="after")
    def _noise_has_a_bandwidth(self) -> Self:
        if self.amplifier_noise and not self.amplifier_bandwidth:
            raise ValueError("periphery.amplifier_noise is a density: set periphery.amplifier_bandwidth too")
        return self


class Variation(Section):
    """How real devices differ from the model. `die` picks the draw."""

    read_disturb: bool = key(True, "Let devices move as they are read; false freezes them, to see what that costs")
    spread: float = key(0.0, "Device-to-device standard deviation of ln(conductance)", ge=0, le=2)
    programming_error: float = key(0.0, "Standard deviation of ln(conductance) that a write leaves", ge=0, le=2)
    levels: int | None = key(
        None, "Conductances that can be programmed, evenly spaced over the device's range", ge=2, le=2**24
    )
    stuck_on: float = key(0.0, "Share of cells stuck at their lowest resistance", ge=0, le=1)
    stuck_off: float = key(0.0, "Share of cells stuck at their highest resistance", ge=0, le=1)
    read_noise: float = key(0.0, "Relative standard deviation of a conductance, drawn each period", ge=0, le=0.2)
    age: float = key(0.0, 'Time since programming, as in "30 min" or "10 years"', "s", ge=0)
    drift: float = key(0.0, "Mean fall of ln(conductance) for each decade of age past 1 s", ge=-2, le=2)
    drift_spread: float = key(0.0, "Its device-to-device standard deviation", ge=0, le=2)
    temperature: float = key(27.0, "Temperature of the chip; devices are programmed at 27", "degC", gt=-273.15, le=1000)
    temperature_coefficient: float = key(0.0, "Rise of ln(conductance) for each kelvin", "/K", ge=-0.1, le=0.1)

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

    method: Literal["direct", "pulses"] = key("direct", "Set each state outright, or write and verify with pulses")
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
