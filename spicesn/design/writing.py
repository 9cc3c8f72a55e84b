"""A `Design` as a complete, commented TOML file that reads back to the same design."""

import json
from typing import Any

from spicesn.base.keys import Section, accepted, unit_of
from spicesn.base.units import format_quantity, parse_quantity
from spicesn.design.schema import Design

_PREFIXED_UNITS = ("ohm", "S", "s", "V", "m", "F", "Hz", "J", "W")


def design_text(design: Design) -> str:
    lines = ['# A spicesn design. Values may have a prefix and a unit, in quotes: "4k7", "1Meg", "100 ns".', ""]
    lines += key_lines(design)
    for name, section in design:
        if isinstance(section, Section):
            lines += ["", f"# {(section.__doc__ or '').splitlines()[0]}", f"[{name}]", *key_lines(section)]
    return "\n".join(lines) + "\n"


def key_lines(section: Section) -> list[str]:
    lines = []
    for name, value in section:
        if not isinstance(value, Section):
            field = type(section).model_fields[name]
            unit, words = unit_of(field), [word for word in accepted(field.annotation) if isinstance(word, str)]
            setting = f"# {name} =" if value is None else f"{name} = {toml_value(value, unit)}"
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
