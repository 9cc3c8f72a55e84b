"""The neurons' update where their slices have a measured model."""

from typing import NamedTuple

import numpy as np

from spicesn.base.compiling import inner
from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip, ChipState
from spicesn.periphery.response import Response, respond


class Slices(NamedTuple):
    amplifier: Response
    activation: Response
    amplifier_history: Floats
    activation_history: Floats
    place: Ints  # (amplifier,): of its current, among those of a phase
    neuron: Ints
    factor: Floats  # its column's sign, times its own and its neuron's mismatch
    offset: Floats  # in units of x
    transimpedance: float  # units of x for each ampere


def measured_slices(chip: Chip, start: ChipState, places: Ints) -> Slices | None:
    if not (model := chip.slice_model):
        return None
    amplifiers = chip.amplifiers
    histories = start.slices or (model.amplifier.at_rest(len(places)), model.activation.at_rest(chip.network.neurons))
    return Slices(
        amplifier=model.amplifier,
        activation=model.activation,
        amplifier_history=histories[0].copy(),
        activation_history=histories[1].copy(),
        place=places,
        neuron=amplifiers.neuron.astype(np.int64),
        factor=chip.amplifier_factors,
        offset=amplifiers.offset / chip.read_voltage,
        transimpedance=(amplifiers.feedback_resistance - amplifiers.input_resistance) / chip.read_voltage,
    )


@inner
def activate(slices: Slices, currents: Floats, summed: Floats, added: Floats) -> None:
    """Half a period under these columns' currents. `added` joins each neuron's sum, and becomes its activation."""
    for k in range(len(summed)):
        summed[k] = 0.0
    for k in range(len(slices.place)):
        linear = slices.transimpedance * currents[slices.place[k]] - slices.offset[k]
        output = respond(slices.amplifier, k, linear, 0.0, slices.amplifier_history)
        summed[slices.neuron[k]] += slices.factor[k] * output
    for k in range(len(summed)):
        added[k] = respond(slices.activation, k, summed[k], added[k], slices.activation_history)
