"""Numbers, operators and functions that ngspice reads otherwise than the dialect does, or not at all."""

import re
from decimal import Decimal
from itertools import pairwise

from spicesn.base.units import EXPONENTS

NUMBER = re.compile(
    r"(?i)(?<![\w.])((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)(meg|mil|[tgkrmunpfa]?)(\d*)([a-z]*)(?![\w.])"
)
MAX_TEXT = 1_000_000  # of one card, once it is rewritten
_GROUP = re.compile(r"(?:(?<![\w.])([a-z_]\w*)( ?))?\(([^(){}]*)\)|\{([^(){}]*)\}")
_ATOM = r"(?:§\d+§|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?[a-z]*|[a-z_]\w*)"  # §7§ stands for a group in brackets
_POWER = re.compile(rf"(?<![\w.])({_ATOM}) ?(\*\*|\^) ?([-+]? ?{_ATOM})( ?(?:\*\*|\^))?")
_RANDOM = {"agauss": 3, "gauss": 3, "aunif": 2, "unif": 2, "limit": 2}  # with the number of their arguments
_FUNCTIONS = {
    "if": "(x,a,b) {ternary_fcn(x,a,b)}",
    "u": "(x) {ternary_fcn(x>0,1,0)}",
    "stp": "(x) {u(x)}",
    "uramp": "(x) {max(x,0)}",
    "limit": "(x,a,b) {min(max(x,min(a,b)),max(a,b))}",
    "sign": "(x) {sgn(x)}",
    "int": "(x) {sgn(x)*floor(abs(x))}",
    "sqr": "(x) {x*x}",
    "fabs": "(x) {abs(x)}",
    "arctan": "(x) {atan(x)}",
    "hypot": "(x,y) {sqrt(x*x+y*y)}",
    "buf": "(x) {if(x,1,0)}",
    "inv": "(x) {if(x,0,1)}",
    # Without 1e-300 the slope of a root is infinite at 0, and only ngspice's PSpice mode goes on from there.
    "pwrs": "(x,y) {sgn(x)*(abs(x)+1e-300)**y}",
    "pwr": "(x,y) {ternary_fcn(y,abs(sgn(x)),1)*(abs(x)+1e-300)**y}",
    "spicesn_sign": "(x,y) {ternary_fcn(y/2>floor(y/2),ternary_fcn(y>floor(y),abs(sgn(x)),sgn(x)),1)}",
}
_OWN_FUNCTIONS = {
    "ngspice": {"u": "(x) {(sgn(x)+1)/2}", "pwr": ""},
    "pspice": {},
    "ltspice": {
        "if": "(x,a,b) {ternary_fcn(x>0.5,a,b)}",
        "spicesn_sign": "(x,y) {ternary_fcn(y/2>floor(y/2),ternary_fcn(y>floor(y),max(sgn(x),0),sgn(x)),1)}",
    },
}
_LTSPICE_CONSTANTS = ".param boltz=1.38062e-23 echarge=1.602190e-19 planck=6.62620e-34 kelvin=-273.15"


def prelude(mode: str) -> list[str]:
    """Cards to put before the file's own, which may then define the same names anew."""
    functions = [f".func {name}{body}" for name, body in (_FUNCTIONS | _OWN_FUNCTIONS[mode]).items() if body]
    return [".param pi=3.141592653589793", *([_LTSPICE_CONSTANTS] if mode == "ltspice" else []), *functions]


def plain_number(match: re.Match[str], atto: bool, notes: set[str]) -> str:
    """ngspice 39 reads 4k7 as 4k and 500a as 500. Later ones read the A of amperes as atto."""
    digits, prefix, decimals, unit = (part.lower() for part in match.groups())
    if decimals and not (digits.isdigit() and prefix in EXPONENTS):
        return match[0]
    if prefix == "mil":
        return repr(float(digits) * 25.4e-6)
    is_atto = prefix == "a" and (atto or unit == "f")
    exponent = -18 if is_atto else 0 if prefix == "a" else EXPONENTS[prefix]
    value = float(Decimal(f"{digits}.{decimals}" if decimals else digits).scaleb(exponent))
    if decimals or is_atto:
        notes.add(f"{match[0]} was read as {value:g}.")
    return repr(value).removesuffix(".0")


class Formula:
    """Corrects the expressions in one card, from the innermost brackets outwards. Refuses with a ValueError."""

    def __init__(self, mode: str, defined: set[str], notes: set[str]) -> None:
        self._mode, self._defined, self._notes = mode, defined, notes
        self._groups: list[str] = []

    def corrected(self, text: str) -> str:
        while (shallower := _GROUP.sub(self._set_aside, text)) != text:
            text = shallower
        if re.search(r"[(){}]", text):
            raise ValueError("its brackets do not pair. Correct them")
        return self._restored(self._powers(text))

    def _set_aside(self, group: re.Match[str]) -> str:
        name, space, inside, braced = group.groups("")
        if group[4] is not None:
            text = f"{{{self._operators(braced)}}}"
        elif name in ("v", "i"):
            text = f"{name}({inside.replace(' ', '')})"
        else:
            arguments = [self._operators(argument) for argument in inside.split(",")]
            text = self._call(name, arguments) or f"{name}{space}({','.join(arguments)})"
        self._groups.append(self._restored(text))
        return f"§{len(self._groups) - 1}§"

    def _restored(self, text: str) -> str:
        if sum(len(self._groups[int(index)]) for index in re.findall(r"§(\d+)§", text)) > MAX_TEXT:
            raise ValueError(f"this expression expands past {MAX_TEXT:,} characters. Put a part on a node of its own")
        return re.sub(r"§(\d+)§", lambda mark: self._groups[int(mark[1])], text)

    def _call(self, name: str, arguments: list[str]) -> str:
        if name in self._defined:
            return ""
        if _RANDOM.get(name) == len(arguments):
            self._notes.add("Random functions, such as agauss, took their nominal values.")
            return f"({arguments[0]})"
        if name == "pow" and len(arguments) == 2:
            return f"({self._power(f'({arguments[0]})', f'({arguments[1].strip()})')})"
        if name == "table" and len(arguments) % 2 and arguments[1:]:  # ngspice would not be level beyond its ends
            self._notes.add("A table is straight between its points, and level beyond them.")
            at, *points = (f"({argument})" for argument in arguments)
            pieces = pairwise(zip(points[::2], points[1::2], strict=True))
            ramps = [f"({y1}-{y0})/({x1}-{x0})*(limit({at},{x0},{x1})-{x0})" for (x0, y0), (x1, y1) in pieces]
            return f"({'+'.join([points[1], *ramps])})"
        return ""

    def _operators(self, text: str) -> str:
        text = self._powers(text)
        if "?" in text:  # ngspice 39 overlooks a function that follows ? or :
            return re.sub(r"[^?:]+", lambda part: f"({self._logic(part[0])})", text)
        return self._logic(text)

    def _logic(self, text: str) -> str:
        """In LTspice, true is above 0.5."""
        if self._mode == "ltspice" and re.search(r"[&|]", text):
            return re.sub(r"[^&|]+", r"((\g<0>)>0.5)", text)
        return text

    def _powers(self, text: str) -> str:
        def corrected(power: re.Match[str]) -> str:
            base, operator, exponent, further = power.groups()
            if operator == "^" and self._mode == "ltspice":
                raise ValueError('in LTspice ^ is an exclusive or. Write ** for a power, or set mode = "pspice"')
            if further:
                raise ValueError("simulators differ on a power of a power. Add parentheses")
            return self._power(base, exponent)

        return _POWER.sub(corrected, text)

    def _power(self, base: str, exponent: str) -> str:
        """What ngspice makes of a negative base depends on its version and mode, so it never gets one.

        The sign follows as a factor of 1 or -1, which needs no brackets even in a divisor.
        """
        if base[0] in ".0123456789":
            return f"{base}**({exponent})"
        if re.fullmatch(r"\(?\d*[02468]\)?", exponent):
            return f"abs({base})**{exponent}"
        self._notes.add("An odd power of a negative number keeps its sign.")
        return f"(abs({base})+1e-300)**({exponent})*spicesn_sign({base},{exponent})"
