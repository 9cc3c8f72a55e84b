"""The sections of a design that name a user's own subcircuit."""

from spicesn.design.schema import Design
from spicesn.spice.subcircuits.keys import Imported


def imported(design: Design) -> list[Imported]:
    return [section for _, section in design if isinstance(section, Imported) and section.file]
