"""The HP linear ion drift memristor (Strukov et al., 2008)."""

from typing import Literal, Self

import sympy
from pydantic import model_validator

from spicesn.base.keys import key
from spicesn.devices import windows
from spicesn.devices.model import Ranges, Resistive, Scales, i, parameters, v, x

r_on, r_off, mobility, thickness, j = parameters("r_on r_off mobility thickness j")


class Hp(Resistive):
    """R = r_off - (r_off - r_on) x and dx/dt = mobility r_on / thickness^2 i f(x)."""

    model: Literal["hp"] = key("hp", "Memristor model")
    window: Literal["biolek", "joglekar", "prodromakis", "none"] = key("biolek", "Window function f(x)")
    p: float = key(1, "Exponent of the window; higher is flatter", ge=0.5, le=100)
    j: float | None = key(None, "prodromakis: height of the window; unset, 1", gt=0, le=1e3)
    r_on: float = key(100, "Lowest resistance, at x = 1", "ohm", ge=1, le=1e12)
    r_off: float = key(16e3, "Highest resistance, at x = 0", "ohm", ge=1, le=1e12)
    mobility: float = key(1e-14, "Dopant mobility; 0 freezes the state", "m^2/Vs", ge=0, le=1)
    thickness: float = key(10e-9, "Film thickness", "m", ge=1e-10, le=1e-3)

    @model_validator(mode="after")
    def _j_has_its_window(self) -> Self:
        if self.j is not None and self.window != "prodromakis":
            raise ValueError('device.j belongs to device.window = "prodromakis": choose that window, or remove j')
        return self

    def current(self) -> sympy.Expr:
        return v / (r_off - (r_off - r_on) * x)

    def rate(self) -> sympy.Expr:
        p = sympy.Rational(str(self.p))  # not a symbol: a whole power is several times faster than pow()
        window = {
            "biolek": windows.biolek(p, i > 0),
            "joglekar": windows.joglekar(p),
            "prodromakis": windows.prodromakis(p, 1 if self.j is None else j),
            "none": 1,
        }
        return mobility * r_on / thickness**2 * i * window[self.window]

    def fit_ranges(self, seen: Scales) -> Ranges:
        crossing = self.thickness**2 * seen.highest_ohms / (seen.lowest_ohms * seen.volts * seen.seconds)
        return {
            "r_on": (seen.lowest_ohms / 30, seen.lowest_ohms),
            "r_off": (seen.highest_ohms, 3 * seen.highest_ohms),
            "mobility": (0.1 * crossing, 100 * crossing),
        }

    def combinations(self) -> dict[sympy.Expr, str]:
        k = mobility * r_on / thickness**2
        return {mobility / thickness**2: "/Vs", k: "/C", k * (r_off - r_on): "ohm/C"}
