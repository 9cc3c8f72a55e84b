"""A device as a Verilog-A module, from the same equations as its subcircuit."""

from math import isinf

from spicesn.base.keys import unit_of
from spicesn.devices import Device
from spicesn.devices.model import i, v, x
from spicesn.spice.expressions import SpicePrinter, number


def verilog_a_module(device: Device) -> str:
    code = SpicePrinter({x: "V(x)", v: "V(top, bottom)", i: "amps"}).doprint
    lines = [
        f"// Memristor, written by spicesn: {device.describe()}",
        "// V(x) is its state, from 0 to 1.",
        '`include "disciplines.vams"',
        "",
        f"module memristor_{device.model}(top, bottom);",
        "    inout top, bottom;",
        "    electrical top, bottom, x;",
        "",
        "    parameter real x0 = 0.5 from [0:1];  // State at time zero",
        *(_parameter(device, symbol.name) for symbol in device.values),
        "",
        "    (*retrieve*) real amps;",
        "    (*retrieve*) real rate;",
        "",
        "    analog begin",
        f"        amps = {code(device.current())};",
        f"        rate = {code(device.rate())};",
        "        I(top, bottom) <+ amps;",
        "        // x0 stands outside idt, because some simulators drop the initial value of an integral.",
        "        V(x) <+ x0 + idt(rate, 0);",
        "    end",
        "endmodule",
    ]
    return "\n".join(lines) + "\n"


def _parameter(device: Device, name: str) -> str:
    field = type(device).model_fields[name]
    low, high = device.bounds(name)
    unit = f" [{unit_of(field)}]" if unit_of(field) else ""
    allowed = f"{'(' if isinf(low) else '['}{number(low)}:{number(high)}{')' if isinf(high) else ']'}"
    return f"    parameter real {name} = {number(getattr(device, name))} from {allowed};  // {field.description}{unit}"
