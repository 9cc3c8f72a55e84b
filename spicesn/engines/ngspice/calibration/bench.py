"""Simulating a subcircuit alone, where any failure is the file's."""

import re
from dataclasses import replace

import numpy as np

from spicesn.base.errors import InputError, MachineError, SimulationError
from spicesn.base.types import Floats
from spicesn.spice.deck import Deck, Resolution
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits.block import Block

_IGNORED = re.compile(r"(?:unrecognized|unknown) parameter \(?(\w+)", re.IGNORECASE)


def simulate_alone(ngspice: Ngspice, block: Block, deck: Deck, points: int) -> Floats:
    earlier = len(ngspice.log())
    try:
        ngspice.start(replace(deck, lines=["* spicesn: measuring a subcircuit", *deck.lines]), Resolution())
        samples = ngspice.advance(deck.longest_interval * np.arange(1, points + 1), np.empty((points, 0)))
    except MachineError:
        raise
    except SimulationError as error:
        raise InputError(
            f"{block.title} cannot be simulated, even alone. {error} Check the file, and the keys of"
            f" [{block.section.section_name}]."
        ) from None
    if ignored := _IGNORED.search(ngspice.log()[earlier:]):
        raise InputError(f"ngspice would ignore the parameter {ignored[1]} in {block.title}. Correct or remove it.")
    return samples
