"""Having ngspice expand a subcircuit, once for each of many values of its parameters."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import Chebyshev

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.spice.listing import FIRST_LINE, load
from spicesn.spice.subcircuits.cards import Card
from spicesn.spice.subcircuits.definitions import assigned

INSTANCE = "xspicesn"  # begins the name of all that lies in the subcircuit
MOST_AT_ONCE = 400  # instances
DEGREE = 24
ROUNDING = 1e-13
_NUMBERED = re.compile(rf"{INSTANCE}(\d+)")
_VALUE = re.compile(r"(-?\b\d\.\d{15}e[-+]\d+|-?\b(?:nan|inf)\b)")  # as ngspice writes what it has worked out
_COMPLAINT = re.compile(
    r"(?im)^.*(error\b|undefined|mismatch|cannot|can't|expected|unable|unknown|could not|too (few|many)).*$"
)


@dataclass(frozen=True)
class Netlist:
    """All that ngspice is given, but for the instances."""

    cards: tuple[Card, ...]
    behaviour: str
    header: Card  # of the subcircuit
    call: str  # an instance, with # for its name


@dataclass(frozen=True)
class Expansion:
    """Flat cards with `{start0}` and so on for the values that vary."""

    cards: list[Card]
    values: dict[str, Floats]


def expand(netlist: Netlist, varying: dict[str, Floats], survey: dict[str, Floats]) -> Expansion:
    """`survey` spans the whole range. It alone decides what varies, so the cards never depend on `varying`."""
    names = tuple(varying)
    cards, surveyed = _instances(netlist, names, _rows(np.column_stack([*survey.values()])) if names else ((),))
    varies = (surveyed != surveyed[0]).any(axis=0)
    table: Floats = np.empty((0, len(varies)))
    if varies.any():
        distinct, places = np.unique(np.column_stack([*varying.values()]), axis=0, return_inverse=True)
        table = _table(netlist, names, distinct, cards)[places]
    if not (np.isfinite(table).all() and np.isfinite(surveyed[0, ~varies]).all()):
        worst = np.isfinite(np.vstack([table, np.where(varies, 0, surveyed[0])])).all(axis=0).argmin()
        owners = [card for card in cards for _ in range(card.text.count("§"))]
        raise owners[worst].error("a value here is infinite or undefined. Check the parameters and their range")
    if not np.allclose(table[:, ~varies], surveyed[0, ~varies], rtol=1e-9, atol=0):
        raise netlist.header.error(f"a value jumps within a narrow range of {', '.join(names)}. Make it smooth")
    # Values that are equal throughout share a parameter.
    columns = [column.tobytes() for column in surveyed.T]
    labels = {column: f"start{k}" for k, column in enumerate(dict.fromkeys(np.array(columns, object)[varies]))}
    texts = iter(
        f"{{{labels[column]}}}" if column in labels else f"{value:.15g}"
        for column, value in zip(columns, surveyed[0], strict=True)
    )
    filled = [card.saying(re.sub("§", lambda _: next(texts), card.text)) for card in cards]
    return Expansion(filled, {label: table[:, columns.index(column)] for column, label in labels.items()})


def _rows(values: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, values.tolist()))


def _table(netlist: Netlist, names: tuple[str, ...], rows: Floats, like: list[Card]) -> Floats:
    """(row, value), for rising rows. Many are interpolated where that is exact to rounding, and else halved."""

    def expanded(rows: Floats) -> Floats:
        cards, table = _instances(netlist, names, _rows(rows))
        if cards != like:
            raise _changes_shape(netlist, names)
        return table

    if len(rows) <= 4 * DEGREE:
        return expanded(rows)
    if len(names) == 1:
        points = rows[:, 0]
        nodes = np.interp(np.cos(np.linspace(0, np.pi, 2 * DEGREE)), [-1, 1], points[[0, -1]])
        checks = np.linspace(0, len(points) - 1, 2 * DEGREE).astype(int)
        at_nodes, at_checks = np.split(expanded(np.append(nodes, points[checks])[:, None]), 2)
        if np.isfinite(at_nodes).all():
            table = np.column_stack([_interpolated(nodes, column, points) for column in at_nodes.T])
            allowed = ROUNDING * (abs(at_checks) + 0.1 * abs(at_checks).max(axis=0))
            if (abs(table[checks] - at_checks) <= allowed).all():
                table[checks] = at_checks  # so the ends are exact, and a state of 0 is not -1e-17
                return table
    if len(rows) <= MOST_AT_ONCE:
        return expanded(rows)
    return np.vstack([_table(netlist, names, half, like) for half in np.array_split(rows, 2)])


def _interpolated(nodes: Floats, values: Floats, points: Floats) -> Floats:
    return Chebyshev.fit(nodes, values, DEGREE)(points) if np.ptp(values) else np.full(len(points), values[0])


@lru_cache(maxsize=128)
def _instances(
    netlist: Netlist, names: tuple[str, ...], rows: tuple[tuple[float, ...], ...]
) -> tuple[list[Card], Floats]:
    """The cards of one instance, with § for each value that ngspice worked out; and those values, (row, value)."""
    calls = [
        " ".join([netlist.call.replace("#", f"{INSTANCE}{k}"), *map("{}={!r}".format, names, row)])
        for k, row in enumerate(rows)
    ]
    given = [*netlist.cards, *map(netlist.header.saying, calls)]
    listing = load([card.text for card in given], netlist.behaviour)
    if not listing.cards:
        raise refusal(given, listing.log) or netlist.header.error("ngspice crashed on this subcircuit. Simplify it")
    unknown = Card(netlist.header.path, 0, "")
    counts = Counter(card.keyword for card in given)
    by_name = {card.keyword: card for card in given if counts[card.keyword] == 1}
    shared: list[Card] = []
    own: list[list[Card]] = [[] for _ in rows]
    for line, text in listing.cards:
        source = given[line] if 0 <= line < len(given) else _namesake(text, by_name) or unknown
        number = _NUMBERED.search(text)
        (own[int(number[1])] if number else shared).append(
            source.saying(" ".join(_NUMBERED.sub(INSTANCE, text).split()))
        )
    shapes = [[_VALUE.sub("§", card.text) for card in cards] for cards in own]
    if any(shape != shapes[0] for shape in shapes):
        raise _changes_shape(netlist, names)
    table = [[float(value) for card in cards for value in _VALUE.findall(card.text)] for cards in own]
    return [*shared, *map(Card.saying, own[0], shapes[0])], np.array(table)


def _namesake(text: str, by_name: dict[str, Card]) -> Card | None:
    """ngspice forgets the line of a B source. One that it made from another element has a B before that one's name."""
    name = text.split()[0].rpartition(".")[2]
    return by_name.get(name) or by_name.get(name[1:])


def _changes_shape(netlist: Netlist, names: Sequence[str]) -> InputError:
    return netlist.header.error(f"its elements change with {', '.join(names)}, and only values may. Use ? : for .if")


def refusal(cards: Sequence[Card], log: str) -> InputError | None:
    """ngspice's first complaint about these cards, laid to the card that it is about if that can be known."""
    log = log.partition("Copies=")[0]  # a summary follows
    if not (complaint := _COMPLAINT.search(log)):
        return None
    if undefined := re.search(r"Undefined (?:parameter|number) \[(\w+)\]", log):
        name = undefined[1].lower()
        card = next((card for card in cards if re.search(rf"\W{name}\b", card.text) and card.line), cards[-1])
        if name == "temper":
            return card.error("ngspice cannot make this value follow the temperature. Use a B source")
        return card.error(f"{name} is not defined, or refers to itself. Give it a value with .param")
    said = " ".join(" ".join(log[complaint.start() :].split("\n")[:4]).split()).partition("Error: ngspice.dll")[0]
    numbered = [int(line) - FIRST_LINE for line in re.findall(r"(?:on line|(?<!internal )line no\.) (\d+)", log)]
    suspects = [card for card in cards if " " in card.text and card.text in said]
    suspects += [cards[index] for index in numbered if 0 <= index < len(cards)]
    if quoted := re.search(r"\.param (\w+)=", said):
        suspects += [card for card in cards if quoted[1] in assigned(card)]
    if function := re.search(r"no such function '(\w+)'", said):  # ngspice 44 gives a wrong line for it
        suspects += [card for card in cards if re.search(rf"\b{function[1]}\s*\(", card.text)]
    card = suspects[0] if suspects else Card(cards[-1].path, 0, "")
    said = re.sub(r"Error on line \d+ (or its substitute)?:|Netlist line no.*?:", "", said).strip()
    return card.error(
        f"ngspice says \"{said[:300]}\". Correct the card, or set the section's mode to the file's dialect"
    )
