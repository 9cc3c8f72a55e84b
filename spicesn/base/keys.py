"""The base of every section of a design file: keys with a default, a unit and a description."""

import difflib
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic.fields import FieldInfo

from spicesn.base.units import parse_quantity


class Traits(NamedTuple):
    """What is known of a key besides its type, default and description."""

    unit: str = ""
    effect: str = ""  # the non-ideality that it switches on. Keys that need one another name the same one
    by_die: bool = False  # whether it makes one die differ from the next


def key(default: Any, description: str, unit: str = "", effect: str = "", by_die: bool = False, **bounds: Any) -> Any:
    """Declare a key. `bounds` are pydantic's: gt, ge, lt, le."""
    return Field(default, description=description, json_schema_extra=Traits(unit, effect, by_die)._asdict(), **bounds)


def traits_of(field: FieldInfo) -> Traits:
    extra: Any = field.json_schema_extra
    return Traits(**extra or {})


def unit_of(field: FieldInfo) -> str:
    return traits_of(field).unit


def accepted(annotation: Any) -> list[Any]:
    """The plain types and the literal words that an annotation allows."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Literal:
        return list(arguments)
    if get_origin(annotation) is Annotated:
        return accepted(arguments[0])
    return [leaf for argument in arguments for leaf in accepted(argument)] if arguments else [annotation]


class Section(BaseModel):
    """A frozen, validated group of keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    @field_validator("*", mode="before")
    @classmethod
    def _read_as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        return _read(value, accepted(field.annotation), unit_of(field))


def _read(value: Any, allowed: list[Any], unit: str) -> Any:
    numeric = float in allowed or int in allowed
    if isinstance(value, list | tuple):
        return [_read(item, allowed, unit) for item in value]
    if isinstance(value, bool) and numeric:
        raise ValueError("write a number, not true or false")
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    if word in allowed:
        return word
    if word in ("", "none") and type(None) in allowed:
        return None
    return parse_quantity(value, unit) if numeric and str not in allowed else value


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """' Did you mean ...?', or nothing if no choice is near."""
    near = difflib.get_close_matches(typed.lower(), list(choices), n=1)
    return f" Did you mean {near[0]}?" if near else ""


def _ngspice_can_hold(ohms: float) -> float:
    if 0 < ohms < 1e-3:
        raise ValueError("ngspice rounds a resistor up to 1 mohm: use 0 for none, or at least 1m")
    return ohms


Resistance = Annotated[float, AfterValidator(_ngspice_can_hold)]
