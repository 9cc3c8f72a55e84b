"""The keys that name a subcircuit in a design."""

import re
from typing import Any, ClassVar, Literal

from pydantic import field_validator, model_validator

from spicesn.base.keys import Section, key
from spicesn.base.types import Floats
from spicesn.base.units import parse_quantity

Roles = tuple[str | float, ...]


class Imported(Section):
    """The keys that name a subcircuit."""

    section_name: ClassVar[str]
    known_roles: ClassVar[tuple[str, ...]]
    needed_roles: ClassVar[tuple[str, ...]]

    file: str | None = key(None, "A SPICE file, relative to this one")
    name: str | None = key(None, "The .subckt in it; unset, its only one")
    pins: Roles | None = key(None, 'For each pin in turn: its role, "open", or the volts of a supply')
    parameters: str = key("", 'Values for its parameters, as in "a=1k b=2"')
    mode: Literal["auto", "ngspice", "pspice", "ltspice"] = key("auto", "The file's dialect")

    @model_validator(mode="before")
    @classmethod
    def _parameters_as_text(cls, keys: Any) -> Any:
        """They may be a table too, and `--set device.parameters.a=1k` replaces one."""
        if not isinstance(keys, dict):
            return keys
        single = {name.partition(".")[2]: value for name, value in keys.items() if name.startswith("parameters.")}
        given = keys.get("parameters", "")
        table, text = (given | single, "") if isinstance(given, dict) else (single, given)
        others = {name: value for name, value in keys.items() if not name.startswith("parameters.")}
        pairs = [f"{name}={str(value).replace(' ', '')}" for name, value in table.items()]
        return others | {"parameters": " ".join([str(text), *pairs]).strip()}

    @field_validator("parameters")
    @classmethod
    def _parameters_are_numbers(cls, text: str) -> str:
        _values(text)
        return text

    @field_validator("pins", mode="before")
    @classmethod
    def _pins_have_roles(cls, pins: Any) -> Any:
        if not isinstance(pins, list | tuple):
            if pins is None:
                return None
            raise ValueError(f"write a list, such as {list(cls.needed_roles)}")
        roles = [cls._role(pin) if isinstance(pin, str) else pin for pin in pins]
        for role in cls.known_roles:
            if not (role in cls.needed_roles) <= roles.count(role) <= 1:
                raise ValueError(f'one pin, and no more, must be "{role}"')
        return roles

    @classmethod
    def _role(cls, pin: str) -> str | float:
        if (word := pin.strip().lower()) in (*cls.known_roles, "open"):
            return word
        try:
            return parse_quantity(pin, "V")
        except ValueError:
            raise ValueError(f"{pin!r} is none of {', '.join(cls.known_roles)}, open, or a number of volts") from None

    @property
    def given(self) -> dict[str, float]:
        return _values(self.parameters)

    def roles(self, pins: int) -> Roles:
        """For a subcircuit with this many pins."""
        return self.pins or self.needed_roles

    def setting(self, states: Floats) -> dict[str, Floats]:
        """The parameters that start it in each of these states, if it has states."""
        return {}


def _values(text: str) -> dict[str, float]:
    values = {}
    for pair in re.sub(r"\s*=\s*", "=", text).replace(", ", " ").split():
        name, equals, value = pair.partition("=")
        if not (equals and name.isidentifier()):
            raise ValueError(f'{pair!r} is not name=value: write them like "a=1k b=2"')
        values[name.lower()] = parse_quantity(value)
    return values
