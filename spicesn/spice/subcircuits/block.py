"""A user's subcircuit, checked against the design's keys, as flat lines of plain ngspice."""

import re
from dataclasses import dataclass
from pathlib import Path

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.spice.subcircuits.algebra import Algebra
from spicesn.spice.subcircuits.cards import Definition, read_definitions
from spicesn.spice.subcircuits.elements import expand
from spicesn.spice.subcircuits.keys import Imported
from spicesn.spice.subcircuits.scope import Circuit, Scope, read_header
from spicesn.spice.subcircuits.translation import require_known

_SIGNS = {  # of each dialect, the surest first
    "ltspice": r"\b(rser|rpar)\s*=|\bidt\s*\(|^\.backanno|^b.*\bif\s*\(",
    "pspice": r"\bparams:|\bvalue\s*=?\s*\{|\b(stp|sdt|if)\s*\(|\b[vi]switch\b",
}


@dataclass(frozen=True)
class Flat:
    """A pin that has a role is the node pin_<role>, as in `pin_node`; every other name begins with u and a number."""

    lines: tuple[str, ...]
    nodes: tuple[str, ...]  # but for ground and the pins with a role
    stores: tuple[tuple[str, ...], ...]  # the nodes of each capacitor and inductor
    varying: dict[str, Floats]  # the parameters that `lines` use, with a value for each instance
    notes: tuple[str, ...]


def pin_node(role: str) -> str:
    return "pin_" + role.replace("+", "_plus").replace("-", "_minus")


@dataclass(frozen=True, eq=False)
class Block:
    section: Imported
    file: Definition
    name: str
    mode: str
    roles: tuple[str | float, ...]  # of each pin
    notes: frozenset[str]

    @property
    def title(self) -> str:
        """Safe to put in a comment."""
        return re.sub(r"[^\w .+-]", "_", f"{self.name} in {Path(str(self.section.file)).name}", flags=re.ASCII)

    def heading(self, role: str) -> str:
        return f"* {role}: {self.title}, read as {self.mode} and written anew. Its own names begin with u and a number."

    def flatten(self, varying: dict[str, Floats] | None = None, rise: float = 0.0) -> Flat:
        """`varying` are parameters with a value for each instance. Supplies come up over `rise` seconds."""
        circuit = Circuit(Algebra(self.mode, set(self.notes)))
        scope = Scope(circuit, self.file.children[self.name], Scope(circuit, self.file, None, ""), "")
        given = self.section.given | (varying or {})
        try:
            require_known(given, scope.parameters, self.title)
        except ValueError as error:
            key = "parameters" if self.section.given.keys() - scope.parameters.keys() else "initial"
            raise InputError(f"{self.section.section_name}.{key}: {error}.") from None
        scope.values = dict(given)
        for pin, role in zip(scope.pins, self.roles, strict=True):
            scope.wiring[pin] = pin_node(str(role)) if role in self.section.known_roles else circuit.name("node", pin)
            if not isinstance(role, str):
                volts = f"pwl(0 0 {rise:.12g} {role:.12g})" if rise else f"dc {role:.12g}"
                circuit.add("V", f"{pin} supply", [scope.node(pin), "0"], volts)
        expand(scope)
        nodes = _complete(circuit)
        for pin, role in zip(scope.pins, self.roles, strict=True):
            if isinstance(role, str) and role != "open" and pin_node(role) not in {*nodes, *circuit.read_nodes}:
                raise InputError(f"{self.title}: nothing is joined to its pin {pin}. Use the real model's file.")
        lines = [f"{element.name} {' '.join(element.nodes)} {element.rest}" for element in circuit.elements]
        return Flat(
            (*lines, *circuit.dot_cards.values()),
            tuple(node for node in nodes if node.startswith("u")),
            tuple(tuple(element.nodes) for element in circuit.elements if element.name[0] in "CL"),
            circuit.algebra.varying,
            tuple(sorted(circuit.algebra.notes)),
        )


def read_block(section: Imported) -> Block:
    notes: set[str] = set()
    file = read_definitions(Path(str(section.file)), notes)
    names = list(file.children)
    name = section.name.lower() if section.name else names[0] if len(names) == 1 else None
    if not names:
        raise InputError(f"{section.section_name}.file: {section.file} has no .subckt. Name a SPICE file that has one.")
    if name not in names:
        raise InputError(
            f"{section.section_name}.name must be one of those in {section.file}: {', '.join(names[:30])}."
        )
    pins = read_header(file.children[name])[0]
    roles = section.roles(len(pins))
    if len(roles) != len(pins):
        raise InputError(
            f"{name} in {section.file} has {len(pins)} pins: {' '.join(pins)}. Set {section.section_name}.pins to a"
            f" list with, for each in turn, one of {', '.join(section.known_roles)}, open, or the volts of a supply."
        )
    notes.add("Pins: " + ", ".join(f"{pin} is {_said(role)}" for pin, role in zip(pins, roles, strict=True)) + ".")
    return Block(
        section, file, name, _dialect(file) if section.mode == "auto" else section.mode, roles, frozenset(notes)
    )


def _said(role: str | float) -> str:
    return role if isinstance(role, str) else f"at {role:g} V"


def _dialect(file: Definition) -> str:
    text = file.text().lower()
    return next((mode for mode, signs in _SIGNS.items() if re.search(signs, text, re.MULTILINE)), "ngspice")


def _complete(circuit: Circuit) -> list[str]:
    """Put a sensor in series with each element whose current is read, and return all the nodes."""
    for path, card in circuit.read_currents.items():
        with card.blamed():
            element = circuit.owners.get(path)
            if not element or element.name[0] in "QMJZ":
                raise ValueError(f"there is no two-terminal element {path.rpartition('(')[2]} to read a current from")
            inner = circuit.name("node", f"{path} amps")
            circuit.add("V", f"{path} amps", [element.nodes[0], inner], "dc 0")
            element.nodes = [inner, *element.nodes[1:]]
    nodes = dict.fromkeys(node for element in circuit.elements for node in element.nodes)
    for node, (name, card) in circuit.read_nodes.items():
        if node not in nodes and node.startswith("u"):
            raise card.error(f"no element is joined to the node {name}. Check its spelling")
    return list(nodes)
