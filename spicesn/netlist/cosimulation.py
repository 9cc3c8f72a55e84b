"""Decks whose sources Python drives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip, ChipState
from spicesn.devices import Device
from spicesn.devices.subcircuit import Subcircuit
from spicesn.netlist import names, subcircuits
from spicesn.netlist.expressions import number
from spicesn.netlist.memristor import memristor_subcircuit
from spicesn.netlist.reservoir import reservoir_lines
from spicesn.netlist.stimulus import Stimulus
from spicesn.netlist.tiles import amplifier_lines, array_subcircuits, tile_lines
from spicesn.spice.deck import Deck


def reservoir_deck(chip: Chip, start: ChipState, stimulus: Stimulus, probes: list[str]) -> Deck:
    """Sources: the two clocks, then the stimulus."""
    deck = _driven(reservoir_lines(chip, start, stimulus), ["sample", "hold", *stimulus.nodes], probes, chip.period)
    return replace(deck, transistors=chip.design.has_own_periphery, wired=chip.design.has_wires)


def tile_deck(chip: Chip, cells: Ints, states: Floats) -> Deck:
    """One tile alone. Sources: the time at which the rows begin to droop, its rows, the inputs, the read noise.

    Probes: its columns' currents, then its devices' states.
    """
    chip = _with_ends_stuck(chip, cells, states)
    tile, droop = chip.layout.select(cells), chip.design.periphery.hold_droop
    rows, columns = np.unique(tile.row), np.unique(tile.column_line)
    lines = ["* spicesn: one tile", *array_subcircuits(chip), *tile_lines(chip, cells, states)]
    lines += amplifier_lines(chip, chip.amplifiers.index(columns), summed=False)
    if droop:
        lines.append(f"Blevel level 0 v=exp(-{number(droop)}*max(0, time - v(since)))")
        lines += [f"Bx{j} x{j} 0 v=v(level)*v(fresh{j})" for j in rows]
    nodes = [f"fresh{j}" if droop else f"x{j}" for j in rows]
    nodes = ["since", *nodes, *names.input_nodes(chip), *names.read_noise_nodes(chip, tile)]
    deck = _driven(lines, nodes, names.column_currents(tile, columns) + names.device_states(tile), chip.period)
    return replace(deck, wired=chip.design.has_wires, retriable=True)


def _with_ends_stuck(chip: Chip, cells: Ints, states: Floats) -> Chip:
    """A state that has reached 1 stays there if its window is closed, but ngspice's rounding would set it free."""
    ended, stuck = cells[abs(1 - states) < 1e-15], chip.cells.stuck.copy()
    if len(ended) and chip.device.sticks_at_its_ends():
        stuck[ended] = True
    return replace(chip, cells=replace(chip.cells, stuck=stuck))


def device_deck(device: Device, state: float, longest_interval: float, pace: float) -> Deck:
    """One device across a voltage ramp. Sources: the ramp's slope, last time and last volts.

    Probes: the current, and what shows the state. Only a device with equations takes a `pace`.
    """
    definition: Sequence[str]
    if isinstance(device, Subcircuit):
        definition, (setting,) = subcircuits.memristors(device.measured.block, device.setting(np.array([state])))
        shown = subcircuits.state_probes(device, "xm")
        definition = subcircuits.shadowed(definition, device, longest_interval)
    else:
        definition, setting, shown = memristor_subcircuit(device, pace=pace), f"x0={number(state)}", ["xm.x"]
    lines = [
        "* spicesn: one memristor",
        *definition,
        "Bramp ramp 0 v=v(volts) + v(slope)*(time - v(until))",
        "Vsense ramp top 0",
        f"Xm top 0 memristor {setting}",
    ]
    deck = _driven(lines, ["slope", "until", "volts"], ["vsense#branch", *shown], longest_interval)
    return replace(deck, widening=True)


def _driven(lines: list[str], nodes: list[str], probes: list[str], longest_interval: float) -> Deck:
    # ngspice 39 crashes if a dc value stands before `external`.
    sources = [f"V{node} {node} 0 external" for node in nodes]
    return Deck([*lines, *sources], [f"v{node}" for node in nodes], probes, longest_interval)
