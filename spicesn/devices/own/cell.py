"""The user's subcircuit, flattened once, as a cell that can start in any state or be held in it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.devices.subcircuit import Subcircuit
from spicesn.spice.subcircuits import read_block
from spicesn.spice.subcircuits.block import Block, Flat, pin_node

# Closer at the ends, where a conductance changes fastest.
STATES = (1 - np.cos(np.linspace(0, np.pi, 129))) / 2
TERMINALS = {pin_node("plus"), pin_node("minus")}
START = "start_volts"  # the parameter that a subcircuit is given if it has none for its state

_OWN_START = re.compile(r" ic=(\S+)", re.IGNORECASE)
_NODE_START = re.compile(r"\.ic v\((\S+)\)=(\S+)", re.IGNORECASE)


class Store(NamedTuple):
    """A capacitor that is part of what the device remembers."""

    card: str
    nodes: tuple[str, str]
    start: str  # its first voltage, as an expression of the cell's parameters


@dataclass(frozen=True, eq=False)
class Cell:
    block: Block
    flat: Flat  # with a value of each parameter for each of `STATES`
    initial: str  # what sets its state, in the user's words

    def parameters(self, states: Floats) -> dict[str, Floats]:
        return {name: curve(states) for name, curve in self._curves.items()}

    def settings(self, states: Floats) -> list[str]:
        """The parameters of an instance, for each state. Near an end, a window needs more digits than twelve."""
        parameters = self.parameters(states).items()
        return [" ".join(f"{name}={values[k]:.15g}" for name, values in parameters) for k in range(len(states))]

    @cached_property
    def _curves(self) -> dict[str, CubicSpline]:
        return {name: CubicSpline(STATES, values) for name, values in self.flat.varying.items()}

    @cached_property
    def lines(self) -> list[str]:
        """Without the parts that only watch, such as the meters of flux and charge that many models have."""
        felt = {*TERMINALS, pin_node("state")}
        while True:
            lines = [line for line in self.flat.lines if line.startswith(".") or felt & _acted_on(line)]
            named = {name for line in lines if not line.startswith(".") for name in _names(line)}
            if named <= felt:
                return lines
            felt |= named

    @cached_property
    def stores(self) -> list[Store]:
        """Those that touch no terminal, or that are given a first voltage. The others are parasitics."""
        starts = {found[1]: found[2] for line in self.flat.lines if (found := _NODE_START.match(line))}
        stores = []
        for card in filter(_is_capacitor, self.lines):
            first, second = nodes = card.split()[1:3]
            own = _OWN_START.search(card)
            inner = set(nodes) - {"0", *TERMINALS}
            if inner and (own or inner & starts.keys() or not TERMINALS & set(nodes)):
                start = own[1] if own else f"({starts.get(first, 0)})-({starts.get(second, 0)})"
                stores.append(Store(card, (first, second), re.sub("[{}]", "", start)))
        return stores

    @property
    def has_one_state(self) -> bool:
        """Or none."""
        inductors = [line for line in self.lines if line[0] in "Ll"]
        return len(self.stores) <= 1 and not inductors

    @property
    def whole_state(self) -> list[str]:
        """The node of a lone capacitor to ground, if the initial parameter does nothing but charge it."""
        only_charges = not any("{" in _OWN_START.sub("", line) for line in self.lines if not _is_start(line))
        if not (self.has_one_state and self.stores and only_charges and "0" in self.stores[0].nodes):
            return []
        return [node for node in self.stores[0].nodes if node != "0"]

    def held_lines(self, reference: str = "") -> list[str]:
        """With the source Vheld<number> in place of each store, and no other capacitor.

        Each holds its store's first voltage, plus that of the node `reference` if there is one.
        """
        lines = [line for line in self.lines if not (_is_capacitor(line) or _is_start(line))]
        for k, store in enumerate(self.stores):
            first, second = store.nodes
            lines.append(f"Vheld{k} {first} {f'held{k}' if reference else second} dc {{{store.start}}}")
            lines += [f"Eheld{k} held{k} {second} {reference} 0 1"] * bool(reference)
        return lines


def read_cell(device: Subcircuit, celsius: float) -> Cell:
    block = read_block(device, celsius)
    try:
        return Cell(block, block.flatten(device.setting(STATES)), device.initial)
    except InputError as error:
        unnamed = device.initial == Subcircuit.model_fields["initial"].default
        if unnamed and str(error).startswith("device.initial") and (cell := _with_start_set(block, device)):
            return cell
        raise


def _with_start_set(block: Block, device: Subcircuit) -> Cell | None:
    """If one ic= or .ic alone fixes the state, a parameter takes its place. `initial_range` is then in volts."""
    flat = block.flatten()
    felt = Cell(block, flat, "").lines
    fixed = [line for line in felt if _is_start(line) or (_is_capacitor(line) and _OWN_START.search(line))]
    if len(fixed) != 1:
        return None
    card = re.sub(r"((?: ic|\))=)\S+", rf"\1{{{START}}}", fixed[0], flags=re.IGNORECASE)
    note = f"It has no parameter {device.initial}, so its one initial voltage is set for each cell."
    (volts,) = device.setting(STATES).values()
    lines = tuple(card if line == fixed[0] else line for line in flat.lines)
    flat = replace(flat, lines=lines, varying={START: volts}, notes=(*flat.notes, note))
    return Cell(block, flat, "its initial voltage")


def _names(line: str) -> set[str]:
    """All the nodes and elements that a card may name, and more."""
    return set(re.split(r"[\s(),=\[\]]+", line.lower())) - {"0", ""}


def _acted_on(line: str) -> set[str]:
    """A card's own name, and the nodes through which its current flows."""
    return _names(" ".join(line.split()[:3]) if line[0].upper() in "BCEFGHILRV" else line)


def _is_capacitor(line: str) -> bool:
    return line[0] in "Cc"


def _is_start(line: str) -> bool:
    return bool(_NODE_START.match(line))
