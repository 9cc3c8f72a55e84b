"""Models, and the options that would hold for a whole deck, as they must be beside other files' lines."""

import re

from spicesn.spice.subcircuits.cards import Card
from spicesn.spice.subcircuits.formulas import NUMBER, plain_number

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


def series_ohms(model: Card) -> str:
    """A diode's RS, if it is a plain resistor of some size."""
    ohms = value_of(model.text, "rs")
    is_plain = model.text.split()[2] == "d" and not re.search(r" (trs\d?|level|rth0)=", model.text)
    return ohms if is_plain and NUMBER.fullmatch(ohms) and float(ohms) >= 1 else ""


def corrected_model(card: Card, options: dict[str, float], mode: str, notes: set[str]) -> Card:
    text, kind = card.text, card.text.split()[2]
    if kind == "d" and value_of(text, "isr") and not value_of(text, "nr"):
        notes.add("A diode with ISR has NR = 2 unless it says otherwise.")
        text += " nr=2"
    if kind == "sidiode" and not value_of(text, "roff"):  # LTspice's ideal diode; ngspice's default would conduct
        text += " roff=1e12"
    if kind == "sw" and mode == "ltspice" and value_of(text, "vh").startswith("-"):
        raise card.error("ngspice has no smooth switch with a negative Vh. Use a VSWITCH model, or a B source")
    if kind in ("nmos", "pmos") and not re.search(r" (c[jbg]\w*|tox\w*|level=([4-9]|\d\d))\b", text):
        notes.add("A MOSFET without capacitances got 0.1 fF at each junction, so that ngspice can follow a jump.")
        text += " cbs=1e-16 cbd=1e-16"
    if series_ohms(card):
        text = _without(text, "rs")
    if value_of(text, "temp") or value_of(text, "dtemp"):
        notes.add("A model's T_ABS or T_REL_GLOBAL sets the temperature of its elements.")
    if kind in ("res", "r", "c", "l") and mode != "ngspice" and value_of(text, kind[0]):
        notes.add("The R, C or L of a model is a factor on its elements' values.")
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


def choose_bin(card: Card, bins: list[Card], scale: float) -> Card:
    """The one model of a binned family for this transistor, by its length and the width of one finger."""
    try:
        length = float(value_of(card.text, "l")) * scale
        width = float(value_of(card.text, "w")) * scale / float(value_of(card.text, "nf") or 1)
        edges = {
            model: [float(value_of(model.text, key)) for key in ("lmin", "wmin", "lmax", "wmax")] for model in bins
        }
    except (ValueError, ZeroDivisionError):
        raise card.error("a binned model needs fixed W and L, and its limits in each bin. Add them") from None
    fitting = [
        model
        for model, (shortest, narrowest, longest, widest) in edges.items()
        if shortest - BIN_SLACK < length < longest + BIN_SLACK and narrowest - BIN_SLACK < width < widest + BIN_SLACK
    ]
    if not fitting:
        raise card.error(f"its model has no bin for W = {width:g} m and L = {length:g} m. Check them and .option scale")
    return max(fitting, key=edges.__getitem__)  # on an edge, the bin that begins there
