"""The generalised memristor of Yakopcic et al. (2013). The defaults are those of its author's SPICE listing."""

import math
from typing import Literal

import sympy

from spicesn.base.keys import key
from spicesn.devices.model import Device, Ranges, Scales, parameters, v, x

a1, a2, b = parameters("a1 a2 b")
v_p, v_n, a_p, a_n, x_p, x_n, alpha_p, alpha_n = parameters("v_p v_n a_p a_n x_p x_n alpha_p alpha_n")

STALLED = 50  # times slower than at full speed


class Yakopcic(Device):
    """i = a x sinh(b v), and past a threshold dx/dt grows as e^|v| and dies away towards the end of the range."""

    model: Literal["yakopcic"] = key("yakopcic", "Memristor model")
    a1: float = key(0.17, "Scale of the current", "A", ge=1e-15, le=1e3)
    a2: float | None = key(None, "Its scale at negative voltages; unset, a1", "A", ge=1e-15, le=1e3)
    b: float = key(0.05, "Curvature of the current", "/V", ge=1e-4, le=50)
    v_p: float = key(0.16, "Positive threshold", "V", ge=0, le=20)
    v_n: float = key(0.15, "Size of the negative threshold", "V", ge=0, le=20)
    a_p: float = key(4000, "Speed past the positive threshold", "/s", ge=0, le=1e15)
    a_n: float = key(4000, "Speed past the negative threshold", "/s", ge=0, le=1e15)
    x_p: float = key(0.3, "A rising state slows above this", ge=0, le=0.999)
    x_n: float = key(0.5, "A falling state slows below 1 minus this", ge=0, le=0.999)
    alpha_p: float = key(1, "How sharply a rising state slows", ge=0, le=100)
    alpha_n: float = key(5, "How sharply a falling state slows", ge=0, le=100)
    eta: Literal[1, -1] = key(1, "1 if a positive voltage raises the state, -1 if it lowers it")

    def current(self) -> sympy.Expr:
        scale = a1 if self.a2 is None else sympy.Piecewise((a1, v >= 0), (a2, True))
        return scale * x * sympy.sinh(b * v)

    def rate(self) -> sympy.Expr:
        rising = sympy.Piecewise((sympy.exp(-alpha_p * (x - x_p)) * (1 - x) / (1 - x_p), x > x_p), (1, True))
        falling = -sympy.Piecewise((sympy.exp(alpha_n * (x + x_n - 1)) * x / (1 - x_n), x < 1 - x_n), (1, True))
        positive, negative = (rising, falling)[:: self.eta]
        return sympy.Piecewise(
            (a_p * (sympy.exp(v) - sympy.exp(v_p)) * positive, v > v_p),
            (a_n * (sympy.exp(-v) - sympy.exp(v_n)) * negative, v < -v_n),
            (0, True),
        )

    def reachable_states(self) -> tuple[float, float]:
        """The model has no R_off or R_on. A fit gives a cell its ends by making the state stall there."""
        falls, rises = (math.log(STALLED) / alpha if alpha else math.inf for alpha in (self.alpha_n, self.alpha_p))
        lowest, highest = max(0.0, 1 - self.x_n - falls), min(1.0, self.x_p + rises)
        return (lowest, highest) if lowest < highest else (0.0, 1.0)

    def fit_ranges(self, seen: Scales) -> Ranges:
        amps, speed = seen.volts / seen.lowest_ohms, 1 / (seen.seconds * float(sympy.exp(seen.volts) - 1))
        return {
            **dict.fromkeys(["a1", "a2"], (0.02 * amps, 20 * amps)),
            "b": (0.1 / seen.volts, 6 / seen.volts),
            **dict.fromkeys(["v_p", "v_n"], (0.1 * seen.volts, 0.8 * seen.volts)),
            **dict.fromkeys(["a_p", "a_n"], (speed, 200 * speed)),
            **dict.fromkeys(["x_p", "x_n"], (0.1, 0.8)),
            **dict.fromkeys(["alpha_p", "alpha_n"], (0.5, 6)),
        }

    def combinations(self) -> dict[sympy.Expr, str]:
        return {a1 * b: "S"}
