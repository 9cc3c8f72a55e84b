"""Some neurons' slices alone, each from its columns' currents to its held state."""

import numpy as np

from spicesn.base.types import Ints
from spicesn.chip import Chip, ChipState
from spicesn.netlist import names, periphery
from spicesn.netlist.cosimulation import CLOCKS
from spicesn.netlist.stimulus import Stimulus
from spicesn.netlist.tiles import amplifier_lines
from spicesn.spice.deck import Deck
from spicesn.spice.expressions import number


def slice_deck(chip: Chip, start: ChipState, stimulus: Stimulus, neurons: Ints) -> Deck:
    """Each column's cells are their Norton equivalent: their conductance, and `cells` volts across Rfeedback.

    That current is the one at the time `until`. Before it, while the clock samples, the rows have drooped less.
    """
    amplifiers = np.flatnonzero(np.isin(chip.amplifiers.neuron, neurons))
    columns = names.column_nodes(chip.layout, chip.amplifiers.line[amplifiers])
    siemens, droop = number(1 / chip.amplifiers.feedback_resistance), number(chip.slice.keys.hold_droop)
    lines = ["* spicesn: slices", *periphery.column_amplifier(chip), *periphery.neuron(chip, stimulus)]
    lines += amplifier_lines(chip, amplifiers, summed=True)
    lines += [periphery.neuron_instance(chip, start, stimulus, k) for k in neurons]
    lines.append(f"Blevel level 0 v=exp({droop}*v(sample)*(v(until) - time))")
    for column, conductance in zip(columns, chip.column_conductance[amplifiers], strict=True):
        lines.append(f"Bcells_{column} 0 {column} i=v(level)*v(cells_{column}) m={siemens}")
        lines.append(f"Gcells_{column} {column} 0 {column} 0 {number(conductance)}")
    noise = {name: [nodes[k] for k in neurons] for name in ("at_tanh", "on_state") if (nodes := stimulus.nodes[name])}
    sources = {"until": ["until"], "inputs": stimulus.nodes["inputs"], "cells": [f"cells_{node}" for node in columns]}
    return Deck(
        lines,
        sources=CLOCKS | sources | noise,
        probes={"sampled": [f"xneuron{k}.next" for k in neurons], "columns": columns},
        longest_interval=chip.period,
        celsius=chip.celsius,
        transistors=chip.slice.has_transistors,
        retriable=True,
    )
