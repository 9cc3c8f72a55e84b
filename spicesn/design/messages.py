"""One clear message for a design that does not validate."""

import difflib
from typing import Any

from pydantic import ValidationError

from spicesn.base.keys import Section, suggestion
from spicesn.design.schema import Design
from spicesn.devices import MODELS


def explain(error: ValidationError, tree: dict[str, Any]) -> str:
    problem = error.errors()[0]
    path = [part for part in problem["loc"][:2] if isinstance(part, str)]
    name, value = ".".join(path), problem["input"]
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    if problem["type"] == "extra_forbidden":
        return _unknown_key(f"{name}.{next(iter(value))}" if isinstance(value, dict) and value else name, tree)
    if problem["type"] == "model_type":
        return f"{name} is a section: set one of its keys, such as {next(k for k in _keys(tree) if name in k)}."
    if problem["type"] == "tuple_type":
        return f"{name} = {value!r}: it must be a list, such as [0.4, 0.6]."
    if name == "format_version":
        return f"format_version = {value!r}: this spicesn reads version 1. Upgrade spicesn."
    if isinstance(value, dict) and len(path) < 2:  # a check across keys, which names them itself
        return f"{reason}."
    return f"{name} = {value!r}: {reason}."


def _unknown_key(name: str, tree: dict[str, Any]) -> str:
    keys = _keys(tree)
    section, _, last = name.rpartition(".")
    siblings = [key.rpartition(".")[2] for key in keys if key.rpartition(".")[0] == section]
    elsewhere = [key for key in keys if key.rpartition(".")[2] == last]
    if elsewhere:
        return f"Unknown key {name}. Did you mean {elsewhere[0]}?"
    if near := difflib.get_close_matches(last, siblings, n=1):
        return f"Unknown key {name}. Did you mean {f'{section}.' if section else ''}{near[0]}?"
    if section and siblings:
        return f"Unknown key {name}. The keys of [{section}] are {', '.join(siblings)}."
    return f"Unknown key {name}.{suggestion(name, keys)} `spicesn init` writes a file with every key."


def _keys(tree: dict[str, Any]) -> list[str]:
    """Every dotted key, for the device model that `tree` names."""
    device = tree.get("device")
    model = MODELS.get(str(device.get("model")).lower()) if isinstance(device, dict) else None
    keys = []
    for name, value in Design():
        if isinstance(value, Section):
            section = model if name == "device" and model else type(value)
            keys += [f"{name}.{key}" for key in section.model_fields]
        else:
            keys.append(name)
    return keys
