"""The base of every section of a design file: keys with a default, a unit and a description."""

from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic.fields import FieldInfo

from spicesn.base.units import parse_quantity


def key(default: Any, description: str, unit: str = "", **bounds: Any) -> Any:
    """Declare a key. `bounds` are pydantic's: gt, ge, lt, le."""
    return Field(default, description=description, json_schema_extra={"unit": unit}, **bounds)


def unit_of(field: FieldInfo) -> str:
    extra = field.json_schema_extra
    return str(extra["unit"]) if isinstance(extra, dict) else ""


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
