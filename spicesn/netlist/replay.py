"""A deck that plain `ngspice -b` runs: recorded input and noise as PWL sources."""

import textwrap

from spicesn.base.types import Floats
from spicesn.chip import Chip
from spicesn.netlist.reservoir import reservoir_lines
from spicesn.netlist.stimulus import Stimulus
from spicesn.spice.deck import KLU_OPTIONS, Resolution
from spicesn.spice.expressions import number

EDGE = 1e-5  # of a period


def replay_text(chip: Chip, inputs: Floats, noise: Floats, resolution: Resolution) -> str:
    """The deck writes states.txt: a row a step, with the time and then each neuron's held volts."""
    period, stimulus = chip.period, Stimulus(chip, 0)
    edge, width = number(EDGE * period), number((0.5 - EDGE) * period)
    lines = [
        *reservoir_lines(chip, chip.power_on, stimulus),
        "",
        "* ---- Clocks. The switches close above 0.6 V, so the phases never overlap. ----",
        f"Vsample sample 0 pulse(0 1 0 {edge} {edge} {width} {number(period)})",
        "Bhold hold 0 v=1 - v(sample)",
        "",
        f"* ---- Input and noise of the first {len(inputs)} steps ----",
    ]
    levels = stimulus.volts(inputs, noise)
    for name, nodes in stimulus.nodes.items():
        for k, node in enumerate(nodes):
            lines += _wrap(f"V{node} {node} 0 pwl({_staircase(levels[name][:, k], period)})")
    options = resolution.transistor_options if chip.slice.has_transistors else resolution.options
    if chip.layout.has_wires:
        options += ["* Where ngspice has the KLU solver, this line makes wires faster:", f"* {KLU_OPTIONS}"]
    options += [f".temp {number(chip.celsius)}"] * (chip.celsius != 27)
    lines += ["", *options, "", *_control(chip, len(inputs), resolution), ".end"]
    return "\n".join(lines) + "\n"


def _staircase(volts: Floats, period: float) -> str:
    """Each level arrives just after the sampling switch has closed."""
    corners = [f"0 {volts[0]:.9g}"]
    for step in range(1, len(volts)):
        before, after = (step + 2 * EDGE) * period, (step + 3 * EDGE) * period
        corners.append(f"{number(before)} {volts[step - 1]:.9g} {number(after)} {volts[step]:.9g}")
    return " ".join(corners)


def _control(chip: Chip, steps: int, resolution: Resolution) -> list[str]:
    period, stop = chip.period, (steps + 0.25) * chip.period
    held = " ".join(f"x{k}" for k in range(chip.network.neurons))
    return [
        *_wrap(f".save {held}"),
        f".tran {number(period)} {number(stop)} {number(period)} {number(period / 2 / resolution.substeps)} uic",
        ".control",
        "run",
        "* ngspice exits with 0 even when a transient ends early, so check.",
        f"if time[length(time) - 1] > {number(stop - 0.1 * period)}",
        "  linearize",
        "  set wr_singlescale",
        "  unset wr_vecnames",
        "  unset appendwrite",
        "  set numdgt=12",
        f"  wrdata states.txt {held}",
        "  quit 0",
        "end",
        "echo The transient ended early: states.txt was not written.",
        "quit 1",
        ".endc",
    ]


def _wrap(line: str) -> list[str]:
    return textwrap.wrap(line, 120, subsequent_indent="+ ", break_on_hyphens=False, break_long_words=False)
