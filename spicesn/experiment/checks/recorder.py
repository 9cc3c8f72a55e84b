"""Keeping a few stretches of a circuit's life, so that they can be simulated again and compared."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.types import Floats
from spicesn.chip import ChipState
from spicesn.engines.circuit import CircuitEngine
from spicesn.esn.stepping import STRETCH_STEPS, Stretch


@dataclass(frozen=True)
class Excerpt:
    stretch: Stretch
    before: ChipState
    after: ChipState


class Recorder:
    """An observer that keeps every input, and three stretches: the first, the last, and the one in which devices
    moved most, where a time step is likeliest to be too long.
    """

    def __init__(self, engine: CircuitEngine) -> None:
        self.engine = engine
        self.state = engine.state
        self._inputs: list[Floats] = []
        self._kept: dict[str, Excerpt] = {}
        self._most_movement = -1.0

    def __call__(self, stretch: Stretch) -> None:
        before, self.state = self.state, self.engine.state
        self._inputs.append(stretch.inputs.copy())
        if self._kept and len(stretch.inputs) < min(STRETCH_STEPS, len(self._kept["last"].stretch.inputs)):
            return  # the remnant of a phase says less than a whole stretch
        copy = Stretch(stretch.first_step, self._inputs[-1], stretch.noise.copy(), stretch.states.copy())
        self._kept["last"] = excerpt = Excerpt(copy, before, self.state)
        self._kept.setdefault("first", excerpt)
        if (movement := abs(self.state.devices - before.devices).max()) > self._most_movement:
            self._kept["fastest"], self._most_movement = excerpt, movement

    @property
    def inputs(self) -> Floats:
        return np.concatenate(self._inputs)

    @property
    def excerpts(self) -> list[Excerpt]:
        """In order of time, each once."""
        by_step = {excerpt.stretch.first_step: excerpt for excerpt in self._kept.values()}
        return [by_step[step] for step in sorted(by_step)]
