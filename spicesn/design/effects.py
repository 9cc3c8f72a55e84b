"""The non-idealities by name. Each key declares the one that it switches on, and a key at its default is off."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

from spicesn.base.keys import Section, traits_of, unit_of
from spicesn.design.schema import Design
from spicesn.design.writing import toml_value

_TRAITS = {
    f"{name}.{key}": traits_of(field)
    for name, section in Design()
    if isinstance(section, Section)
    for key, field in type(section).model_fields.items()
}
DIE_KEYS = tuple(key for key, traits in _TRAITS.items() if traits.by_die)
"""Those that make one die differ from the next."""


@dataclass(frozen=True)
class Effect:
    title: str
    off: dict[str, Any]  # the overrides that switch it off
    settings: str  # as the design has them; empty if it is off


def effects(design: Design) -> list[Effect]:
    ideal, found = Design(), []
    for title in dict.fromkeys(traits.effect for traits in _TRAITS.values() if traits.effect):
        off = {key: value_of(ideal, key) for key, traits in _TRAITS.items() if traits.effect == title}
        settings = [f"{key} = {_typed(design, key)}" for key in off if value_of(design, key) != off[key]]
        found.append(Effect(title, off, ", ".join(settings)))
    return found


def value_of(design: Design, key: str) -> Any:
    return reduce(getattr, key.split("."), design)


def unit_of_key(design: Design, key: str) -> str:
    section, _, name = key.rpartition(".")
    return unit_of(type(value_of(design, section) if section else design).model_fields[name])


def _typed(design: Design, key: str) -> str:
    return toml_value(value_of(design, key), unit_of_key(design, key)).strip('"')
