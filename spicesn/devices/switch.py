"""The paper's simplified memristor (its eq. 1): one conductance up to a threshold voltage, another beyond it."""

import sympy
from pydantic import SerializeAsAny

from spicesn.devices.keys import DeviceKeys
from spicesn.devices.model import Device, parameters, v
from spicesn.devices.part import DevicePart

switch_voltage, switch_ratio = parameters("switch_voltage switch_ratio")


class Switch(Device):
    """`reservoir.weights = "switching"` builds it on the design's device, whose state sets it and never moves."""

    choosable = False
    model: str = "switch"
    base: SerializeAsAny[Device]
    switch_voltage: float
    switch_ratio: float

    def describe(self) -> str:
        return f"a conductance that is multiplied by {self.switch_ratio:g} beyond +-{self.switch_voltage:g} V"

    def current(self) -> sympy.Expr:
        conductance = self.base.current().subs(self.base.values).diff(v).subs(v, 0)
        return v * conductance * sympy.Piecewise((1, v**2 <= switch_voltage**2), (switch_ratio, True))

    def rate(self) -> sympy.Expr:
        return sympy.S.Zero


def switching(base: DeviceKeys, volts: float, ratio: float) -> DevicePart:
    assert isinstance(base, Device), "a design with a subcircuit refuses weights that switch"
    return Switch(base=base, switch_voltage=volts, switch_ratio=ratio).part()
