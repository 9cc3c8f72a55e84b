"""The blocks around the array, each as a subcircuit. What is ideal in the design is left out."""

from spicesn.chip import Chip, ChipState
from spicesn.netlist.stimulus import Stimulus
from spicesn.periphery.behavioural import behavioural_amplifier
from spicesn.spice.expressions import number

HOLD_CAPACITANCE = 1e-12  # where the design states none
UNCONTROLLED = 1e-22  # farads: beside transistors, a hold capacitor must be too small for the error control to see
SWITCH_SPEED = 1e9  # time constants of a closed switch in one clock period


def row_driver(chip: Chip) -> list[str]:
    ohms = chip.slice.keys.driver_resistance
    body = ["Ebuffer drive 0 in 0 1", f"Rout drive out {number(ohms)}"] if ohms else ["Ebuffer out 0 in 0 1"]
    return ["* Row driver: a buffer.", ".subckt row_driver in out", *body, ".ends row_driver"]


def column_amplifier(chip: Chip) -> list[str]:
    return chip.slice.amplifier.definition(chip.amplifiers.feedback_resistance, bool(chip.amplifiers.offset.any()))


def linear_amplifier(chip: Chip) -> list[str]:
    """The column amplifier as the array feels it."""
    amplifiers = chip.amplifiers
    return behavioural_amplifier(amplifiers.feedback_resistance, chip.slice.amplifier.gain, offsets=False, swing=None)


def neuron(chip: Chip, stimulus: Stimulus) -> list[str]:
    part, keys, leak = chip.slice, chip.slice.keys, chip.network.leak
    farads = UNCONTROLLED if part.has_transistors else keys.hold_capacitance or HOLD_CAPACITANCE
    switch = number(SWITCH_SPEED * farads / chip.period)
    ohms = number(chip.amplifiers.feedback_resistance)

    terms = ["v(lagged)" if part.lags else "v(sum)"]
    terms += ["{offset}"] * bool(keys.neuron_offset) + ["v(tanh_noise)"] * stimulus.at_tanh
    activation, activated = part.activation.activate(f"({' + '.join(terms)})" if terms[1:] else terms[0], leak)
    update = f"{number(1 - leak)}*v(out) + {activated}{' + v(noise)' * stimulus.on_state}"

    pins = f"sum{' tanh_noise' * stimulus.at_tanh}{' noise' * stimulus.on_state} out sample hold"
    parameters = f"v0=0{' lagged0=0' * part.lags}{' gain=1' * bool(keys.neuron_mismatch)}"
    return [
        *part.activation.definition(),
        f"* Neuron: leak = {leak:g}, and a state of 1 is {chip.read_voltage:g} V.",
        f".subckt neuron {pins} {parameters}{' offset=0' * bool(keys.neuron_offset)}",
        "* The transimpedance: the net current of the neuron's columns becomes the volts at its tanh.",
        f"Rfeedback sum 0 {f'{{gain*{ohms}}}' if keys.neuron_mismatch else ohms}",
        *part.pole(start="{lagged0}"),
        *activation,
        "* Phase 1: Csample tracks the next state through an ideal switch, of m siemens.",
        f"Bsample 0 next i=v(sample) > 0.6 ? {update} - v(next) : 0 m={switch}",
        f"Csample next 0 {number(farads)} ic={{v0}}",
        "* Phase 2: Chold takes it over, and the rows change.",
        f"Bhold 0 out i=v(hold) > 0.6 ? v(next) - v(out) : 0 m={switch}",
        f"Chold out 0 {number(farads)} ic={{v0}}",
        *([f"Gdroop out 0 out 0 {number(keys.hold_droop * farads)}"] if keys.hold_droop else []),
        ".ends neuron",
    ]


def neuron_instance(chip: Chip, start: ChipState, stimulus: Stimulus, k: int) -> str:
    noise = f" tanh_noise{k}" * stimulus.at_tanh + f" noise{k}" * stimulus.on_state
    gain = chip.neuron_mismatch.gain[k]
    values = {
        "v0": chip.read_voltage * start.held[k],
        "lagged0": chip.read_voltage * start.summed[k] * chip.slice.lags,
        "gain": gain * (gain != 1),
        "offset": chip.neuron_mismatch.offset[k],
    }
    given = "".join(f" {name}={number(value)}" for name, value in values.items() if value)
    return f"Xneuron{k} sum{k}{noise} x{k} sample hold neuron{given}"
