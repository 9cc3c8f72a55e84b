"""What the names mean in one instance of a subcircuit, and the flat circuit that all instances add to."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from spicesn.spice.subcircuits.algebra import Algebra, Value, is_fixed
from spicesn.spice.subcircuits.cards import Card, Definition
from spicesn.spice.subcircuits.syntax import Reader, Tree, read_number

MAX_ELEMENTS = 10_000
MAX_OPERATIONS = 300_000
_CONSTANTS = {"pi": math.pi, "temp": 27.0, "temper": 27.0, "time": "time"}


@dataclass
class Element:
    name: str
    nodes: list[str]
    rest: str


@dataclass
class Circuit:
    algebra: Algebra
    elements: list[Element] = field(default_factory=list)
    dot_cards: dict[str, str] = field(default_factory=dict)  # by what each defines
    names: dict[tuple[str, str], str] = field(default_factory=dict)
    owners: dict[str, Element] = field(default_factory=dict)  # by the path of the user's name
    read_nodes: dict[str, tuple[str, Card]] = field(default_factory=dict)
    read_currents: dict[str, Card] = field(default_factory=dict)
    operations: int = 0

    def name(self, kind: str, path: str) -> str:
        """A plain name, like the user's, that nothing else has."""
        if (kind, path) not in self.names:
            plain = re.sub(r"[^a-z0-9]", "_", path.replace("+", "p").replace("-", "n"))[-40:]
            self.names[kind, path] = f"u{len(self.names)}_{plain}"
        return self.names[kind, path]

    def add(self, letter: str, path: str, nodes: list[str], rest: str) -> Element:
        if len(self.elements) == MAX_ELEMENTS:
            raise ValueError(f"the subcircuit expands past {MAX_ELEMENTS:,} elements. Use a simpler model")
        self.elements.append(Element(letter.upper() + self.name("element", path), nodes, rest))
        return self.elements[-1]


def read_header(definition: Definition) -> tuple[list[str], dict[str, Tree]]:
    """A subcircuit's pins, and its parameters' defaults."""
    if not definition.header:
        return [], {}
    with definition.header.blamed():
        reader = Reader(definition.header.text)
        pins = reader.words()[2:]
        if len(set(pins)) < len(pins) or {"0", "gnd"} & set(pins):
            raise ValueError("a pin is listed twice, or is named as ground. Rename it")
        return pins, reader.options()


class Scope:
    def __init__(self, circuit: Circuit, definition: Definition, parent: "Scope | None", path: str) -> None:
        self.circuit, self.definition, self.path = circuit, definition, path
        self.chain: list[Scope] = [self, *(parent.chain if parent else [])]
        self.pins, defaults = read_header(definition)
        self.wiring: dict[str, str] = {"0": "0", "gnd": "0"}
        self.values: dict[str, Value] = {}
        self.parameters = {name: (tree, definition.header) for name, tree in defaults.items()}
        self.functions: dict[str, tuple[list[str], Tree, Card]] = {}
        self.models: dict[str, list[Card]] = {}  # several, if it is binned by size
        self.globals: set[str] = set()
        self.body: list[Card] = []
        for card in definition.cards:
            with card.blamed():
                self._declare(card)

    def _declare(self, card: Card) -> None:
        reader = Reader(card.text)
        keyword = reader.word()
        if keyword == ".func" or (keyword == ".param" and reader.sees(r"\w+\s*\(")):
            name, arguments = reader.word(), re.findall(r"\w+", reader.need(r"\([\w\s,]*\)", "(arguments)").lower())
            reader.take("=")
            self.functions[name] = (arguments, reader.expression(), card)
            if reader.options():
                raise ValueError("a function needs a line of its own. Split this one")
        elif keyword in (".param", ".params"):
            self.parameters |= {name: (tree, card) for name, tree in reader.options().items()}
        elif keyword == ".model":
            name = reader.word()
            if (family := re.sub(r"\.\d+$", "", name)) == name:
                self.models[name] = []
            self.models.setdefault(family, []).append(card)
        elif keyword == ".global":
            self.globals.update(reader.words())
        else:
            self.body.append(card)

    def node(self, name: str) -> str:
        if name in self.wiring:
            return self.wiring[name]
        if name.startswith("$g_") or any(name in scope.globals for scope in self.chain):
            raise ValueError(f"{name} is a global node, which nothing here drives. Make it a pin")
        return self.circuit.name("node", self.path + name)

    def sensor(self, element: str, card: Card) -> str:
        """The voltage source through which this element's current flows."""
        self.circuit.read_currents[self.path + element] = card
        return "V" + self.circuit.name("element", f"{self.path}{element} amps")

    def evaluate(self, tree: Tree, card: Card, arguments: Mapping[str, Value] = {}) -> Value:
        algebra, (kind, *parts) = self.circuit.algebra, tree
        self.circuit.operations += 1
        if self.circuit.operations > MAX_OPERATIONS:
            raise ValueError(f"the expressions expand past {MAX_OPERATIONS:,} operations. Use a simpler model")
        if kind == "number":
            return read_number(parts[0], algebra.notes)
        if kind == "word":
            return self.evaluate(Reader(parts[0]).value(), card, arguments)
        if kind == "name":
            return arguments[parts[0]] if parts[0] in arguments else self._parameter(parts[0])
        if kind in ("v", "i"):
            return self._probe(kind, parts, card)
        if kind == "call":
            kind, *parts = parts
            if scope := next((scope for scope in self.chain if kind in scope.functions), None):
                names, body, source = scope.functions[kind]
                if len(names) != len(parts):
                    raise ValueError(f"{kind}() takes {len(names)} arguments, not {len(parts)}. Correct the call")
                given = {name: self.evaluate(part, card, arguments) for name, part in zip(names, parts, strict=True)}
                with source.blamed():
                    return self.evaluate(body, source, given)
        operands = [self.evaluate(part, card, arguments) for part in parts]
        if kind == "if" and len(parts) == 3 and is_fixed(operands[0]):
            return operands[1 if algebra.truth(operands[0]) else 2]
        if kind in ("sdt", "idt") and len(parts) in (1, 2):
            return self._integral(*operands)
        return algebra.apply(kind, *operands)

    def _parameter(self, name: str) -> Value:
        scope = next((scope for scope in self.chain if name in scope.parameters), None)
        if not scope:
            if name in _CONSTANTS:
                return _CONSTANTS[name]
            raise ValueError(f"{name} is not defined. Give it a value with .param")
        if name not in scope.values:
            tree, card = scope.parameters[name]
            assert card
            with card.blamed():
                scope.values[name] = scope.evaluate(tree, card)
        return scope.values[name]

    def _probe(self, kind: str, names: list[str], card: Card) -> Value:
        if not 1 <= len(names) <= (2 if kind == "v" else 1):
            raise ValueError(f"{kind}() does not take {len(names)} names. Correct it")
        if kind == "i":
            return f"i({self.sensor(names[0], card)})"
        self.circuit.read_nodes |= {self.node(name): (name, card) for name in names}
        volts = [0.0 if self.node(name) == "0" else f"v({self.node(name)})" for name in names]
        return self.circuit.algebra.apply("-", *volts) if volts[1:] else volts[0]

    def _integral(self, rate: Value, start: Value = 0.0) -> str:
        circuit, algebra = self.circuit, self.circuit.algebra
        path = f"integral {len(circuit.elements)}"
        node = circuit.name("node", path)
        circuit.add("B", path, ["0", node], f"i={algebra.operand(rate)}")
        circuit.add("C", path, [node, "0"], f"1 ic={algebra.text(start)}")
        algebra.notes.add("SDT and IDT became a current into a capacitor.")
        return f"v({node})"
