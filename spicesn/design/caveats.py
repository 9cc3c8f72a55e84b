"""Where a design leans on something that is not modelled, so that a good result would flatter the chip."""

import math

from spicesn.base.units import format_quantity
from spicesn.design.schema import Design
from spicesn.devices import Device

UNSETTLED = 0.01  # the share of a step that may be left when the amplifiers' output is sampled
FAST_CLOCK, SLOW_CLOCK = 10e-9, 1e-3  # seconds: past these, ideal amplifiers and ideal holds are far from any real ones
FAINT_READ = 0.01  # volts


def caveats(design: Design) -> dict[str, str]:
    """A sentence for each kind that applies."""
    clock, periphery, variation = design.clock, design.periphery, design.variation
    period = f"At clock.period = {format_quantity(clock.period, 's', 4)}"
    found = {}
    if bandwidth := periphery.amplifier_bandwidth:
        left = math.exp(-math.pi * bandwidth * clock.period)
        if left > UNSETTLED:
            found["settling"] = (
                f"{period} nothing settles: the {format_quantity(bandwidth, 'Hz')} amplifiers have {left:.0%} of a step"
                " still to go when they are sampled, and the slew rate, wire capacitance and switch resistance that"
                " decide the result there are not modelled."
            )
    if clock.period < FAST_CLOCK and not found:
        ideal = "" if design.has_bandwidth else "the amplifiers' bandwidth, "
        found["settling"] = (
            f"{period} the result rests on what is not modelled: {ideal}wire capacitance and switch resistance."
        )
    if clock.period > SLOW_CLOCK and not periphery.hold_droop:
        found["droop"] = f"{period} the result rests on a hold that never leaks: periphery.hold_droop is not set."
    if clock.read_voltage < FAINT_READ and not (periphery.hold_capacitance or periphery.amplifier_noise):
        found["noise"] = (
            f"At clock.read_voltage = {format_quantity(clock.read_voltage, 'V')} the result rests on a circuit without"
            " noise: neither periphery.hold_capacitance nor periphery.amplifier_noise is set."
        )
    if variation.age and not (variation.drift or variation.drift_spread):
        found["age"] = "Ageing is not modelled: variation.age has no effect without variation.drift or drift_spread."
    if variation.temperature != 27 and not variation.temperature_coefficient and isinstance(design.device, Device):
        found["temperature"] = (
            f"At {variation.temperature:g} °C the devices are still those of 27 °C: variation.temperature_coefficient"
            " is not set."
        )
    return found
