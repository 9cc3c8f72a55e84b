"""A `Design` as a complete, commented TOML file that reads back to the same design."""

import json
from collections.abc import Collection
from typing import Any

from spicesn.base.keys import Section, accepted, unit_of
from spicesn.base.units import format_quantity, parse_quantity
from spicesn.design.schema import Design
from spicesn.tasks.keys import LENGTH_KEYS

_PREFIXED_UNITS = ("ohm", "S", "s", "V", "m", "F", "Hz", "J", "W")


def template_text(design: Design) -> str:
    """For a user to edit. Lengths that nobody has set are comments, so that they still shrink or grow to fit."""
    signal = design.signal
    unset = set(LENGTH_KEYS if signal.is_file else ["forecast_steps"]) - signal.model_fields_set
    if "forecast_steps" in unset and signal.lengthen:
        unset.add("lengthen")  # so that a length which the user then sets is kept
    return design_text(design, unset)


def design_text(design: Design, unset: Collection[str] = ()) -> str:
    lines = ['# A spicesn design. Values may have a prefix and a unit, in quotes: "4k7", "1Meg", "100 ns".', ""]
    lines += _key_lines(design, unset)
    for name, section in design:
        if isinstance(section, Section):
            lines += ["", f"# {(section.__doc__ or '').splitlines()[0]}", f"[{name}]", *_key_lines(section, unset)]
    return "\n".join(lines) + "\n"


def _key_lines(section: Section, unset: Collection[str]) -> list[str]:
    lines = []
    for name, value in section:
        if not isinstance(value, Section):
            field = type(section).model_fields[name]
            unit, words = unit_of(field), [word for word in accepted(field.annotation) if isinstance(word, str)]
            setting = f"{name} =" if value is None else f"{name} = {toml_value(value, unit)}"
            if value is None or name in unset:
                setting = f"# {setting}"
            hint = " | ".join(words) if len(words) > 1 else unit
            lines.append(f"{setting:<29} # {field.description}{f' [{hint}]' if hint else ''}")
    return lines


def toml_value(value: Any, unit: str = "") -> str:
    if unit in _PREFIXED_UNITS and isinstance(value, int | float) and 1e-15 <= abs(value) < 1e12:
        pretty = format_quantity(value, unit, digits=6)
        if (
            not pretty.endswith((" m", " F"))
            and (unit in ("ohm", "Hz") or " M" not in pretty)
            and parse_quantity(pretty, unit) == value
        ):
            value = pretty
    # JSON's strings, numbers and lists are TOML's too, but for one control character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
