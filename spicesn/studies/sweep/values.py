"""The values of a key that a sweep tries."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from spicesn.base.errors import InputError
from spicesn.design import Design, load_design
from spicesn.design.effects import value_of

_RANGE = re.compile(r"([^:]*):([^:]*):\s*(\d{1,4})\s*(:\s*log\s*)?", re.IGNORECASE)


def values_of(design: Design, key: str, values: Sequence[Any] | str) -> list[Any]:
    """From a list, or from text: 'A,B,C', or 'LOW:HIGH:COUNT' with an optional ':log'."""
    listed: list[Any]
    if not isinstance(values, str):
        listed = list(values)
    elif ":" in values:
        listed = _spaced(design, key, values)
    else:
        listed = [value.strip() for value in re.split(r",(?![^\[]*\])", values) if value.strip()]
    if not listed:
        raise InputError(f"--vary {key} has no values. Write them like {key}=A,B,C.")
    return listed


def _spaced(design: Design, key: str, text: str) -> list[float]:
    match = _RANGE.fullmatch(text)
    if not match or not 2 <= int(match[3]) <= 1000:
        raise InputError(f"--vary {key}={text}: write LOW:HIGH:COUNT or LOW:HIGH:COUNT:log, with 2 to 1000 values.")
    low, high, logarithmic = number_of(design, key, match[1]), number_of(design, key, match[2]), match[4]
    if logarithmic and min(low, high) <= 0:
        raise InputError(f"--vary {key}={text}: a log range needs both ends above zero.")
    spaced = (np.geomspace if logarithmic else np.linspace)(low, high, int(match[3]))
    return list(dict.fromkeys(round(x) if isinstance(low, int) else float(f"{x:.6g}") for x in spaced))


def number_of(design: Design, key: str, typed: Any) -> Any:
    value = value_of(load_design(design, {key: typed}), key)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{key} = {typed!r} is not a number, so it has no range. List its values, as in {key}=A,B.")
    return value
