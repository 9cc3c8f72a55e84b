"""The HP linear ion drift memristor (Strukov et al., 2008)."""

from typing import Literal, Self

import sympy
from pydantic import model_validator

from spicesn.base.keys import key
from spicesn.devices import windows
from spicesn.devices.model import Device, i, parameters, v, x

r_on, r_off, mobility, thickness = parameters("r_on r_off mobility thickness")


class Hp(Device):
    """R = r_off - (r_off - r_on) x and dx/dt = mobility r_on / thickness^2 i f(x)."""

    model: Literal["hp"] = key("hp", "Memristor model")
    window: Literal["biolek"] = key("biolek", "Window function f(x)")
    p: float = key(1, "Exponent of the window; higher is flatter", ge=0.5, le=100)
    r_on: float = key(100, "Lowest resistance, at x = 1", "ohm", ge=1, le=1e12)
    r_off: float = key(16e3, "Highest resistance, at x = 0", "ohm", ge=1, le=1e12)
    mobility: float = key(1e-14, "Dopant mobility; 0 freezes the state", "m^2/Vs", ge=0, le=1)
    thickness: float = key(10e-9, "Film thickness", "m", ge=1e-10, le=1e-3)

    @model_validator(mode="after")
    def _range_is_not_empty(self) -> Self:
        if self.r_on >= self.r_off:
            raise ValueError(f"device.r_on ({self.r_on:g} ohm) must be below device.r_off ({self.r_off:g} ohm)")
        return self

    def current(self) -> sympy.Expr:
        return v / (r_off - (r_off - r_on) * x)

    def rate(self) -> sympy.Expr:
        return mobility * r_on / thickness**2 * i * windows.biolek(sympy.Rational(str(self.p)), i > 0)
