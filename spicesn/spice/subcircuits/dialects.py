"""Which dialect a file is in, and the cards that ngspice would misread even in its mode for that dialect."""

import re
from collections import ChainMap

from spicesn.spice.subcircuits.cards import Card
from spicesn.spice.subcircuits.definitions import Definition, Scope, names
from spicesn.spice.subcircuits.formulas import NUMBER, Formula, plain_number, prelude

BEHAVIOURS = {"ngspice": "", "pspice": "psa", "ltspice": "ltpsa"}  # LTspice reads all that PSpice does
_SIGNS = {  # of each dialect, the surest first
    "ltspice": r"^[bclv].* (rser|rpar) ?=|\bidt ?\(|^\.backanno|^b.*\bif ?\(|\b(boltz|echarge)\b(?! ?=)|\bvfwd ?=",
    "pspice": r"\bparams:|\bvalue ?=? ?\{|(?<!\.)\b(stp|sdt|if) ?\(|\b([vi]switch|t_abs|t_measured|lpnp)\b|\bako:",
}
_RESERVED = {"vt", "temp", "gmin", "e", "pi", "hertz"}  # ngspice would put its own value for the file's parameter
_RATINGS = r" (mfg|type|vceo|icrating|iave|vpk|ipk|irms) ?= ?[^\s)]+| noiseless\b"
_SPELLINGS = {  # how ngspice wants what other simulators also take
    r"^(\.model \S+) cap\b": r"\1 c",
    r"^(\.model \S+) ind\b": r"\1 l",
    r"^(\.func \w+ ?\([^)]*\)) ?=? ?(.*)": r"\1 {\2}",
    r"^\.param (\w+ ?\([^)]*\)) ?= ?(.*)": r".func \1 {\2}",
    r"^([rcl]\S* \S+ \S+) (?:[rcl] ?= ?)(.*?)(?=( \w+ ?=(?!=).*)?$)": r"\1 {\2}",
    r"^(c\S* \S+ \S+) \{": r"\1 c={",  # or ngspice 39 takes a formula for the charge
    r"^([eg]\S* \S+ \S+) value ?=? ?\{": r"\1 value={",
    r"(?<![\w.])([a-z_]\w*) ?==": r"(\1)==",  # or 39 takes the end of gam==0 for a multiplier
    r"^(d\S*(?: \S+){3}) (\{|[\d.]+(e[-+]?\d+)?[a-z]*(?!\S))": r"\1 area=\2",  # or it takes the model for a node
    r"^(\.model \S+ iswitch\b(?!.*\bioff\b).*?) ion\b": r"\1 ioff=0 ion",  # or 39 crashes
    r"^f(\S* \S+ \S+) ([^v\s]\S*) (\{.*\}|\S+)$": r"bf\1 i=\3*i(\2)",
    r"^h(\S* \S+ \S+) ([^v\s]\S*) (\{.*\}|\S+)$": r"bh\1 v=\3*i(\2)",
}
_ASSIGNED_VALUE = re.compile(r"(?<![=<>!])=(?!=) ?(.*?)(?=[ ,]+(\w+|v\([^()]*\)) ?=(?!=)|,?$)")
_SYMBOLS = str.maketrans({"−": "-", "\u00b5": "u", "\u03bc": "u", "\u03a9": "ohm", "\u2126": "ohm"})
_OPTION = r" {} ?= ?(\{{[^}}]*\}}|[^\s,]+)"


def dialect(file: Definition) -> str:
    text = "\n".join(card.text for card in file.all_cards()).lower()
    return next((mode for mode, signs in _SIGNS.items() if re.search(signs, text, re.MULTILINE)), "ngspice")


class Correction:
    """Of one file."""

    def __init__(self, file: Definition, mode: str, celsius: float | None, notes: set[str]) -> None:
        self._file, self._mode, self._celsius, self._notes = file, mode, celsius, notes
        text = "\n".join(card.text for card in file.all_cards()).lower()
        self._functions = set(re.findall(r"^\.(?:func|param) (\w+) ?\(", text, re.MULTILINE))
        self._renamed = _RESERVED & {name for definition in file.family() for name in definition.parameters}
        notes.update(f"{name} is the file's own parameter, and not ngspice's." for name in self._renamed)

    def cards(self) -> list[Card]:
        first = [self._file.header.saying(text) for text in prelude(self._mode)]
        return first + self._body(self._file, ChainMap())

    def parameter(self, name: str) -> str:
        """The name under which ngspice knows it."""
        return f"own_{name}" if name in self._renamed else name

    def _body(self, definition: Definition, outer: Scope) -> list[Card]:
        scope, cards = outer.new_child(definition.children), []
        for card in definition.cards:
            cards += [card.saying(text) for text in self._elements(self._text(card, definition), scope)]
        for child in definition.children.values():
            header = child.header.saying(self._text(child.header, child))
            cards += [header, *self._body(child, scope), header.saying(".ends")]
        return cards

    def _text(self, card: Card, owner: Definition) -> str:
        try:
            text = self._numbers(_in_ascii(card.text), card.keyword[0]).lower()
            text = self._respelled(self._names(text, owner))
            return _outer_braces_only(Formula(self._mode, self._functions, self._notes).corrected(text))
        except ValueError as error:
            raise card.error(str(error)) from None

    def _respelled(self, text: str) -> str:
        if text.startswith((".model", "r", "c", "l")):
            text = re.sub(_RATINGS, "", text.replace("(", "( ", 1))
        if text.startswith(".func") and self._mode == "ltspice" and text.count("(") > text.count(")"):
            self._notes.add("Brackets that a .func left open were closed at its end.")
            text += ")" * (text.count("(") - text.count(")"))
        for pattern, spelling in _SPELLINGS.items():
            text = re.sub(pattern, spelling, text)
        if table := re.fullmatch(r"([eg]\S* \S+ \S+) table ?=? ?(\{.*?\}) ?=?(.*)", text):
            points = ",".join(re.findall(r"\{.*?\}|[^\s,()]+", table[3]))
            text = f"{table[1]} value={{table({table[2]},{points})}}"
        if text.startswith((".ic ", ".param ")):
            text = _ASSIGNED_VALUE.sub(r"={\1}", text)
        if re.match(r"[cl]\S* \S+ \S+ (c=)?\{[^}]*\b([vi] ?\(|time\b|temper\b).* ic ?=", text):
            raise ValueError("ngspice would drop the initial condition of a value that changes. Use .ic")
        return text

    def _numbers(self, text: str, letter: str) -> str:
        """Those in formulas and assignments. Until the circuit is flat, any other word may be a name like 1N4148."""
        if letter == "r" and re.search(r" [\d.]+M(?i:ohms?)?\b", text):
            self._notes.add("The M of a resistor's value is milli, as in every SPICE. Mega is Meg.")

        def plain(word: re.Match[str]) -> str:
            if not (number := NUMBER.fullmatch(word[0])) or not (number[2] or number[4]):
                return word[0]
            atto = letter == "c" or (self._mode == "ngspice" and number[2] == "a" and letter != "i")
            return plain_number(number, atto, self._notes)

        start = found.start() if (found := re.search(r"[={]|(?i:^\.func)", text)) else len(text)
        return text[:start] + re.sub(rf"(?i)\b[vi] ?\([^()]*\)|{NUMBER.pattern[4:]}", plain, text[start:])

    def _names(self, text: str, owner: Definition) -> str:
        text = re.sub(r"\$g_(\w+)", r"\1!", text).replace("$", "_")
        for ground in ("gnd", "gnd!"):
            node = "own_" + ground.replace("!", "_") if ground in owner.pins else "0"
            text, count = re.subn(rf"(?<=[ ,(]){ground}(?=[ ,)]|$)", node, text)
            if count and node != "0":
                self._notes.add(f"A pin named {ground} is that pin, and not ground.")
        own_key = "" if re.match(r"\.param|\.subckt|x", text) else r"(?! ?=[^=])"  # as in a switch's vt=1
        for name in self._renamed:
            text = re.sub(rf"(?<=[^\w.]){name}\b(?!\(){own_key}", f"own_{name}", text)
        temperature = "temper" if self._celsius is None else f"({self._celsius})"
        start = found.start() if (found := re.search(r"[={]|^\.(else)?if", text)) else len(text)
        named = r"\b[vi] ?\([^()]*\)|\b(temp|temper)\b(?! ?=[^=])"
        return text[:start] + re.sub(named, lambda word: temperature if word[1] else word[0], text[start:])

    def _elements(self, text: str, scope: Scope) -> list[str]:
        if text[0] in "bclv":
            return _with_parasitics(text)
        return self._in_parallel(text, scope) if text[0] == "x" else [text]

    def _in_parallel(self, instance: str, scope: Scope) -> list[str]:
        """ngspice's own multiplier skips B sources, and replaces an inner m."""
        name, *nodes, called = names(self._file.header.saying(instance))
        multiplier = re.search(_OPTION.format("m"), instance)
        if not multiplier or "m" in scope[called].parameters:
            return [instance]
        single, copies = instance.replace(multiplier[0], "").removesuffix(" params:"), multiplier[1].strip("{}")
        if copies == "1":
            return [single]
        self._notes.add("The m of a subcircuit's instance multiplies the current of each of its pins.")
        inner = [f"{name}_pin{k}" for k in range(len(nodes))]
        parameters = found[0] if (found := re.search(r"\b(params ?:|\w+ ?=).*", single)) else ""
        cards = [f"{name} {' '.join(inner)} {called} {parameters}"]
        for node, pin in zip(nodes, inner, strict=True):
            cards += [f"v{pin} {node} {pin} 0", f"f{pin} {node} 0 v{pin} {{({copies})-1}}"]
        return cards


def _in_ascii(text: str) -> str:
    """And with braces for the quotes round a formula."""
    text = text.translate(_SYMBOLS)
    if unclear := re.search(r"(?<![\w.])[\d.]+[^ -~]", text):
        raise ValueError(f"{unclear[0]!r} is not a number. Write it like 4.7k or 1e-9")
    text = re.sub(r"[^ -~]", lambda letter: f"_{ord(letter[0])}", text)
    return re.sub(r"'([^']*)'", r"{\1}", text)


def _with_parasitics(text: str) -> list[str]:
    """LTspice's Rser, Rpar and Cpar."""
    pattern = _OPTION.format("(rser|rpar|cpar)")
    if not (parasitics := re.findall(pattern, text)):
        return [text]
    name, first, second, rest = re.sub(pattern, "", text).split(maxsplit=3)
    inner = f"{name}_rser" if "rser" in dict(parasitics) else second
    added = [
        f"{kind[0]}{name}_{kind} {inner if kind == 'rser' else first} {second} {{{size.strip('{}')}}}"
        for kind, size in parasitics
        if size != "0" or kind == "rser"
    ]
    return [f"{name} {first} {inner} {rest}", *added]


def _outer_braces_only(text: str) -> str:
    depth, pieces = 0, []
    for piece in re.split(r"([{}])", text):
        depth += (piece == "{") - (piece == "}")
        pieces.append("(" if piece == "{" and depth > 1 else ")" if piece == "}" and depth else piece)
    return "".join(pieces)
