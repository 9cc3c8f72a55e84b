"""Flat elements and models that plain ngspice, beside other files' lines, would simulate otherwise than meant."""

import re
from collections.abc import Iterator

from spicesn.spice.subcircuits.cards import Card
from spicesn.spice.subcircuits.formulas import NUMBER, plain_number

LEAST_OHMS = 1e-3  # ngspice rounds a smaller resistor up to this
BIN_SLACK = 1e-9  # metres, as ngspice allows
_SCALED = {"l": 1, "w": 1, "pd": 1, "ps": 1, "ad": 2, "as": 2}  # the power of `.option scale` in each size
_SCALED_IN_DIODE = {"l": 1, "w": 1, "pj": 1, "area": 2, "lm": 1, "lp": 1, "wm": 1, "wp": 1}  # at level 3 only


def value_of(text: str, key: str) -> str:
    return found[1] if (found := re.search(rf" {key}=(\S+)", text)) else ""


def _without(text: str, key: str) -> str:
    return re.sub(rf" {key}=\S+", "", text)


def _times(value: str, factor: float) -> str:
    return f"{{{value.strip('{}')}*{factor:.15g}}}" if "{" in value else f"{float(value) * factor:.15g}"


def read_options(settings: list[Card], notes: set[str]) -> dict[str, float]:
    """`scale` and `tnom`. They hold for a whole deck, so here they go into the elements and models."""
    options = {}
    for card in settings:
        text = re.sub(r" ?= ?", "=", card.text.lower().replace(".temp ", ".temp temp=").replace("==", "="))
        for key, value in re.findall(r" (scale|scalm|tnom|temp|def[a-z]+)=(\S+)", text):
            if not (number := NUMBER.fullmatch(value.lstrip("+-"))):
                raise card.error(f"{key} must be a plain number. Write one")
            options[key] = float(plain_number(number, False, notes)) * (-1 if value[0] == "-" else 1)
            if key == "temp" and not 25 <= options[key] <= 27:
                raise card.error(".temp belongs in the design, for all parts. Remove it, and set variation.temperature")
            if key.startswith("def") or (key == "scalm" and options[key] != 1):
                raise card.error(f"the option {key} is not supported. Write its effect into the values")
        if card.keyword != ".global":
            notes.add("Of the file's options, only scale and tnom apply. The temperature is the design's.")
    return options


def corrected_model(card: Card, options: dict[str, float], mode: str, notes: set[str]) -> Card:
    text, kind = card.text, card.text.split()[2]
    if kind == "d" and value_of(text, "isr") and not value_of(text, "nr"):
        notes.add("A diode with ISR has NR = 2 unless it says otherwise.")
        text += " nr=2"
    if kind == "sidiode" and not value_of(text, "roff"):  # LTspice's ideal diode; ngspice's default would conduct
        text += " roff=1e12"
    if kind == "pwl":
        notes.add("A TABLE is straight between its points.")
        text = re.sub(r"input_domain=\S+", "input_domain=1e-9", text)
    if kind == "sw" and mode == "ltspice" and value_of(text, "vh").startswith("-"):
        raise card.error("ngspice has no smooth switch with a negative Vh. Use a VSWITCH model, or a B source")
    if kind in ("res", "r", "c", "l") and mode != "ngspice":
        text = _without(text, kind[0])
    if "tnom" in options and not value_of(text, "tnom") and re.fullmatch(r"res|[rcld]|[np](pn|np|mos|jf)|vdmos", kind):
        text += f" tnom={options['tnom']}"
    return card.saying(_without(_without(text, "temp"), "dtemp"))


def with_model(card: Card, model: Card | None, scale: float, mode: str) -> Card:
    """The element, with what ngspice would ignore in its model or options."""
    text, letter, settings = card.text, card.text[0], model.text if model else ""
    for key in ("temp", "dtemp"):  # PSpice's T_ABS and T_REL_GLOBAL
        if value_of(settings, key):
            text += f" {key}={value_of(settings, key)}"
    if letter in "rcl" and mode != "ngspice" and value_of(settings, letter):  # a factor there, a default in ngspice
        text += f" scale={value_of(settings, letter)}"
    if letter == "d" and value_of(settings, "level") == "3":
        text += "" if re.search(r" (area|w)=", text) else " area=1"
        sizes = _SCALED_IN_DIODE
    else:
        sizes = _SCALED if letter in "mrc" else {}
    for key, power in sizes.items():
        if value_of(text, key):
            text = f"{_without(text, key)} {key}={_times(value_of(text, key), scale**power)}"
    return card.saying(text)


def choose_bin(card: Card, bins: dict[str, Card], scale: float) -> str:
    """The one model of a binned family for this transistor, by its length and the width of one finger."""
    try:
        length = float(value_of(card.text, "l")) * scale
        width = float(value_of(card.text, "w")) * scale / float(value_of(card.text, "nf") or 1)
        edges = {
            name: [float(value_of(model.text, key)) for key in ("lmin", "wmin", "lmax", "wmax")]
            for name, model in bins.items()
        }
    except (ValueError, ZeroDivisionError):
        raise card.error("a binned model needs fixed W and L, and its limits in each bin. Add them") from None
    fitting = [
        name
        for name, (shortest, narrowest, longest, widest) in edges.items()
        if shortest - BIN_SLACK < length < longest + BIN_SLACK and narrowest - BIN_SLACK < width < widest + BIN_SLACK
    ]
    if not fitting:
        raise card.error(f"its model has no bin for W = {width:g} m and L = {length:g} m. Check them and .option scale")
    return max(fitting, key=edges.__getitem__)  # on an edge, the bin that begins there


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
    for card, following in zip(cards, [*cards[1:], cards[-1]], strict=True):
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
            added += [f"b{node} {node} 0 v={argument}", f"c{node} {node} 0 1e-12"]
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
