"""Units in column headings and unit rows."""

import re

# Not base.units: there a bare prefix is a number's suffix, so that the unit "m" would be a millivolt.
_PREFIXES = {
    "": 1.0,
    "f": 1e-15,
    "p": 1e-12,
    "n": 1e-9,
    "u": 1e-6,
    "μ": 1e-6,
    "m": 1e-3,
    "k": 1e3,
    "meg": 1e6,
    "g": 1e9,
}
_PREFIXES |= {"pico": 1e-12, "nano": 1e-9, "micro": 1e-6, "milli": 1e-3, "kilo": 1e3, "mega": 1e6}
_SPELLINGS = {"s": "s|secs?|seconds?", "V": "v|volts?", "A": "a|amps?|amperes?", "ohm": "ω|ohms?", "S": "s|siemens"}
_LONG_TIMES = {"min": 60.0, "mins": 60.0, "minutes": 60.0, "h": 3600.0, "hr": 3600.0, "hours": 3600.0}
_OTHER_UNITS = re.compile(r"[-–%1]?|°.|deg\w*|[mk]?(hz|w)|[kc]|db\w?|a\.?u\.?|arb.*|counts?|days|years", re.IGNORECASE)
_BRACKETED = re.compile(r"(.*?)(\s*)[(\[]([^()\[\]]*)[)\]]", re.DOTALL)
_SUFFIXED = re.compile(r"(.+?)(?: ?/ ?| in |[_ ](?=\w\w))(\w+)")
_PROBED = {"v": "V", "i": "A"}


def scale(unit: str, base: str) -> float | None:
    """How many `base` make one `unit`; None if that is not clear."""
    if base == "s" and unit.lower() in _LONG_TIMES:
        return _LONG_TIMES[unit.lower()]
    match = re.fullmatch(rf"(\w*?) ?(?:{_SPELLINGS.get(base, re.escape(base))})", unit, re.IGNORECASE)
    if match and match[1] == "M":  # in capitals, MA and MS may well be milli
        return 1e6 if base in ("ohm", "Hz") else None
    return _PREFIXES.get(match[1].lower()) if match else None


def split_heading(heading: str) -> tuple[str, str]:
    """The name and the unit in 'I (mA)', 'I [mA]', 'I/mA' or 'I_mA'. SPICE's 'V(out)' is all name."""
    if match := _BRACKETED.fullmatch(heading):
        name, space, unit = match[1], match[2], match[3].strip()
        probed = _PROBED.get(name.lower())
        if space or not name or (scale(unit.lower(), probed) if probed else _is_scalable(unit)):
            return name, unit
    if (match := _SUFFIXED.fullmatch(heading)) and _is_scalable(match[2]):
        return match[1], match[2]
    return heading, ""


def bare_unit(cell: str) -> str:
    unit = cell.strip("()[] ")
    return "" if unit in ("-", "–", "1") else unit


def is_unit_row(cells: list[str]) -> bool:
    def is_unit(cell: str) -> bool:
        return cell.startswith(("(", "[")) or _is_scalable(cell) or bool(_OTHER_UNITS.fullmatch(cell))

    # V and A are names as often as units, so they do not vouch for their neighbours.
    telling = [is_unit(cell) for cell in cells if cell and not (cell in "VAKCvakch" and is_unit(cell))]
    return 2 * sum(telling) >= len(telling)


def _is_scalable(unit: str) -> bool:
    return any(scale(unit.lower(), base) for base in _SPELLINGS)
