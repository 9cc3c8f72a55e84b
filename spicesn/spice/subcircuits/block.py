"""A user's subcircuit, checked against the design's keys."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.spice.listing import load
from spicesn.spice.subcircuits.cards import Card, read_cards
from spicesn.spice.subcircuits.definitions import Definition, choose, global_nodes, nest, unknown_parameter
from spicesn.spice.subcircuits.dialects import BEHAVIOURS, Correction, dialect
from spicesn.spice.subcircuits.expansion import INSTANCE, Netlist, expand, refusal
from spicesn.spice.subcircuits.flat import Flat, Flattening, joined_nodes, pin_node
from spicesn.spice.subcircuits.keys import Imported
from spicesn.spice.subcircuits.models import read_options

SURVEY = (1 - np.cos(np.linspace(0, np.pi, 33))) / 2  # states at which to look for the values that vary


@dataclass(frozen=True, eq=False)
class Block:
    section: Imported
    name: str
    mode: str
    roles: tuple[str | float, ...]  # of each pin
    notes: frozenset[str]
    definition: Definition
    netlist: Netlist
    parameters: dict[str, str]  # the name under which ngspice knows each
    nodes: list[str]  # that of each pin, in ngspice's listing
    rails: set[str]  # global nodes
    options: dict[str, float]

    @property
    def title(self) -> str:
        """Safe to put in a comment."""
        return re.sub(r"[^\w .+-]", "_", f"{self.name} in {Path(str(self.section.file)).name}", flags=re.ASCII)

    def heading(self, role: str) -> str:
        return f"* {role}: {self.title}, read as {self.mode} and flattened. Its own names begin with u and a number."

    def flatten(self, varying: dict[str, Floats] | None = None) -> Flat:
        """`varying` are parameters with a value for each instance."""
        varying, notes = varying or {}, set(self.notes)
        for key, given in (("parameters", list(self.section.given)), ("initial", list(varying))):
            if complaint := unknown_parameter(given, list(self.parameters)):
                raise InputError(f"{self.section.section_name}.{key}: {self.title} {complaint}.")
        whole_range = self.section.setting(SURVEY)
        survey = {name: whole_range.get(name, _around(values)) for name, values in varying.items()}
        expansion = expand(self.netlist, {self.parameters[name]: values for name, values in varying.items()}, survey)

        wiring = list(zip(self.definition.pins, self.nodes, self.roles, strict=True))
        pins = {node: pin_node(str(role)) for _, node, role in wiring if role in self.section.known_roles}
        supplies = [
            self.definition.header.saying(f"v.{node}.supply {node} 0 dc {role:.12g}")
            for _, node, role in wiring
            if not isinstance(role, str)
        ]
        cards = Flattening(pins, self.rails, self.options, self.mode, notes).cards([*supplies, *expansion.cards])
        for pin, node, _ in wiring:
            if node in pins and not any(re.search(rf"\b{pins[node]}\b", card.text) for card in cards):
                raise InputError(f"{self.title}: nothing is joined to its pin {pin}. Use the real model's file.")
        nodes = tuple(node for node in joined_nodes(cards) if node.startswith("u"))
        _require_loadable(tuple(cards), tuple(expansion.values))
        lines = tuple(card.text[0].upper() + card.text[1:] for card in cards)
        stores = tuple(tuple(line.split()[1:3]) for line in lines if line[0] in "CL")
        return Flat(lines, nodes, stores, expansion.values, tuple(sorted(notes)))


def _around(values: Floats) -> Floats:
    """A range that holds them, and is not empty even for one value."""
    return np.interp(SURVEY, [0, 1], [values.min(), values.max() + 1e-3 * (abs(values.max()) or 1)])


@lru_cache(maxsize=32)
def _require_loadable(cards: tuple[Card, ...], parameters: tuple[str, ...]) -> None:
    """Here a complaint can still be laid to a line of the user's file."""
    given = [*(cards[0].saying(f".param {name}=1") for name in parameters), *cards]
    log = load([card.text for card in given]).log
    if re.search(r"(?im)^\s*error", log) and (error := refusal(given, log[log.lower().index("error") :])):
        raise error


def read_block(section: Imported, celsius: float | None = None) -> Block:
    """Without `celsius`, the temperature is left to the deck, and ngspice then allows it in fewer places."""
    path, notes = Path(str(section.file)), set[str]()
    whole = nest(read_cards(path, notes), Card(path, 0, "*"), notes)
    name = _chosen_name(section, list(whole.children))
    mode = dialect(whole) if section.mode == "auto" else section.mode
    file, settings = choose(whole, name, notes)
    definition = file.children[name]
    pins, roles = definition.pins, section.roles(len(definition.pins))
    if len(roles) != len(pins):
        raise InputError(
            f"{name} in {section.file} has {len(pins)} pins: {' '.join(pins)}. Set {section.section_name}.pins to a"
            f" list with, for each in turn, one of {', '.join(section.known_roles)}, open, or the volts of a supply."
        )
    notes.add("Pins: " + ", ".join(f"{pin} is {_said(role)}" for pin, role in zip(pins, roles, strict=True)) + ".")

    correction, options = Correction(file, mode, celsius, notes), read_options(settings, notes)
    cards = correction.cards()
    if section.mode == "auto" and mode != "ngspice":
        _require_plain_levels(cards)
    rails = global_nodes(settings, (word for card in cards for word in re.split(r"[ ,()]", card.text)))
    first = [*(f".global {rail}" for rail in sorted(rails)), f".option scale={options.get('scale', 1)}"]
    parameters = {name: correction.parameter(name) for name in definition.parameters}
    nodes = [pin if pin in rails else f"#.pin.{k}" for k, pin in enumerate(pins)]
    given = [f"{parameters.get(name, name)}={value!r}" for name, value in section.given.items()]
    call = " ".join(["#", *nodes, name, *given])
    netlist = Netlist((*map(file.header.saying, first), *cards), BEHAVIOURS[mode], definition.header, call)
    listed = [node.replace("#", INSTANCE) for node in nodes]
    return Block(section, name, mode, roles, frozenset(notes), definition, netlist, parameters, listed, rails, options)


def _chosen_name(section: Imported, known: list[str]) -> str:
    if not known:
        raise InputError(f"{section.section_name}.file: {section.file} has no .subckt. Name a SPICE file that has one.")
    name = section.name.lower() if section.name else known[0] if len(known) == 1 else ""
    if name not in known:
        raise InputError(
            f"{section.section_name}.name must be one of those in {section.file}: {', '.join(known[:30])}."
        )
    return name


def _require_plain_levels(cards: list[Card]) -> None:
    """A guess at the dialect must not choose between BSIM3 and BSIM4."""
    for card in cards:
        if re.match(r"\.model \S+ [np]mos\b.*\blevel ?= ?[568]\b", card.text):
            raise card.error('PSpice and ngspice number MOS levels differently. Set mode = "pspice" or "ngspice"')


def _said(role: str | float) -> str:
    return role if isinstance(role, str) else f"at {role:g} V"
