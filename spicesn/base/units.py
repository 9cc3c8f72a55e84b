"""Values as engineers type them: 10k, 4k7, 1Meg, 100 ns, 30 min, 2%."""

import re
import unicodedata
from decimal import Decimal

from quantiphy import Quantity

# QuantiPhy only writes: it reads 4k7 as 4, and 1,5 as 15.
EXPONENTS = {"f": -15, "p": -12, "n": -9, "u": -6, "μ": -6, "m": -3, "": 0, "r": 0, "k": 3, "meg": 6, "g": 9, "t": 12}
_LONG_TIMES = {
    "min|mins|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "weeks?": 7 * 86_400,
    "months?": 30 * 86_400,
    "y|yrs?|years?": 365 * 86_400,
}
_SPELLINGS = {"ohm": ("ohms", "ohm", "ω"), "s": ("seconds", "second", "sec", "s"), "degC": ("degc", "°c", "c")}
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?)\s*(.*)", re.DOTALL)
_PREFIX_AS_POINT = re.compile(r"^(\d+)(meg|[pnuμmrk])(\d+)", re.IGNORECASE)


def parse_quantity(text: str, unit: str = "") -> float:
    """The value of `text` in `unit`. Raises ValueError, with the remedy, if it is not clear."""
    # NFKC folds the two micro signs, the two omegas and no-break spaces.
    typed = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    match = _NUMBER.fullmatch(_PREFIX_AS_POINT.sub(r"\1.\3\2", typed))
    if match:
        number, suffix = match.groups()
        if unit == "s" and (seconds := seconds_in(suffix)):
            return float(number) * seconds
        prefix = _without_unit(suffix, unit)
        # SPICE reads M as milli and people as mega. Only megohms and megahertz leave no doubt.
        if prefix == "M" and (prefix == suffix or unit not in ("ohm", "Hz")):
            raise ValueError(f"M is ambiguous: write {number}Meg for mega or {number}m for milli")
        if suffix == "F" and unit == "F":
            raise ValueError(f"F is ambiguous: write {number}fF for femtofarads or {number} for farads")
        exponent = -2 if (suffix, unit) == ("%", "") else 6 if prefix == "M" else EXPONENTS.get(prefix.lower())
        if exponent is not None and (prefix.lower() != "r" or unit == "ohm"):
            return float(Decimal(number).scaleb(exponent))
    examples = (
        f'0.5, 1e-4, "4k7" or "2.2 {"k" if unit in ("ohm", "Hz") else "m"}{unit}"'
        if unit
        else '0.5, 1e-4, "10k" or "2%"'
    )
    raise ValueError(f"not a number{f' in {unit}' if unit else ''}: write it like {examples}")


def parse_age(text: str) -> float:
    """In seconds. For so long a time, m may as well mean minutes or months as SPICE's milli."""
    if re.search(r"\d\s*m\s*$", text):
        raise ValueError("m is ambiguous: write ms, min or months")
    return parse_quantity(text, "s")


def seconds_in(unit: str) -> int | None:
    """Of a minute, an hour, a day, a week, a month of 30 days or a year of 365."""
    return next((size for names, size in _LONG_TIMES.items() if re.fullmatch(names, unit, re.IGNORECASE)), None)


def _without_unit(suffix: str, unit: str) -> str:
    if suffix in ("m", "f"):  # milli and femto, as in SPICE; not metres and farads
        return suffix
    for spelling in _SPELLINGS.get(unit, (unit.lower(),)):
        if spelling and suffix.lower().endswith(spelling):
            return suffix[: -len(spelling)].strip()
    return suffix


def format_quantity(value: float, unit: str = "", digits: int = 3) -> str:
    """`value` with an SI prefix, such as '4.7 kohm'."""
    return Quantity(value, unit).render(prec=digits - 1)


_LONG_UNITS = ((365 * 86400, "years"), (86400, "days"), (3600, "hours"), (60, "min"))


def duration(seconds: float) -> str:
    size, unit = next(((size, unit) for size, unit in _LONG_UNITS if seconds >= 2 * size), (1, "s"))
    return f"{float(f'{seconds / size:.3g}'):,.0f} {unit}"


def percent(share: float) -> str:
    return f"{100 * share:.0f}%" if share >= 0.1 else f"{100 * share:.2g}%"
