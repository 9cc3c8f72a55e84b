"""A user's memristor: its conductance in each state, and what shows that state."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from scipy.interpolate import RectBivariateSpline

from spicesn.base.errors import InputError, SimulationError
from spicesn.base.types import Floats
from spicesn.base.units import format_quantity
from spicesn.devices.own import wrapper
from spicesn.devices.own.cell import STATES, TERMINALS, Cell, read_cell
from spicesn.devices.own.measured import Calibrated, Curve
from spicesn.devices.subcircuit import Subcircuit
from spicesn.spice.bench import Conditions, measure
from spicesn.spice.deck import Deck
from spicesn.spice.expressions import number
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits import digest
from spicesn.spice.subcircuits.block import pin_node

SMALL_SIGNAL = 1e-4  # volts
BOTH_WAYS = np.array([SMALL_SIGNAL, -SMALL_SIGNAL])
READ_TIMES = (1e-6, 1e-8, 1e-10, 1e-12)  # long enough for parasitics to settle, and too short for the state to move
STEADY = 2e-5
TOLERANCE = 1e-3  # of a programmed conductance
CURVE_TOLERANCE = 1e-6  # of ln(conductance), halfway between two measured states
MOST_HALVINGS, MOST_STATES = 16, 1000
OPEN = 1e-9  # of the highest conductance
ROUNDING = 1e-9  # of ln(conductance)
BEND_REACH = 1.25  # of the read voltage
BEND_LEVELS = np.linspace(0.04, 1, 13)  # of that reach


def calibration(device: Subcircuit, conditions: Conditions) -> Calibrated:
    return _calibration(device, digest(Path(str(device.file))), conditions)


@lru_cache(maxsize=8)
def _calibration(device: Subcircuit, digest: str, conditions: Conditions) -> Calibrated:
    cell = _cell(device, digest, conditions.celsius)
    with Ngspice() as ngspice:
        return _calibrate(ngspice, device, cell, conditions)


@lru_cache(maxsize=8)
def _cell(device: Subcircuit, _digest: str, celsius: float) -> Cell:
    return read_cell(device, celsius)


def require_programmed(measured: Calibrated, states: Floats) -> None:
    """Read devices in the very states that a chip starts in."""
    distinct, cell = np.unique(states), measured.cell
    with Ngspice() as ngspice:
        found = _read(ngspice, cell, measured.conditions.celsius, distinct, BOTH_WAYS)[0]
    wanted = measured.conductance(distinct)
    if (error := (abs(found.mean(axis=1) - wanted) / (wanted + measured.floor)).max()) > TOLERANCE:
        raise SimulationError(
            f"Devices start up to {error:.2%} from their targets: the conductance of {cell.block.title} is"
            f" not smooth in {cell.initial}. Narrow device.initial_range to a part where it is.",
        )


def _calibrate(ngspice: Ngspice, device: Subcircuit, cell: Cell, conditions: Conditions) -> Calibrated:
    read, lone, title = partial(_read, ngspice, cell, conditions.celsius), cell.whole_state, cell.block.title
    candidates = list(dict.fromkeys([pin_node("state"), *lone] if "state" in cell.block.roles else lone))
    chords, shown = read(STATES, BOTH_WAYS, candidates)
    siemens, (setting,) = chords.mean(axis=1), device.setting(STATES).values()
    is_open = abs(siemens) <= OPEN * siemens.max()
    floor = 0.01 * siemens.max() if is_open.any() else 0.0
    if siemens.min() + floor <= 0:
        raise InputError(
            f"{title} has a conductance of {siemens.min():.3g} S at {cell.initial} ="
            f" {setting[siemens.argmin()]:g}. Narrow device.initial_range to where it is above zero."
        )
    ends = ["open" if is_open[end] else format_quantity(1 / siemens[end], "ohm", 4) for end in (0, -1)]
    if not _monotonic(logs := np.log(siemens + floor), ROUNDING):
        raise InputError(
            f"The resistance of {title} does not rise or fall steadily over {cell.initial} = {setting[0]:g} to"
            f" {setting[-1]:g}: it starts at {ends[0]} and ends at {ends[1]}. device.initial"
            " must name a parameter that sets the state, through ic= or .ic, and device.initial_range its range."
        )
    states, logs = _filled_in(logs, lambda more: np.log(abs(read(more, BOTH_WAYS)[0].mean(axis=1) + floor)))
    log_conductance = Curve(states, logs)
    notes = (*cell.flat.notes, f"Measured at {len(states)} values of {cell.initial}: {ends[0]} to {ends[1]}.")
    for node, levels in zip(candidates, shown, strict=True):
        if _monotonic(levels):
            notes += (f"Its state is read from the node {node}.",)
            return Calibrated(cell, conditions, notes, floor, log_conductance, node, Curve(levels, STATES), bool(lone))

    volts = BEND_REACH * conditions.read_voltage
    levels = volts * np.append(-BEND_LEVELS[::-1], BEND_LEVELS)
    chords = read(STATES[::8], levels)[0] + floor
    if chords.min() <= 0:
        raise InputError(f"{title} has a negative resistance within +-{volts:g} V. Lower clock.read_voltage.")
    bend = RectBivariateSpline(STATES[::8], levels, np.log(chords) - log_conductance(STATES[::8, None]))
    notes += ("No node shows its state, which is inferred from its current.",)
    reactive = any(TERMINALS & set(nodes) for nodes in cell.flat.stores)
    state_of = Curve(logs, states)
    return Calibrated(cell, conditions, notes, floor, log_conductance, None, state_of, False, bend, volts, reactive)


def _filled_in(logs: Floats, read_logs: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
    """`STATES` and their ln(conductance), with more states wherever a curve through them would miss."""
    states, doubted = STATES, np.arange(len(STATES) - 1)
    for _ in range(MOST_HALVINGS):
        middles = (states[doubted] + states[doubted + 1]) / 2
        found = read_logs(middles)
        missed = abs(Curve(states, logs)(middles) - found) > CURVE_TOLERANCE
        if not missed.any() or len(states) > MOST_STATES:
            break
        states, logs = np.insert(states, doubted + 1, middles), np.insert(logs, doubted + 1, found)
        added = np.searchsorted(states, middles[missed])
        doubted = np.union1d(added - 1, added)
    return states, logs


def _monotonic(values: Floats, slack: float = 0.0) -> bool:
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    return bool((steps > -slack).all() and np.ptp(values) > 1e-6 * abs(values).max())


def _read(
    ngspice: Ngspice, cell: Cell, celsius: float, states: Floats, volts: Floats, nodes: list[str] | None = None
) -> tuple[Floats, Floats]:
    """i / v, (state, volts), of a fresh device for each; and the volts of these nodes, (node, state)."""
    block, lines, settings = cell.block, wrapper.memristor(cell), cell.settings(states)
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
        if (abs(late - early) <= STEADY * abs(late) + OPEN * abs(late).max()).all():
            return early.reshape(len(states), -1) / volts, samples[0, len(pairs) :].reshape(-1, len(states))
    raise InputError(
        f"The current of {block.title} does not hold steady at {abs(volts).max():g} V, for any time from 1 ps to 1 us."
        " Check device.pins and device.initial_range."
    )
