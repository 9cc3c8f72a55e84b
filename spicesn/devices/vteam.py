"""The voltage threshold adaptive memristor, VTEAM (Kvatinsky et al., 2015). The defaults are its Pt-Hf-Ti device."""

from typing import Literal

import sympy

from spicesn.base.keys import key
from spicesn.devices.model import Ranges, Resistive, Scales, parameters, v, x
from spicesn.devices.windows import stop

r_on, r_off, thickness = parameters("r_on r_off thickness")
v_on, v_off, k_on, k_off, alpha_on, alpha_off = parameters("v_on v_off k_on k_off alpha_on alpha_off")


class Vteam(Resistive):
    """R = r_on + (r_off - r_on) x, and past a threshold dx/dt = k / thickness (v / threshold - 1)^alpha."""

    model: Literal["vteam"] = key("vteam", "Memristor model")
    r_on: float = key(100, "Lowest resistance, at x = 0", "ohm", ge=1, le=1e12)
    r_off: float = key(2.5e3, "Highest resistance, at x = 1", "ohm", ge=1, le=1e12)
    v_on: float = key(-0.53, "Threshold, negative, below which the resistance falls", "V", ge=-100, le=-1e-3)
    v_off: float = key(0.5, "Threshold above which the resistance rises", "V", ge=1e-3, le=100)
    k_on: float = key(-80, "Speed, negative, at twice v_on", "m/s", ge=-1e6, le=0)
    k_off: float = key(4.03e-8, "Speed at twice v_off", "m/s", ge=0, le=1e6)
    alpha_on: float = key(3, "Exponent of the speed below v_on", ge=0.5, le=20)
    alpha_off: float = key(1, "Exponent of the speed above v_off", ge=0.5, le=20)
    thickness: float = key(10e-9, "Distance that the state travels, w_off - w_on", "m", ge=1e-10, le=1e-3)

    def current(self) -> sympy.Expr:
        return v / (r_on + (r_off - r_on) * x)

    def rate(self) -> sympy.Expr:
        return sympy.Piecewise(
            (k_off / thickness * (v / v_off - 1) ** alpha_off * stop(1 - x), v > v_off),
            (k_on / thickness * (v / v_on - 1) ** alpha_on * stop(x), v < v_on),
            (0, True),
        )

    def fit_ranges(self, seen: Scales) -> Ranges:
        speed = self.thickness / seen.seconds
        return {
            "r_on": (seen.lowest_ohms / 2, seen.lowest_ohms),
            "r_off": (seen.highest_ohms, 2 * seen.highest_ohms),
            "v_on": (-0.15 * seen.volts, -0.9 * seen.volts),
            "v_off": (0.15 * seen.volts, 0.9 * seen.volts),
            "k_on": (-0.3 * speed, -300 * speed),
            "k_off": (0.3 * speed, 300 * speed),
            "alpha_on": (1, 4),
            "alpha_off": (1, 4),
        }

    def combinations(self) -> dict[sympy.Expr, str]:
        return {k_on / thickness: "/s", k_off / thickness: "/s"}
