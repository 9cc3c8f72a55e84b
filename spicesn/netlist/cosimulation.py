"""Decks whose sources Python drives."""

from spicesn.chip import Chip, ChipState
from spicesn.devices import Device
from spicesn.netlist import names
from spicesn.netlist.expressions import number
from spicesn.netlist.memristor import memristor_subcircuit
from spicesn.netlist.reservoir import reservoir_lines, stimulus_nodes
from spicesn.spice.deck import Deck


def reservoir_deck(chip: Chip, start: ChipState, noisy: bool) -> Deck:
    """Sources: the two clocks, then the stimulus. Probes: the held volts, then the device states."""
    probes = [f"x{k}" for k in range(chip.network.neurons)] + names.device_states(chip.layout)
    nodes = ["sample", "hold", *stimulus_nodes(chip, noisy)]
    return _driven(reservoir_lines(chip, start, noisy), nodes, probes, chip.period)


def device_deck(device: Device, state: float, longest_interval: float) -> Deck:
    """One device across a voltage ramp. Sources: the ramp's slope, last time and last volts.

    Probes: the current into the source, and the state.
    """
    lines = [
        "* spicesn: one memristor",
        *memristor_subcircuit(device),
        "Bramp ramp 0 v=v(volts) + v(slope)*(time - v(until))",
        "Vsense ramp top 0",
        f"Xm top 0 memristor x0={number(state)}",
    ]
    return _driven(lines, ["slope", "until", "volts"], ["vsense#branch", "xm.x"], longest_interval)


def _driven(lines: list[str], nodes: list[str], probes: list[str], longest_interval: float) -> Deck:
    # ngspice 39 crashes if a dc value stands before `external`.
    sources = [f"V{node} {node} 0 external" for node in nodes]
    return Deck([*lines, *sources], [f"v{node}" for node in nodes], probes, longest_interval)
