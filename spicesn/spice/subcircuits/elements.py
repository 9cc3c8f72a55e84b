"""Flat elements that ngspice would simulate wrongly or slowly, as their equivalents."""

import math
import re
from collections.abc import Iterator
from itertools import chain, combinations_with_replacement, count

from spicesn.spice.subcircuits.cards import Card
from spicesn.spice.subcircuits.models import value_of

LEAST_OHMS = 1e-3  # ngspice rounds a smaller resistor up to this
CODE_MODELS = ("spice2poly", "pswitch", "aswitch")


def without_code_model(card: Card, model: Card) -> Card:
    """ngspice makes XSPICE devices of POLY and of smooth switches, and then shortens the whole deck's time steps."""
    ports = re.fullmatch(
        r"(\S+) %(\w+) (.*) %(\w+) (\S+) (\S+) \S+", " ".join(re.sub(r"[][()]", " ", card.text).split())
    )
    if not ports:
        raise card.error("its nodes and controls do not pair. Correct them")
    name, sensed, inputs, driven, plus, minus = ports.groups()
    controls = [f"i({source})" for source in inputs.split()]
    if sensed != "vnam":
        controls = [f"v({first},{second})" for first, second in re.findall(r"(\S+) (\S+)", inputs)]
    if "coef=" in model.text:
        formula = _polynomial(controls, model.text.partition("coef=")[2].strip("[ ]").split())
    else:
        formula = f"v({plus},{minus})/{_switch_ohms(controls[0], model)}"
    return card.saying(f"b{name} {plus} {minus} {'v' if driven == 'vd' else 'i'}={formula}")


def _polynomial(controls: list[str], coefficients: list[str]) -> str:
    products = chain.from_iterable(combinations_with_replacement(controls, degree) for degree in count())
    terms = zip(coefficients, products, strict=False)
    return "+".join("*".join([f"({factor})", *product]) for factor, product in terms if factor != "0") or "0"


def _switch_ohms(control: str, model: Card) -> str:
    """Their logarithm is a cubic between off and on."""
    on, off, closed, opened = (f"({value_of(model.text, key)})" for key in ("cntl_on", "cntl_off", "r_on", "r_off"))
    share = f"min(max(({control}-{off})/({on}-{off}),0),1)"
    return f"exp(ln({opened})+ln({closed}/{opened})*{share}*{share}*(3-2*{share}))"


def diode_and_resistor(card: Card, ohms: str) -> list[Card]:
    """Initial conditions cannot reach the node inside RS, so the junction would start with all the volts."""
    name, anode, rest = card.text.split(maxsplit=2)
    copies = [size for key in ("area", "m") if (size := value_of(card.text, key))]
    if "{" in "".join(copies):
        ohms = "{" + "/".join(f"({size.strip('{}')})" for size in (ohms, *copies)) + "}"
    else:
        ohms = f"{float(ohms) / math.prod(map(float, copies)):.15g}"
    inner = f"{name[1:]}_junction"
    return [
        card.saying(f"r{inner} {anode} {inner} {ohms}"),
        card.saying(f"{name} {inner} {rest}"),
    ]


def small_resistor(card: Card, notes: set[str]) -> list[Card]:
    """As a voltage in proportion to its current."""
    plain = re.fullmatch(r"(r\S*) (\S+) (\S+) (?:[a-z]\S* )?(-?[\d.]+(?:e[-+]?\d+)?)((?: \S+)*)", card.text)
    if not plain or abs(float(plain[4])) >= LEAST_OHMS:
        return [card]
    name, first, second, ohms, rest = plain.groups()
    if float(ohms) == 0 and first.startswith("pin_") and second.startswith("pin_"):
        raise card.error("0 ohm joins two pins, as in a placeholder cell. Use the file that has the real model")
    notes.add("A resistor below 1 mohm keeps its value.")
    gain = float(ohms) * float(value_of(rest, "scale") or 1) / float(value_of(rest, "m") or 1)
    texts = [
        f"v{name[1:]}_amps {first} {name[1:]}_amps 0",
        f"h{name[1:]} {name[1:]}_amps {second} v{name[1:]}_amps {gain:.15g}",
    ]
    return [*map(card.saying, texts)]


def direct_sources(cards: list[Card]) -> Iterator[Card]:
    """ngspice makes two sources and a node of each VALUE. One B source is faster, and has a current's tolerance."""
    merged = ""
    for card, following in zip(cards, [*cards[1:], *cards[-1:]], strict=True):
        outer = re.fullmatch(r"([eg])(\S* \S+ \S+) (\S+_int1) 0 1", card.text)
        inner = outer and re.fullmatch(rf"b\S* {re.escape(outer[3])} 0 v=(.*)", following.text)
        is_read = sum(card.keyword in other.text.split() for other in cards if other.text[0] in "fha") if inner else 0
        if outer and inner and not is_read:
            merged = following.text
            yield card.saying(f"b{outer[2]} {'v' if outer[1] == 'e' else 'i'}={inner[1]}")
        elif card.text != merged:
            yield card


def with_capacitors(card: Card, notes: set[str]) -> list[Card]:
    """ngspice has no SDT or IDT, and its DDT lags by a time step. Each becomes a capacitor, which it integrates."""
    text, added = card.text, list[str]()
    while calls := list(re.finditer(r"\b(sdt|idt|ddt) ?\(", text)):
        call, node = calls[-1], f"{card.keyword[1:]}_{calls[-1][1]}{len(calls)}"  # the last holds no other
        (argument, *start), end = _arguments(text, call.end())
        if start[1:] or re.search(r"\b[vi]\(|\btime\b", "".join(start)) or (start and call[1] == "ddt"):
            raise card.error(f"{call[1]}() has too many arguments, or a start that is not constant. Correct it")
        if call[1] == "ddt":
            beside = text.split()[2]  # as the parasitic that it is: a capacitor to ground would pass for a state
            added += [f"b{node} {node} {beside} v={argument}", f"c{node} {node} {beside} 1e-12"]
            result = f"(-1e12*i(b{node}))"
        else:
            initial = "{" + re.sub(r"[{} ]", "", start[0]) + "}" if start else "0"
            added += [f"b{node} 0 {node} i={argument}", f"c{node} {node} 0 1 ic={initial}"]
            result = f"v({node})"
        text = text[: call.start()] + result + text[end:]
        notes.add(f"{call[1].upper()} became a capacitor.")
    return [card.saying(text) for text in (text, *added)]


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    """Those of the call whose bracket opens before `start`, and where it ends."""
    arguments, depth = [""], 0
    for at in range(start, len(text)):
        depth += (text[at] == "(") - (text[at] == ")")
        if depth < 0:
            break
        if text[at] == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += text[at]
    return arguments, at + 1
