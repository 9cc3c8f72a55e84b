"""The base of all that is stored as JSON."""

from pydantic import BaseModel


class Record(BaseModel, frozen=True):
    """Frozen figures that are stored as JSON."""

    def as_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"
