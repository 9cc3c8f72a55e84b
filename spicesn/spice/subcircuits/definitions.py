"""The subcircuits in a file, and the choice of the cards that ngspice may see."""

import difflib
import re
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from spicesn.spice.subcircuits.cards import Card

MAX_ELEMENTS = 10_000  # an instance of a subcircuit counts as one too
MAX_NESTING = 20
ELEMENTS = "bcdefghijklmqrsvwxz"  # none of them can name a file or a program
_MODELS = "r res c cap l ind d npn pnp lpnp nmos pmos vdmos njf pjf nmf pmf sw csw vswitch iswitch ako"
_BRANCHES = (".if", ".elseif", ".else", ".endif")
_DEFINING = (".param", ".func", ".model")
_SETTINGS = (".global", ".option", ".temp")
_HINTS = (".nodeset", ".backanno", ".probe", ".save", ".print", ".plot")
_SPELLINGS = {".params": ".param", ".options": ".option", ".opt": ".option", ".function": ".func"}
_ASSIGNED = re.compile(r"(?<![\w.])([a-z_]\w*) ?=(?!=)")
_WORD = re.compile(r"[^\s,()={}':]+")
_NAME = re.compile(r"\w+")


@dataclass(eq=False)
class Definition:
    """A `.subckt`, or the whole file."""

    header: Card
    cards: list[Card] = field(default_factory=list)
    children: dict[str, "Definition"] = field(default_factory=dict)

    @property
    def pins(self) -> list[str]:
        return names(self.header)[2:]

    @property
    def parameters(self) -> list[str]:
        declaring = [self.header, *(card for card in self.cards if card.keyword == ".param")]
        return [name for card in declaring for name in assigned(card)]

    def family(self) -> Iterator["Definition"]:
        yield self
        for child in self.children.values():
            yield from child.family()

    def all_cards(self) -> list[Card]:
        return [card for member in self.family() for card in (member.header, *member.cards)]


Scope = ChainMap[str, Definition]


def names(card: Card) -> list[str]:
    """The words before its parameters."""
    return _WORD.findall(re.split(r"\b(?:params ?:|\w+ ?=)", card.text.lower(), maxsplit=1)[0])


def assigned(card: Card) -> list[str]:
    return _ASSIGNED.findall(card.text.lower())


def unknown_parameter(given: Iterable[str], known: list[str]) -> str:
    """What to say of the first that is not known. ngspice would accept it, and use the default."""
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            remedy = f"The nearest is {near[0]}" if near else f"It takes {', '.join(known[:30]) or 'none'}"
            return f"has no parameter {name}. {remedy}"
    return ""


def nest(cards: list[Card], title: Card, notes: set[str]) -> Definition:
    """The whole file. Of two subcircuits with one name it keeps the first, as ngspice does."""
    open_ones = [Definition(title)]
    for card in map(_tidied, cards):
        if card.keyword == ".subckt":
            if len(names(card)) < 2 or len(open_ones) > MAX_NESTING:
                raise card.error(f"a .subckt needs a name, and may lie {MAX_NESTING} deep at most. Correct it")
            child = Definition(card)
            if open_ones[-1].children.setdefault(names(card)[1], child) is not child:
                notes.add("Of subcircuits with the same name, the first was used.")
            open_ones[-1].cards.append(card.saying(".nested"))  # so that `_check_branches` sees where it stood
            open_ones.append(child)
        elif card.keyword == ".ends":
            if len(open_ones) == 1:
                raise card.error("this .ends closes no .subckt. Remove it")
            open_ones.pop()
        else:
            open_ones[-1].cards.append(card)
    if open_ones[1:]:
        raise open_ones[-1].header.error("this .subckt is never closed. Add .ends")
    return open_ones[0]


def _tidied(card: Card) -> Card:
    text = " ".join(re.sub(r"(?i)^(\.(?:else)?if)\(", r"\1 (", card.text).split())
    keyword, space, rest = text.partition(" ")
    return card.saying(_SPELLINGS.get(keyword.lower(), keyword) + space + rest)


def choose(file: Definition, name: str, notes: set[str]) -> tuple[Definition, list[Card]]:
    """The file cut down to what this subcircuit needs, all of it checked; and the settings that apply to it."""
    used = _used(file, name)
    children = {name: child for name, child in file.children.items() if child in used}
    inner = [card for child in children.values() for card in child.all_cards()]
    settings = [card for card in [*file.cards, *inner] if card.keyword in _SETTINGS]
    named = {word for card in inner if card.keyword != ".model" for word in _WORD.findall(card.text.lower())}
    rails = global_nodes(settings, named) & named - set(children[name].pins)
    chosen = Definition(file.header, children=children)
    for card in file.cards:
        is_supply = card.keyword[0] == "v" and not rails.isdisjoint(names(card)[1:3])
        if card in used or is_supply or card.keyword in (*_BRANCHES, ".nested"):
            chosen.cards.append(card)
        elif card.keyword in (".alter", ".hdl", ".osdi"):
            raise card.error(f"{card.keyword} is not supported. Remove it")
        elif card.keyword not in (*_DEFINING, *_SETTINGS):
            notes.add("Elements and analyses outside any subcircuit were left out.")
    for definition in chosen.family():
        _check_branches(definition)
        definition.cards = [card for card in definition.cards if card.keyword not in (*_HINTS, *_SETTINGS, ".nested")]
        for card in definition.cards:
            _check(card)
    _count(children[name], ChainMap(children), {}, depth=0)
    return chosen, settings


def global_nodes(settings: list[Card], words: Iterable[str]) -> set[str]:
    """Those declared so, and those of the `words` that end in !. Ground is not one."""
    declared = {node for card in settings if card.keyword == ".global" for node in names(card)[1:]}
    return (declared | {word for word in words if re.fullmatch(r"\w+!", word)}) - {"0", "gnd", "gnd!"}


def _used(file: Definition, name: str) -> set[Card | Definition]:
    """All that the subcircuit names, and so on. A library is then quick, and a fault elsewhere in it is harmless."""
    defining: dict[str, list[Card | Definition]] = defaultdict(list)
    for key, child in file.children.items():
        defining[key].append(child)
    for card in file.cards:
        if card.keyword in _DEFINING:
            first = _WORD.findall(card.text[:300].lower())[1:2]
            others = assigned(card) if card.keyword == ".param" else [re.sub(r"\.\d+$", "", key) for key in first]
            for key in {*first, *others}:
                defining[key].append(card)
    waiting: list[Card | Definition] = [file.children[name]]
    waiting += [card for card in file.cards if card.keyword in _BRANCHES or card.keyword[0] == "v"]
    for item in waiting:
        cards = item.all_cards() if isinstance(item, Definition) else [item]
        text = " ".join(card.text for card in cards).lower()
        text_of_values = _ASSIGNED.sub("", text)
        for word in {*_WORD.findall(text_of_values), *_NAME.findall(text_of_values)}:
            waiting += defining.pop(word, [])
    return {item for item in waiting if isinstance(item, Definition) or item.keyword in _DEFINING}


def _check(card: Card) -> None:
    if card.keyword[0] not in ELEMENTS and card.keyword not in (*_DEFINING, *_BRANCHES, ".ic"):
        raise card.error(
            f"{card.keyword[:30]!r} is not supported. A subcircuit may hold {', '.join(ELEMENTS).upper()},"
            " .param, .func, .model, .if and .ic"
        )
    if card.keyword == ".model" and not set(_WORD.findall(card.text[:300].lower())[2:3]) & set(_MODELS.split()):
        raise card.error(f"this type of model is not supported. Use one of {_MODELS}")
    if card.keyword[0] in "vi" and re.search(
        r"(?i)^(\S+ ){3}.*\b(pulse|sine?|pwl|exp|sffm|am|trnoise|trrandom|external|\w*file)\b",
        re.sub(r"\{.*\}|'.*'", "", card.text),
    ):
        raise card.error("only a constant source is supported. Write one that changes as a B source of time")
    if card.keyword[0] in "begfh" and re.search(r"(?i)\b(laplace|freq|chebyshev) ?[={(]", card.text):
        raise card.error("a source in the frequency domain is not supported. Build its poles from R and C")
    if card.keyword == ".ic" and not re.fullmatch(r"(?i)\.ic( ?,? ?v\([^(),]+\) ?=(?:(?!\b[vi] ?\().)*+)+", card.text):
        raise card.error("an .ic takes only V(node)=value. Correct it, or put ic= on the element")
    if re.search(r'["\\`\x00]', card.text):
        raise card.error('a card may hold no ", ` or backslash. Remove it, and continue a card with +')


def _check_branches(definition: Definition) -> None:
    opened: list[Card] = []
    for card in definition.cards:
        if card.keyword == ".if":
            opened.append(card)
        elif card.keyword in _BRANCHES and not opened:
            raise card.error(f"this {card.keyword} has no .if. Remove it")
        elif card.keyword == ".endif":
            opened.pop()
        elif opened and card.keyword in (".param", ".func", ".nested", *_SETTINGS):
            raise card.error("ngspice would apply this whether the .if holds or not. Move it out, and use ? :")
    if opened:
        raise opened[-1].error("this .if is never closed. Add .endif")


def _count(definition: Definition, outer: Scope, counts: dict[Definition, int], depth: int) -> int:
    """Its elements, worked out without expanding it."""
    if definition in counts:
        return counts[definition]
    if len(set(definition.pins)) < len(definition.pins) or "0" in definition.pins:
        raise definition.header.error("a pin is listed twice, or is named 0. Rename it")
    scope, total = outer.new_child(definition.children), 0
    for card in definition.cards:
        total += card.keyword[0] != "."
        if card.keyword[0] == "x":
            if depth == MAX_NESTING:
                raise card.error(f"a subcircuit contains itself, or is nested over {MAX_NESTING} deep. Break the loop")
            total += _count(_called(card, scope), scope, counts, depth + 1)
        if total > MAX_ELEMENTS:
            raise card.error(f"the subcircuit expands past {MAX_ELEMENTS:,} elements. Use a simpler model")
    counts[definition] = total
    return total


def _called(instance: Card, scope: Scope) -> Definition:
    *nodes, name = names(instance)[1:] or [""]
    if not (called := scope.get(name)):
        raise instance.error(f"there is no .subckt {name}. Add it, or .include its file")
    if len(nodes) != len(called.pins):
        raise instance.error(f"{name} has {len(called.pins)} pins, not {len(nodes)}. They are {' '.join(called.pins)}")
    if complaint := unknown_parameter(set(assigned(instance)) - {"m"}, called.parameters):
        raise instance.error(f"{name} {complaint}")
    return called
