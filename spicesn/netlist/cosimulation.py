"""Decks whose sources Python drives."""

from dataclasses import replace

import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip, ChipState
from spicesn.devices.part import DevicePart
from spicesn.netlist import names, periphery
from spicesn.netlist.reservoir import reservoir_lines
from spicesn.netlist.stimulus import Stimulus
from spicesn.netlist.tiles import amplifier_lines, array_subcircuits, tile_lines
from spicesn.spice.deck import Deck, Names
from spicesn.spice.expressions import number

CLOCKS = {"sample": ["sample"], "hold": ["hold"]}


def reservoir_deck(chip: Chip, start: ChipState, stimulus: Stimulus, probes: Names) -> Deck:
    return Deck(
        reservoir_lines(chip, start, stimulus),
        sources=CLOCKS | stimulus.nodes,
        probes=probes,
        longest_interval=chip.period,
        celsius=chip.celsius,
        transistors=chip.slice.has_transistors,
        wired=chip.layout.has_wires,
    )


def tile_deck(chip: Chip, cells: Ints, states: Floats, state_probes: list[str]) -> Deck:
    """One tile alone, into the linear inputs of its amplifiers. Its rows droop from the time `since`."""
    tile, droop = chip.layout.select(cells), chip.slice.keys.hold_droop
    rows, columns = np.unique(tile.row), np.unique(tile.column_line)
    lines = ["* spicesn: one tile", *array_subcircuits(chip), *periphery.linear_amplifier(chip)]
    lines += tile_lines(chip, cells, states)
    lines += amplifier_lines(chip, chip.amplifiers.index(columns), summed=False)
    if droop:
        lines.append(f"Blevel level 0 v=exp(-{number(droop)}*max(0, time - v(since)))")
        lines += [f"Bx{j} x{j} 0 v=v(level)*v(fresh{j})" for j in rows]
    sources = {
        "since": ["since"],
        "rows": [f"fresh{j}" if droop else f"x{j}" for j in rows],
        "inputs": names.input_nodes(chip),
        "read_noise": names.read_noise_nodes(chip, tile),
    }
    probes = {"currents": names.column_currents(tile, columns), "states": state_probes}
    return Deck(lines, sources, probes, chip.period, chip.celsius, wired=tile.has_wires, retriable=True)


def with_ends_stuck(chip: Chip, cells: Ints, states: Floats) -> Chip:
    """A state that has reached 1 stays there if its window is closed, but ngspice's rounding would set it free."""
    ended, stuck = cells[abs(1 - states) < 1e-15], chip.cells.stuck.copy()
    if len(ended) and chip.device.model().sticks_at_its_ends:
        stuck[ended] = True
    return replace(chip, cells=replace(chip.cells, stuck=stuck))


def device_deck(device: DevicePart, state: float, longest_interval: float, pace: float) -> Deck:
    """One device across a ramp of this `slope`, which reaches `volts` at the time `until`."""
    definition, instance = device.alone(state, longest_interval, pace)
    lines = [
        "* spicesn: one memristor",
        *definition,
        "Bramp ramp 0 v=v(volts) + v(slope)*(time - v(until))",
        "Vsense ramp top 0",
        f"Xm top 0 {instance}",
    ]
    sources = {name: [name] for name in ("slope", "until", "volts")}
    probes = {"current": ["vsense#branch"], "state": device.state_probes("xm")}
    return Deck(lines, sources, probes, longest_interval, device.celsius, widening=True)
