"""The sections of a design that describe what is around the array."""

from typing import Self

from pydantic import model_validator

from spicesn.base.keys import Resistance, Section, key
from spicesn.spice.subcircuits.keys import Imported


class Periphery(Section):
    """Drivers, amplifiers, sample-and-hold and converters. A key that is unset or 0 is ideal."""

    driver_resistance: Resistance = key(
        0.0, "Output resistance of each row driver", "ohm", effect="driver resistance", ge=0, le=1e9
    )
    amplifier_gain: float | None = key(
        None, "Open-loop gain of each column amplifier", effect="amplifier gain", ge=1, le=1e12
    )
    amplifier_bandwidth: float | None = key(
        None, "Closed-loop bandwidth of the amplifiers", "Hz", effect="amplifier bandwidth and noise", gt=0, le=1e15
    )
    amplifier_offset: float = key(
        0.0, "Standard deviation of their input offsets", "V", effect="amplifier offset", by_die=True, ge=0, le=1
    )
    amplifier_swing: float | None = key(None, "Their outputs clip at +- this", "V", effect="amplifier swing", gt=0)
    amplifier_noise: float = key(
        0.0,
        "Their input noise density; brings in the resistors' too",
        "V/rtHz",
        effect="amplifier bandwidth and noise",
        ge=0,
        le=1,
    )
    amplifier_mismatch: float = key(
        0.0, "Standard deviation of ln(gain) between them", effect="amplifier mismatch", by_die=True, ge=0, le=1
    )
    neuron_offset: float = key(
        0.0, "Standard deviation of the activations' input offsets", "V", "neuron mismatch", by_die=True, ge=0, le=1
    )
    neuron_mismatch: float = key(
        0.0, "Standard deviation of ln(gain) at their inputs", effect="neuron mismatch", by_die=True, ge=0, le=1
    )
    hold_capacitance: float | None = key(
        None, "Hold capacitor, for its kT/C noise", "F", effect="kT/C noise", ge=1e-18, le=1e-9
    )
    hold_droop: float = key(
        0.0, "Rate at which a held voltage decays: 1 / (leakage R x C)", "/s", effect="hold droop", ge=0
    )
    dac_bits: int | None = key(None, "Resolution of the input", "bits", effect="DAC resolution", ge=2, le=32)
    dac_range: float = key(4.0, "Its full scale, +- this many standard deviations of the signal", gt=0)
    adc_bits: int | None = key(
        None, "Resolution at which the held states, +-1, are read", "bits", effect="ADC resolution", ge=2, le=32
    )
    readout_bits: int | None = key(None, "Resolution of W_out", "bits", effect="W_out resolution", ge=2, le=52)

    def lags(self, period: float) -> bool:
        """Whether a deck needs the amplifiers' pole. One far above the clock changes no state, but stops ngspice."""
        return 0 < (self.amplifier_bandwidth or 0) * period <= 1e4


class BlockKeys(Imported):
    """A block of the periphery. Without a file it stays behavioural."""

    @model_validator(mode="after")
    def _keys_have_a_file(self) -> Self:
        changed = [name for name, value in self if value != type(self).model_fields[name].default]
        if changed and not self.file:
            raise ValueError(f"{self.section_name}.{changed[0]} has no effect without {self.section_name}.file: set it")
        return self


class OpAmp(BlockKeys):
    """Your own op-amp in each column's transimpedance stage. Its pins are in+, in- and out."""

    section_name = "opamp"
    known_roles = needed_roles = ("in+", "in-", "out")

    feedback_capacitance: float = key(0.0, "Across the feedback resistor, for stability", "F", ge=0, le=1)


class Neuron(BlockKeys):
    """Your own circuit in place of each tanh. Its pins are in and out, and may include in- and out-."""

    section_name = "neuron"
    known_roles = ("in", "out", "in-", "out-")
    needed_roles = ("in", "out")

    input_gain: float = key(1.0, "Volts from in- to in, for each volt of the summed columns", ge=-1e6, le=1e6)
    input_offset: float = key(0.0, "Common-mode level of its inputs", "V", ge=-1e3, le=1e3)
    input_resistance: float = key(100.0, "Of the source that drives each input", "ohm", ge=1e-3, le=1e9)
    output_gain: float = key(1.0, "Sampled volts for each volt from out- to out, less the offset", ge=-1e6, le=1e6)
    output_offset: float = key(0.0, "The output that stands for zero", "V", ge=-1e3, le=1e3)
