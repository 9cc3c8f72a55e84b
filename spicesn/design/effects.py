"""The non-idealities by name, and the keys that switch each of them on."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

from spicesn.base.keys import unit_of
from spicesn.design.schema import Design
from spicesn.design.writing import toml_value

# A key at its default is off. Keys that need one another are in the same effect.
_KEYS = {
    "write-and-verify": ("programming.method",),
    "wire resistance": ("array.row_wire", "array.column_wire"),
    "unused crosspoints": ("array.unused",),
    "device spread": ("variation.spread",),
    "programming error": ("variation.programming_error",),
    "finite levels": ("variation.levels",),
    "stuck-on cells": ("variation.stuck_on",),
    "stuck-off cells": ("variation.stuck_off",),
    "read noise": ("variation.read_noise",),
    "retention drift": ("variation.drift", "variation.drift_spread"),
    "temperature": ("variation.temperature_coefficient",),
    "driver resistance": ("periphery.driver_resistance",),
    "amplifier gain": ("periphery.amplifier_gain",),
    "amplifier bandwidth and noise": ("periphery.amplifier_bandwidth", "periphery.amplifier_noise"),
    "amplifier offset": ("periphery.amplifier_offset",),
    "amplifier swing": ("periphery.amplifier_swing",),
    "kT/C noise": ("periphery.hold_capacitance",),
    "hold droop": ("periphery.hold_droop",),
    "DAC resolution": ("periphery.dac_bits",),
    "ADC resolution": ("periphery.adc_bits",),
    "W_out resolution": ("periphery.readout_bits",),
}


@dataclass(frozen=True)
class Effect:
    title: str
    off: dict[str, Any]  # the overrides that switch it off
    settings: str  # as the design has them; empty if it is off


def effects(design: Design) -> list[Effect]:
    ideal, found = Design(), []
    for title, keys in _KEYS.items():
        off = {key: value_of(ideal, key) for key in keys}
        settings = [f"{key} = {_typed(design, key)}" for key in keys if value_of(design, key) != off[key]]
        found.append(Effect(title, off, ", ".join(settings)))
    return found


def value_of(design: Design, key: str) -> Any:
    return reduce(getattr, key.split("."), design)


def unit_of_key(design: Design, key: str) -> str:
    section, _, name = key.rpartition(".")
    return unit_of(type(value_of(design, section) if section else design).model_fields[name])


def _typed(design: Design, key: str) -> str:
    return toml_value(value_of(design, key), unit_of_key(design, key)).strip('"')
