"""A user's memristor: its conductance in each state, and what shows that state."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.interpolate import RectBivariateSpline

from spicesn.base.errors import InputError, SimulationError
from spicesn.base.types import Floats
from spicesn.base.units import format_quantity
from spicesn.devices.own import wrapper
from spicesn.devices.own.measured import Calibrated, Curve
from spicesn.devices.subcircuit import Subcircuit
from spicesn.spice.bench import Conditions, measure
from spicesn.spice.deck import Deck
from spicesn.spice.expressions import number
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits import digest
from spicesn.spice.subcircuits.block import Block, Flat, pin_node, read_block

# Closer at the ends, where a conductance changes fastest.
STATES = (1 - np.cos(np.linspace(0, np.pi, 129))) / 2
SMALL_SIGNAL = 1e-4  # volts
READ_TIMES = (1e-6, 1e-8, 1e-10, 1e-12)  # long enough for parasitics to settle, and too short for the state to move
STEADY = 2e-5
TOLERANCE = 1e-3  # of a programmed conductance
TERMINALS = {pin_node("plus"), pin_node("minus")}


def calibration(device: Subcircuit, conditions: Conditions) -> Calibrated:
    return _calibration(device, digest(Path(str(device.file))), conditions.read_voltage, conditions.celsius)


@lru_cache(maxsize=8)
def _calibration(device: Subcircuit, _digest: str, read_voltage: float, celsius: float) -> Calibrated:
    with Ngspice() as ngspice:
        return _calibrate(ngspice, device, read_block(device), 1.25 * read_voltage, celsius)


def require_programmed(device: Subcircuit, measured: Calibrated, conditions: Conditions, states: Floats) -> None:
    """Read devices in the very states that a chip starts in."""
    distinct, volts = np.unique(states), np.array([SMALL_SIGNAL, -SMALL_SIGNAL])
    with Ngspice() as ngspice:
        found = _read(ngspice, device, measured.block, conditions.celsius, distinct, volts)[0]
    wanted = measured.conductance(distinct)
    if (error := (abs(found.mean(axis=1) - wanted) / (wanted + measured.floor)).max()) > TOLERANCE:
        raise SimulationError(
            f"Devices start up to {error:.2%} from their targets: the conductance of {measured.block.title} is"
            f" not smooth in {device.initial}. Narrow device.initial_range to a part where it is.",
        )


def _calibrate(ngspice: Ngspice, device: Subcircuit, block: Block, volts: float, celsius: float) -> Calibrated:
    flat = block.flatten(device.setting(STATES))
    lone = _whole_state(flat)
    candidates = list(dict.fromkeys([pin_node("state"), *lone] if "state" in block.roles else lone))
    chords, shown = _read(ngspice, device, block, celsius, STATES, np.array([SMALL_SIGNAL, -SMALL_SIGNAL]), candidates)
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
    chords = _read(ngspice, device, block, celsius, STATES[::8], levels)[0] + floor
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
    ngspice: Ngspice,
    device: Subcircuit,
    block: Block,
    celsius: float,
    states: Floats,
    volts: Floats,
    nodes: list[str] | None = None,
) -> tuple[Floats, Floats]:
    """i / v, (state, volts), of a fresh device for each; and the volts of these nodes, (node, state)."""
    lines, settings = wrapper.memristors(block, device.setting(states))
    lines += [f"Vtop{j} top{j} 0 {number(level)}" for j, level in enumerate(volts)]
    pairs = list(np.ndindex(len(states), len(volts)))
    lines += [f"Xm{k}_{j} top{j} 0 memristor {settings[k]}" for k, j in pairs]
    probes = [f"v.xm{k}_{j}.vsense#branch" for k, j in pairs]
    probes += [f"xm{k}_0.{node}" for node in nodes or [] for k in range(len(states))]
    for seconds in READ_TIMES:
        samples = measure(
            ngspice, block, Deck(lines, {}, {"all": probes}, seconds, celsius), seconds * np.arange(1, 7)
        )["all"][[2, -1]]
        early, late = samples[:, : len(pairs)]
        if (abs(late - early) <= STEADY * abs(late)).all():
            return early.reshape(len(states), -1) / volts, samples[0, len(pairs) :].reshape(-1, len(states))
    raise InputError(
        f"The current of {block.title} does not hold steady at {abs(volts).max():g} V, for any time from 1 ps to 1 us."
        " Check device.pins and device.initial_range."
    )
