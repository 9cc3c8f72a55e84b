"""The user's memristor in a wrapper that has the pins of the built-in one."""

from spicesn.base.types import Floats
from spicesn.spice.expressions import number
from spicesn.spice.subcircuits import Block


def memristors(
    block: Block, setting: dict[str, Floats], varied: bool = False, read_noise: bool = False
) -> tuple[list[str], list[str]]:
    """The subcircuit `memristor`, and the parameters of an instance for each value in `setting`."""
    flat = block.flatten(setting)
    defaults = "".join(f" {name}=1" for name in flat.varying) + " gain=1" * varied
    scale = ("{gain}" if varied else "1") + "*(1 + v(noise))" * read_noise
    lines = [
        block.heading("Memristor"),
        "* The start parameters follow from its initial state: the transient needs uic.",
        f".subckt memristor p pin_minus{' noise' * read_noise}{defaults}",
        "Vsense p pin_plus 0",
        "Eacross across 0 p pin_minus 1",
        *([f"Bexcess p pin_minus i=({scale} - 1)*i(Vsense)"] if varied or read_noise else []),
        *flat.lines,
        ".ends memristor",
    ]
    count = len(next(iter(setting.values())))
    return lines, [
        " ".join(f"{name}={number(values[k])}" for name, values in flat.varying.items()) for k in range(count)
    ]


def stuck_memristor(read_noise: bool) -> list[str]:
    return [
        "* A stuck cell keeps its small-signal conductance.",
        f".subckt stuck_memristor p n{' noise' * read_noise} siemens=1 gain=1",
        f"Bflow p n i={{siemens*gain}}*v(p,n){'*(1 + v(noise))' * read_noise}",
        ".ends stuck_memristor",
    ]


def shadowed(definition: list[str], node: str | None, seconds: float) -> list[str]:
    """With a copy of the state on 1 F, which the error control sees however small the device's own capacitor is."""
    if not node:
        return definition
    shadow = [f"Bshadow shadow 0 v=v({node})*tanh(time/{number(1e-4 * seconds)})", "Cshadow shadow 0 1"]
    return [*definition[:-1], *shadow, definition[-1]]
