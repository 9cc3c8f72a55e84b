"""Measuring a user's subcircuits in ngspice, so that nothing about them is assumed."""

import re
from dataclasses import replace

import numpy as np
from scipy.interpolate import RectBivariateSpline

from spicesn.base.errors import InputError, SimulationError
from spicesn.base.types import Floats
from spicesn.base.units import format_quantity
from spicesn.design import Design
from spicesn.design.subcircuits import Neuron, OpAmp, imported
from spicesn.devices.subcircuit import Subcircuit
from spicesn.netlist import subcircuits
from spicesn.netlist.expressions import number
from spicesn.spice.deck import Deck, Resolution
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits.block import Block, Flat, pin_node, read_block
from spicesn.spice.subcircuits.measured import Calibrated, Curve, Settled

# Closer at the ends, where a conductance changes fastest.
STATES = (1 - np.cos(np.linspace(0, np.pi, 129))) / 2
SMALL_SIGNAL = 1e-4  # volts
READ_TIMES = (1e-6, 1e-8, 1e-10, 1e-12)  # long enough for parasitics to settle, and too short for the state to move
STEADY = 2e-5
TOLERANCE = 1e-3  # of a programmed conductance
SETTLING = 0.01  # seconds, for supplies to rise and for each reading of an op-amp or a neuron
TEST_OHMS = 10e3
TERMINALS = {pin_node("plus"), pin_node("minus")}
_IGNORED = re.compile(r"(?:unrecognized|unknown) parameter \(?(\w+)", re.IGNORECASE)
_known: dict[object, Calibrated] = {}  # by all that was simulated, so an edited file is measured again


def calibrated(design: Design) -> Design:
    """The design, with measurements behind each section that names a subcircuit."""
    if not (blocks := [read_block(section) for section in imported(design)]):
        return design
    volts = design.clock.read_voltage
    update: dict[str, object] = {}
    with Ngspice() as ngspice:
        for block in blocks:
            match block.section:
                case OpAmp() as opamp:
                    update["opamp"] = opamp.with_measurements(_settled_opamp(ngspice, opamp, block, volts))
                case Neuron() as neuron:
                    update["neuron"] = neuron.with_measurements(_settled_neuron(ngspice, neuron, block, volts))
                case Subcircuit() as device:
                    update["device"] = calibrated_device(ngspice, device, volts)
    return design.model_copy(update=update)


def calibrated_device(ngspice: Ngspice, device: Subcircuit, read_voltage: float = 0.1) -> Subcircuit:
    block = read_block(device)
    lines, settings = subcircuits.memristors(block, device.setting(STATES))
    identity = (*lines, *settings, read_voltage, device.initial, device.initial_range, block.notes)
    if identity not in _known:
        _known[identity] = _calibrate(ngspice, device, block, 1.25 * read_voltage)
    return device.with_measurements(replace(_known[identity], block=block))


def check_programmed(ngspice: Ngspice, device: Subcircuit, states: Floats) -> None:
    """Read devices in the very states that a chip starts in."""
    distinct = np.unique(states)
    found = _read(ngspice, device, device.measured.block, distinct, np.array([SMALL_SIGNAL, -SMALL_SIGNAL]))[0]
    wanted = device.conductance(distinct)
    if (error := (abs(found.mean(axis=1) - wanted) / (wanted + device.measured.floor)).max()) > TOLERANCE:
        raise SimulationError(
            f"Devices start up to {error:.2%} from their targets: the conductance of {device.measured.block.title} is"
            f" not smooth in {device.initial}. Narrow device.initial_range to a part where it is.",
            ngspice.log(),
        )


def _calibrate(ngspice: Ngspice, device: Subcircuit, block: Block, volts: float) -> Calibrated:
    flat = block.flatten(device.setting(STATES))
    lone = _whole_state(flat)
    candidates = list(dict.fromkeys([pin_node("state")] * ("state" in block.roles) + lone))
    chords, shown = _read(ngspice, device, block, STATES, np.array([SMALL_SIGNAL, -SMALL_SIGNAL]), candidates)
    siemens, setting = chords.mean(axis=1), device.setting(STATES)[device.initial.lower()]
    floor = 0.0 if siemens.min() else 0.01 * siemens.max()
    if siemens.min() + floor <= 0:
        raise InputError(
            f"{block.title} has a conductance of {siemens.min():.3g} S at {device.initial} ="
            f" {setting[siemens.argmin()]:g}. Narrow device.initial_range to where it is above zero."
        )
    ends = [format_quantity(1 / end, "ohm", 4) if end else "open" for end in siemens[[0, -1]]]
    if not _monotonic(logs := np.log(siemens + floor)):
        raise InputError(
            f"The resistance of {block.title} does not rise or fall steadily over {device.initial} = {setting[0]:g} to"
            f" {setting[-1]:g}: it starts at {ends[0]} and ends at {ends[1]}. device.initial"
            " must name a parameter that sets the state, through ic= or .ic, and device.initial_range its range."
        )
    notes = (*flat.notes, f"Measured at {len(STATES)} values of {device.initial}: {ends[0]} to {ends[1]}.")
    for node, levels in zip(candidates, shown, strict=True):
        if _monotonic(levels):
            notes += (f"Its state is read from the node {node}.",)
            return Calibrated(block, notes, floor, Curve(STATES, logs), node, Curve(levels, STATES), node in lone)
    levels = volts * np.array([-1, -0.75, -0.5, -0.25, -0.04, 0.04, 0.25, 0.5, 0.75, 1])
    chords = _read(ngspice, device, block, STATES[::8], levels)[0] + floor
    if chords.min() <= 0:
        raise InputError(f"{block.title} has a negative resistance within +-{volts:g} V. Lower clock.read_voltage.")
    bend = RectBivariateSpline(STATES[::8], levels, np.log(chords) - logs[::8, None])
    notes += ("No node shows its state, which is inferred from its current.",)
    reactive = any(TERMINALS & set(nodes) for nodes in flat.stores)
    return Calibrated(block, notes, floor, Curve(STATES, logs), None, Curve(logs, STATES), False, bend, volts, reactive)


def _whole_state(flat: Flat) -> list[str]:
    """The node of a lone capacitor to ground, if the initial parameter does nothing but charge it."""
    only_charges = all("{" not in line.partition(" ic=")[0] for line in flat.lines if not line.startswith(".ic"))
    inner = [nodes for nodes in flat.stores if set(nodes) - {"0", *TERMINALS}]  # the others are parasitics
    if len(inner) != 1 or "0" not in inner[0] or not only_charges:
        return []
    return [node for node in inner[0] if node != "0"]


def _monotonic(values: Floats) -> bool:
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    return bool((steps > 0).all() and np.ptp(values) > 1e-6 * abs(values).max())


def _read(
    ngspice: Ngspice, device: Subcircuit, block: Block, states: Floats, volts: Floats, nodes: list[str] | None = None
) -> tuple[Floats, Floats]:
    """i / v, (state, volts), of a fresh device for each; and the volts of these nodes, (node, state)."""
    lines, settings = subcircuits.memristors(block, device.setting(states))
    lines += [f"Vtop{j} top{j} 0 {number(level)}" for j, level in enumerate(volts)]
    pairs = list(np.ndindex(len(states), len(volts)))
    lines += [f"Xm{k}_{j} top{j} 0 memristor {settings[k]}" for k, j in pairs]
    probes = [f"v.xm{k}_{j}.vsense#branch" for k, j in pairs]
    probes += [f"xm{k}_0.{node}" for node in nodes or [] for k in range(len(states))]
    for seconds in READ_TIMES:
        samples = _simulate(ngspice, block, Deck(lines, [], probes, seconds), 6)[[2, -1]]
        early, late = samples[:, : len(pairs)]
        if (abs(late - early) <= STEADY * abs(late)).all():
            return early.reshape(len(states), -1) / volts, samples[0, len(pairs) :].reshape(-1, len(states))
    raise InputError(
        f"The current of {block.title} does not hold steady at {abs(volts).max():g} V, for any time from 1 ps to 1 us."
        " Check device.pins and device.initial_range."
    )


def _settled_opamp(ngspice: Ngspice, opamp: OpAmp, block: Block, volts: float) -> Settled:
    lines = subcircuits.column_amplifier(opamp, block, block.flatten(rise=SETTLING).lines, TEST_OHMS)
    lines += [f"Rin in column {number(TEST_OHMS)}", "Xpart column 0 column_amplifier"]
    settled, readings = _settle(ngspice, block, lines, ["xpart.pin_out", "column"], np.array([-volts, volts]))
    output, at_input = (readings[1] - readings[0]) / (2 * volts)
    # Long time steps settle on an unstable balance too, so swapped inputs show only in the sign of the error.
    if not -1.001 < output < -0.5 or at_input < -1e-12:
        swapped = ", with positive feedback" * bool(at_input < -1e-12)
        raise InputError(
            f"As an inverting stage of gain -1, {block.title} has a gain of {output:.4g}{swapped}."
            " Check the order of opamp.pins, and its supplies, which must lie either side of 0 V."
        )
    note = f"As an inverting stage of gain -1, it measured {output:.6g}."
    return replace(settled, notes=(*settled.notes, note))


def _settled_neuron(ngspice: Ngspice, neuron: Neuron, block: Block, volts: float) -> Settled:
    lines = [*subcircuits.activation(neuron, block, block.flatten(rise=SETTLING).lines), "Xpart in out activation"]
    drives = np.linspace(-3, 3, 25)
    settled, readings = _settle(ngspice, block, lines, ["out"], volts * drives)
    curve = readings[:, 0] / volts
    found = f"sums of -3, 0 and 3 give states of {curve[0]:.3g}, {curve[12]:.2g} and {curve[-1]:.3g}"
    if curve[-1] - curve[0] < 0.02:
        raise InputError(
            f"{block.title} does not rise as tanh does: {found}. Check neuron.pins, neuron.input_offset and the sign"
            " and size of neuron.output_gain."
        )
    note = f"At rest, {found}; it is within {abs(curve - np.tanh(drives)).max():.2g} of tanh there."
    return replace(settled, notes=(*settled.notes, note))


def _settle(
    ngspice: Ngspice, block: Block, lines: list[str], probes: list[str], volts: Floats
) -> tuple[Settled, Floats]:
    """Power up the instance Xpart with the node `in` at zero; then read `probes`, (volts, probe)."""
    flat = block.flatten()
    nodes = [*flat.nodes, *(pin_node(role) for role in block.section.known_roles if role in block.roles)]
    corners = enumerate(np.repeat([0, *volts], 2), 1)  # a ramp, then a rest
    drive = " ".join(f"{number(SETTLING * k)} {number(level)}" for k, level in corners)
    probes = [*probes, *(f"xpart.{node}" for node in nodes)]
    deck = Deck([*lines, f"Vin in 0 pwl(0 0 {drive})"], [], probes, SETTLING / 10)
    samples = _simulate(ngspice, block, deck, 20 * (len(volts) + 1))[18::20]
    stated = {line.partition("=")[0] for line in flat.lines if line.startswith(".ic")}
    rest = {f".ic v({node})": level for node, level in zip(nodes, samples[0, -len(nodes) :], strict=True)}
    starts = [f"{card}={number(round(level, 9))}" for card, level in rest.items() if card not in stated]
    return Settled(block, (*flat.lines, *starts), flat.notes), samples[1:, : -len(nodes)]


def _simulate(ngspice: Ngspice, block: Block, deck: Deck, points: int) -> Floats:
    earlier = len(ngspice.log())
    try:
        ngspice.start(replace(deck, lines=["* spicesn: measuring a subcircuit", *deck.lines]), Resolution())
        samples = ngspice.advance(deck.longest_interval * np.arange(1, points + 1), np.empty((points, 0)))
    except SimulationError as error:
        raise InputError(
            f"{block.title} cannot be simulated, even alone. {error} Check the file, and the keys of"
            f" [{block.section.section_name}]."
        ) from None
    if ignored := _IGNORED.search(ngspice.log()[earlier:]):
        raise InputError(f"ngspice would ignore the parameter {ignored[1]} in {block.title}. Correct or remove it.")
    return samples
