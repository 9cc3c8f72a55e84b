"""From ngspice's listing of one subcircuit to lines that can stand beside those of any other."""

import re
from dataclasses import dataclass

from spicesn.base.types import Floats
from spicesn.spice.subcircuits import elements, models
from spicesn.spice.subcircuits.cards import Card
from spicesn.spice.subcircuits.expansion import INSTANCE
from spicesn.spice.subcircuits.formulas import NUMBER, plain_number

_WORD = re.compile(r"[^\s(),=]+")
_PROBE = re.compile(r"\bv\(([^()]*)\)")
_OWN_NODE = re.compile(r"u\d+_\w*|pin_\w+")
_SUPPLY = re.compile(r".*!|[ad]?v(dd|ss|cc|ee|pwr|gnd).*")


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


class Flattening:
    """`pins` gives the plain name of each pin with a role. `rails` are the global nodes."""

    def __init__(self, pins: dict[str, str], rails: set[str], options: dict[str, float], mode: str, notes: set[str]):
        self._pins, self._rails, self._options, self._mode, self._notes = pins, rails, options, mode, notes
        self._names: dict[str, str] = {}
        self._elements: set[str] = set()
        self._models: dict[str, Card] = {}
        self._used_models: dict[str, Card] = {}

    def cards(self, listed: list[Card]) -> list[Card]:
        tidy = [card.saying(self._tidied(card.text)) for card in listed]
        for card in tidy:
            if card.keyword == ".model":
                first = self._models.setdefault(card.text.split()[1], card)
                if first.text != card.text:
                    self._notes.add("Of models with the same name, the first was used.")
        circuit = list(elements.direct_sources([self._plain(card) for card in tidy if card.keyword[0] != "."]))
        self._require_supplied(circuit)
        self._elements = {card.keyword for card in circuit}
        plain = [card for element in circuit for card in self._corrected(element)]
        conditions = [
            card.saying(f".ic v({self._renamed(node)})={volts}")
            for card in tidy
            if card.keyword == ".ic"
            for node, volts in re.findall(r"v\( ?([^\s()]+) ?\)=(\S+)", card.text)
        ]
        return [*plain, *self._used_models.values(), *conditions]

    def _plain(self, card: Card) -> Card:
        model = self._models.get(card.text.split()[-1]) if card.text[0] == "a" else None
        if not model or model.text.split()[2] not in elements.CODE_MODELS:
            return card
        self._notes.add("POLY sources and smooth switches became B sources.")
        return elements.without_code_model(card, model)

    def _tidied(self, text: str) -> str:
        text = re.sub(r" ?= ?", "=", text)
        if model := re.fullmatch(r"(\.model \S+ \w+) ?(?:\((.*)\)|(.*))", text):
            text = " ".join([model[1], *(model[2] or model[3] or "").replace(", ", " ").split()])
        if text[0] == "b":  # ngspice would not read its own `sin (x)` again
            head, _, formula = text.partition("=")
            formula = re.sub(r" (?!(tc[12]|m|d?temp|reciproc\w+)=[^=])", "", formula)
            return head + "=" + re.sub(r"\d\.\d{10}e[-+]\d+", lambda number: f"{float(number[0]):.11g}", formula)
        text = re.sub(
            r"=([^=]*\btemper\b[^=]*?)(?= \w+=|$)", lambda formula: f"={{{formula[1].replace(' ', '')}}}", text
        )
        return re.sub(r"=(\S+)", lambda value: "=" + self._number(value[1], False), text)

    def _number(self, word: str, atto: bool) -> str:
        number = NUMBER.fullmatch(word.lstrip("+-"))
        return "-" * (word[0] == "-") + plain_number(number, atto, self._notes) if number else word

    def _corrected(self, card: Card) -> list[Card]:
        if card.text[0] == "b":
            return elements.with_capacitors(card.saying(self._all_renamed(card.text)), self._notes)
        letter, words, scale = card.text[0], card.text.split(), self._options.get("scale", 1.0)
        place, model = self._model(card, scale)
        if model:
            words[place] = name = self._name(f"model {model.text.split()[1]}")
            settings = models.corrected_model(model, self._options, self._mode, self._notes).text.split(maxsplit=2)[2]
            self._used_models[name] = model.saying(f".model {name} {settings}")
        words[3:] = [self._number(word.removeprefix("c="), atto=letter == "c") for word in words[3:]]
        plain = models.with_model(card.saying(self._all_renamed(" ".join(words))), model, scale, self._mode)
        if model and (ohms := models.series_ohms(model)):
            self._notes.add("A diode's RS became a resistor outside it.")
            return elements.diode_and_resistor(plain, ohms)
        return elements.small_resistor(plain, self._notes)

    def _model(self, card: Card, scale: float) -> tuple[int, Card | None]:
        """Which word of the element names a model, and that model."""
        for place, word in list(enumerate(card.text.split()))[3:]:
            if card.text[0] in "efghikv" or word in self._rails or (card.text[0] in "rcl" and word[0].isdigit()):
                continue
            if word in self._models:
                return place, self._models[word]
            if bins := [model for name, model in self._models.items() if name.rpartition(".")[0] == word]:
                self._notes.add("A transistor's bin was chosen by its length and the width of one finger.")
                return place, models.choose_bin(card, bins, scale)
        return 0, None

    def _all_renamed(self, text: str) -> str:
        return _WORD.sub(lambda word: self._renamed(word[0]), text)

    def _renamed(self, word: str) -> str:
        if word in self._pins:
            return self._pins[word]
        if word in self._elements:
            return word[0] + self._name(f"element {word}")
        return self._name(f"node {word}") if word.startswith(INSTANCE) or word in self._rails else word

    def _name(self, key: str) -> str:
        """A plain name, like the user's, that nothing else has."""
        if key not in self._names:
            given = key.partition(" ")[2].rpartition(INSTANCE)[2].lstrip(".:").replace("+", "p").replace("-", "n")
            self._names[key] = f"u{len(self._names)}_{re.sub(r'[^a-z0-9]', '_', given)[-40:]}"
        return self._names[key]

    def _require_supplied(self, circuit: list[Card]) -> None:
        driven = {node for card in circuit if card.text[0] in "vebh" for node in card.text.split()[1:3]}
        for card in circuit:
            for node in self._rails.intersection(_WORD.findall(card.text)) - driven - self._pins.keys():
                if _SUPPLY.fullmatch(node):
                    raise card.error(f"{node} is a global node, which nothing drives. Give it a source or a pin")


def joined_nodes(cards: list[Card]) -> list[str]:
    """The nodes that elements join. ngspice would put any other that a formula reads at 0 V."""
    wiring = (_PROBE.sub("", card.text).split()[1:] for card in cards if card.text[0] != ".")
    taken = {card.text.split()[1] for card in cards if card.keyword == ".model"}
    nodes = dict.fromkeys(word for words in wiring for word in words if _OWN_NODE.fullmatch(word) and word not in taken)
    for card in cards:
        for node in ",".join(_PROBE.findall(card.text)).split(","):
            if node.startswith("u") and node not in nodes:
                raise card.error(f"no element is joined to the node {node.partition('_')[2]}. Check its spelling")
    return list(nodes)
