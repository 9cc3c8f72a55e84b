"""The behavioural blocks around the array."""

from spicesn.chip import Chip
from spicesn.netlist.expressions import number

HOLD_CAPACITANCE = 1e-12
SWITCH_SPEED = 1e9  # time constants of a closed switch in one clock period


def array_periphery(chip: Chip) -> list[str]:
    return [
        "* Row driver: an ideal buffer.",
        ".subckt row_driver in out",
        "Ebuffer out 0 in 0 1",
        ".ends row_driver",
        "",
        "* Column amplifier: holds its column at virtual ground, and passes the current on with the column's sign.",
        ".subckt column_amplifier in out sign=1",
        "Vsense in 0 0",
        "Fcopy 0 out Vsense {sign}",
        ".ends column_amplifier",
    ]


def neuron_subcircuit(chip: Chip) -> list[str]:
    leak, volts = chip.network.leak, chip.read_voltage
    switch = number(SWITCH_SPEED * HOLD_CAPACITANCE / chip.period)
    drive, added = ("(v(sum) + v(noise))", "") if chip.network.noise_inside_tanh else ("v(sum)", " + v(noise)")
    update = f"{number(1 - leak)}*v(out) + {number(leak * volts)}*tanh({number(1 / volts)}*{drive}){added}"
    return [
        f"* Neuron: leak = {leak:g}, and a state of 1 is {volts:g} V.",
        ".subckt neuron sum noise out sample hold v0=0",
        "* The transimpedance: the net current of the neuron's columns becomes the volts at its tanh.",
        f"Rfeedback sum 0 {number(chip.feedback_resistance)}",
        "* Phase 1: Csample tracks the next state through an ideal switch.",
        f"Bsample 0 next i=v(sample) > 0.6 ? {switch}*({update} - v(next)) : 0",
        f"Csample next 0 {number(HOLD_CAPACITANCE)} ic={{v0}}",
        "* Phase 2: Chold takes it over, and the rows change.",
        f"Bhold 0 out i=v(hold) > 0.6 ? {switch}*(v(next) - v(out)) : 0",
        f"Chold out 0 {number(HOLD_CAPACITANCE)} ic={{v0}}",
        ".ends neuron",
    ]
