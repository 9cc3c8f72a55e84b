"""The elements that a subcircuit may hold, each written anew. One that is not here is refused."""

import difflib
import re
from collections.abc import Iterable
from functools import reduce
from itertools import chain, combinations_with_replacement, count

import numpy as np

from spicesn.spice.subcircuits.algebra import Value
from spicesn.spice.subcircuits.cards import Card
from spicesn.spice.subcircuits.scope import Scope
from spicesn.spice.subcircuits.syntax import Reader, Tree

LEAST_OHMS = 1e-3  # ngspice rounds a smaller resistor up to this
MAX_NESTING = 20
_MODELS = {  # the types that each letter takes, and how many nodes
    "d": (("d",), (2,)),
    "q": (("npn", "pnp"), (3, 4)),
    "m": (("nmos", "pmos"), (4,)),
    "j": (("njf", "pjf"), (3,)),
    "z": (("nmf", "pmf"), (3,)),
}
# Ratings, and what matters only to noise or away from 27 degC.
_IDLE = {"mfg", "type", "vceo", "icrating", "iave", "vpk", "ipk", "irms", "noisy", "tc", "tc1", "tc2"}
_HINTS = (".nodeset", ".backanno", ".probe", ".save", ".print", ".plot")


def require_known(given: Iterable[str], known: Iterable[str], owner: str) -> None:
    names = list(known)
    for name in given:
        if name not in names:
            near = difflib.get_close_matches(name, names, n=1)
            remedy = f"The nearest is {near[0]}" if near else f"It takes {', '.join(names[:30]) or 'none'}"
            raise ValueError(f"{owner} has no parameter {name}. {remedy}")


def expand(scope: Scope) -> None:
    """Add this instance's elements to the circuit."""
    seen = set()
    for card in scope.body:
        with card.blamed():
            if card.keyword in seen and not card.keyword.startswith("."):
                raise ValueError(f"{card.keyword} is defined twice. Rename one")
            seen.add(card.keyword)
            _Translation(scope, card).write()


class _Translation:
    def __init__(self, scope: Scope, card: Card) -> None:
        self.scope, self.card, self.reader = scope, card, Reader(card.text)
        self.circuit, self.algebra, self.do = scope.circuit, scope.circuit.algebra, scope.circuit.algebra.apply
        self.name = self.reader.word()
        self.letter, self.path = self.name[0], scope.path + self.name

    def write(self) -> None:
        writers = {
            **dict.fromkeys("rcl", self._passive),
            **dict.fromkeys("vi", self._source),
            **dict.fromkeys("efgh", self._controlled),
            **dict.fromkeys("sw", self._switch),
            **dict.fromkeys(_MODELS, self._semiconductor),
            **{"b": self._behavioural, "x": self._instance},
        }
        if self.name == ".ic":
            self._initial_conditions()
        elif self.letter in writers:
            writers[self.letter]()
        elif self.name not in _HINTS:
            raise ValueError(
                f"{self.name[:30]!r} is not supported. A subcircuit may hold {', '.join(sorted(writers)).upper()},"
                " .param, .func, .model and .ic"
            )

    def _nodes(self, number: int) -> list[str]:
        return [self.scope.node(self.reader.word()) for _ in range(number)]

    def _evaluate(self, tree: Tree) -> Value:
        return self.scope.evaluate(tree, self.card)

    def _options(self, *allowed: str) -> dict[str, Value]:
        options = {name: tree for name, tree in self.reader.options().items() if name not in _IDLE}
        require_known(options, allowed, f"As spicesn reads it, {self.name}")
        return {name: self._evaluate(tree) for name, tree in options.items()}

    def _add(self, letter: str, nodes: list[str], rest: str, options: dict[str, Value] | None = None) -> None:
        """`options` may hold LTspice's resistors in parallel and in series."""
        options = options or {}
        if "rpar" in options:
            self._resistor(f"{self.path} rpar", nodes[:2], options["rpar"])
        if "rser" in options:
            inner = self.circuit.name("node", f"{self.path} rser")
            self._resistor(f"{self.path} rser", [inner, nodes[1]], options["rser"])
            nodes = [nodes[0], inner]
        self.circuit.owners[self.path] = self.circuit.add(letter, self.path, nodes, rest)

    def _resistor(self, path: str, nodes: list[str], ohms: Value) -> None:
        if isinstance(ohms, str):
            letter, rest = "B", f"i=v({nodes[0]},{nodes[1]})/{ohms}"
        elif np.all(abs(ohms) >= LEAST_OHMS):
            letter, rest = "R", self.algebra.text(ohms)
        elif np.all(ohms == 0) and all(node.startswith("pin") for node in nodes):
            raise ValueError("0 ohm joins two pins, as in a placeholder cell. Use the file that has the real model")
        else:
            self.circuit.read_currents[path] = self.card
            letter, rest = "H", f"V{self.circuit.name('element', f'{path} amps')} {self.algebra.text(ohms)}"
            self.algebra.notes.add("A resistor below 1 mohm keeps its value.")
        self.circuit.owners[path] = self.circuit.add(letter, path, list(nodes), rest)

    def _drive(self, nodes: list[str], quantity: str, value: Value, options: dict[str, Value] | None = None) -> None:
        self._add("B", nodes, f"{quantity}={self.algebra.operand(value)}", options)

    def _passive(self) -> None:
        nodes, scale = self._nodes(2), 1.0
        if self._owner_of(self.reader.next_word()):
            model = self._model(self.reader.word(), ("res", "cap", "ind"))[1][0]
            require_known(model, (self.letter, "t_abs", "t_measured"), f"As spicesn reads it, {self.name}'s model")
            scale = model.get(self.letter, 1.0)
        self.reader.take(rf"{self.letter}\s*=")
        size = self.do("*", scale, self._evaluate(self.reader.expression()))
        if self.letter == "r":
            options = self._options("m")
            self._resistor(self.path, nodes, self.do("/", size, options["m"]) if options else size)
        else:
            options = self._options("ic", "rser", "rpar")
            start = f" ic={self.algebra.text(options['ic'])}" if "ic" in options else ""
            self._add(self.letter, nodes, self.algebra.text(size) + start, options)

    def _source(self) -> None:
        nodes = self._nodes(2)
        self.reader.take(r"dc\b\s*=?")
        level = 0.0 if self.reader.sees(r"$|ac\b|(pulse|sine?|pwl|exp)\b") else self._evaluate(self.reader.value())
        self.reader.take(r"ac\b\s*=?[-+.\d\s]*")
        if not self.reader.at_options:
            raise ValueError("only a constant source is supported. Write one that changes as a B source of time")
        self._add(self.letter, nodes, f"dc {self.algebra.text(level)}", self._options("rser"))

    def _behavioural(self) -> None:
        nodes, quantity = self._nodes(2), self.reader.need(r"[vi]\s*=", "V= or I=")[0].lower()
        self._drive(nodes, quantity, self._evaluate(self.reader.expression()), self._options("rpar"))

    def _controlled(self) -> None:
        nodes, reader, quantity = self._nodes(2), self.reader, "v" if self.letter in "eh" else "i"
        if reader.take(r"value\s*(?:=|(?=\{))|(?:vol|cur)\s*="):
            self._drive(nodes, quantity, self._evaluate(reader.expression()))
        elif reader.take(r"table\s*=?\s*(?=\{)"):
            at = reader.value()
            reader.take("=")
            self._drive(nodes, quantity, self._evaluate(("call", "table", at, *reader.values())))
        elif reader.sees(r"(laplace|freq|chebyshev)\b"):
            raise ValueError("a source in the frequency domain is not supported. Build its poles from R and C")
        elif order := reader.take(r"poly\s*\(\s*\d\d?\s*\)"):
            controls = [self._control() for _ in range(int(re.sub(r"\D", "", order)))]
            self._drive(nodes, quantity, self._polynomial(controls, [*map(self._evaluate, reader.values())]))
        elif self.letter in "eg":
            nodes += self._nodes(2)
            reader.take(r"\)")
            self._add(self.letter, nodes, self.algebra.text(self._evaluate(reader.expression())))
        else:
            sensor = self.scope.sensor(reader.word(), self.card)
            self._add(self.letter, nodes, f"{sensor} {self.algebra.text(self._evaluate(reader.expression()))}")
        self._options()

    def _control(self) -> Value:
        by_volts = self.letter in "egs"
        return self._evaluate(("v", self.reader.word(), self.reader.word()) if by_volts else ("i", self.reader.word()))

    def _polynomial(self, controls: list[Value], coefficients: list[Value]) -> Value:
        if not (controls and coefficients):
            raise ValueError("POLY needs controls and coefficients. Add them")
        if len(coefficients) == len(controls) == 1:  # SPICE2 takes a lone coefficient for the gain
            coefficients = [0.0, *coefficients]
        powers = chain.from_iterable(combinations_with_replacement(controls, degree) for degree in count())
        terms = [
            reduce(lambda product, factor: self.do("*", product, factor), factors, coefficient)
            for coefficient, factors in zip(coefficients, powers, strict=False)
            if np.any(coefficient != 0)
        ]
        return reduce(lambda total, term: self.do("+", total, term), terms or [0.0])

    def _switch(self) -> None:
        """PSpice's smooth switch: the logarithm of its resistance is a cubic between off and on."""
        nodes, control, do, unit = self._nodes(2), self._control(), self.do, "v" if self.letter == "s" else "i"
        kind, (model, *_) = self._model(self.reader.word(), (f"{unit}switch", "sw" if unit == "v" else "csw"))
        self._options()
        if kind.endswith("switch"):
            model = {"ron": 1.0, "roff": 1e6, f"{unit}on": 1.0 if unit == "v" else 1e-3, f"{unit}off": 0.0} | model
            require_known(model, ("ron", "roff", f"{unit}on", f"{unit}off"), f"As spicesn reads it, {kind}")
            on, off = model[f"{unit}on"], model[f"{unit}off"]
            share = do("limit", do("/", do("-", control, off), do("-", on, off)), 0.0, 1.0)
            closed = do("*", do("sqr", share), do("-", 3.0, do("*", 2.0, share)))
        else:
            model = {"ron": 1.0, "roff": 1e12, f"{unit}t": 0.0} | model
            if np.any(model.pop(f"{unit}h", 0.0)):
                raise ValueError("simulators differ on a switch's hysteresis. Use a VSWITCH model, or a B source")
            require_known(model, ("ron", "roff", f"{unit}t"), f"As spicesn reads it, {kind}")
            closed = do(">", control, model[f"{unit}t"])
        ratio = do("ln", do("/", model["ron"], model["roff"]))
        self._resistor(self.path, nodes, do("*", model["roff"], do("exp", do("*", ratio, closed))))

    def _semiconductor(self) -> None:
        kinds, counts = _MODELS[self.letter]
        nodes = self._nodes(counts[0])
        if counts[1:] and not self._owner_of(self.reader.next_word()) and self.reader.sees(r"\S+\s+[a-z]"):
            nodes.append(self.scope.node(self.reader.word().strip("[]")))
        model = self.reader.word()
        kind, bins = self._model(model, kinds)
        name = self.circuit.name("model", self.scope.path + model)
        for index, values in enumerate(bins):
            if self.algebra.mode == "pspice" and self.letter == "m" and values.get("level", 1) in (4, 5, 6, 7, 8):
                raise ValueError('PSpice numbers MOS levels differently. Use ngspice\'s, and set mode = "ngspice"')
            label = f"{name}.{index}" if bins[1:] else name
            self.circuit.dot_cards[label] = f".model {label} {kind} ({self._assignments(values)})"
        area = {} if self.reader.at_options else {"area": self._evaluate(self.reader.value())}
        given = {key: self._evaluate(tree) for key, tree in self.reader.options().items()}
        self._add(self.letter, nodes, f"{name} {self._assignments(area | given)}".strip())

    def _assignments(self, values: dict[str, Value]) -> str:
        for key in values:
            if not re.fullmatch(r"[a-z][a-z0-9_]{0,30}", key):
                raise ValueError(f"{key[:30]!r} is not a parameter's name. Correct it")
        return " ".join(
            f"{key}={value if key == 'version' else self.algebra.text(value)}" for key, value in values.items()
        )

    def _owner_of(self, model: str) -> Scope | None:
        return next((scope for scope in self.scope.chain if model in scope.models), None)

    def _model(self, name: str, kinds: tuple[str, ...]) -> tuple[str, list[dict[str, Value]]]:
        """Its type, and the values of each of its bins."""
        if not (owner := self._owner_of(name)):
            raise ValueError(f"there is no .model {name}. Add it, or .include its file")
        bins = []
        for card in owner.models[name]:
            with card.blamed():
                reader = Reader(card.text)
                kind = [reader.word() for _ in range(3)][-1]
                if kind not in kinds:
                    raise ValueError(f"{self.name} needs a model of type {' or '.join(kinds)}, not {kind[:30]!r}")
                trees = {key: tree for key, tree in reader.options().items() if key not in _IDLE}
                version = trees.pop("version", None)
                bins.append({key: self.scope.evaluate(tree, card) for key, tree in trees.items()})
                if any(isinstance(value, str) for value in bins[-1].values()):
                    raise ValueError("a model's values must be constants. Use a B source for what changes in time")
                if version:
                    bins[-1]["version"] = Reader(version[1]).need(r"\d[\d.]{0,9}$", "a version such as 3.3.0")
        return kind, bins

    def _instance(self) -> None:
        *nodes, name = self.reader.words() or [""]
        owner = next((scope for scope in self.scope.chain if name in scope.definition.children), None)
        if not owner:
            raise ValueError(f"there is no .subckt {name}. Add it, or .include its file")
        if self.path.count("(") == MAX_NESTING:
            raise ValueError(f"{name} contains itself, or is nested over {MAX_NESTING} deep. Break the loop")
        inner = Scope(self.circuit, owner.definition.children[name], owner, f"{self.path}(")  # no name has a (
        if len(nodes) != len(inner.pins):
            raise ValueError(f"{name} has {len(inner.pins)} pins, not {len(nodes)}. They are {' '.join(inner.pins)}")
        given = self.reader.options()
        require_known(given, inner.parameters, name)
        inner.values = {key: self._evaluate(tree) for key, tree in given.items()}
        inner.wiring |= zip(inner.pins, map(self.scope.node, nodes), strict=True)
        expand(inner)

    def _initial_conditions(self) -> None:
        while not self.reader.sees("$"):
            self.reader.need(r",?\s*v\s*\(", "V(node)=value")
            name = self.reader.word()
            self.reader.need(r"\)\s*=", "V(node)=value")
            node, volts = self.scope.node(name), self.algebra.text(self._evaluate(self.reader.expression()))
            self.circuit.read_nodes[node] = (name, self.card)
            self.circuit.dot_cards[node] = f".ic v({node})={volts}"
