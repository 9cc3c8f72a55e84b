"""Tables against the real part, running free under drives that they were not made from."""

import numpy as np
from scipy.integrate import solve_ivp

from spicesn.base.types import Floats
from spicesn.devices.own import wrapper
from spicesn.devices.own.measured import Calibrated
from spicesn.devices.tables import Tables
from spicesn.spice.bench import measure
from spicesn.spice.deck import Deck
from spicesn.spice.ngspice import Ngspice

TOLERANCE = 1e-4  # of a state, and of a current relative to itself
AMPLITUDES = (1, -1, 0.53, -0.53, 0.19, -0.19)  # of the tables' reach
STAIRS = np.array([0.97, 0.71, -0.31, 0.89])  # of an amplitude
STARTS = np.array([0.29, 0.52, 0.73])
STILL_STARTS = np.array([0.002, 0.04, *STARTS, 0.96])  # what does not move may start near an end
MOVE = 0.06  # of a state on one stair, at most, so that none reaches an end
SHORTEST = 1e-12  # seconds, of a stair
LEVEL = 7  # of `Resolution`


def largest_error(ngspice: Ngspice, measured: Calibrated, tables: Tables, longest: float) -> float:
    """Under staircases of each amplitude, which last until the state has moved well, or for `longest` seconds."""
    errors, moves = [], tables.values[..., 1].any()
    starts = STARTS if moves else STILL_STARTS
    for amplitude in AMPLITUDES:
        stairs = amplitude * tables.volt_edges[-1] * STAIRS
        fastest = abs(tables.at(np.linspace(0.04, 0.98, 95), stairs)[..., 1]).max()
        seconds = float(f"{MOVE / max(fastest, MOVE * len(stairs) / longest):.3g}")
        if seconds < SHORTEST:
            continue
        amps, states = _modelled(tables, starts, stairs, seconds)
        real_amps, real_states = _real(ngspice, measured, starts, stairs, seconds)
        errors.append((abs(amps - real_amps) / (abs(real_amps) + measured.floor * abs(stairs[:, None]))).max())
        if measured.state_node:
            errors.append(abs(states - real_states).max())
    return float(np.max(errors)) if errors else np.inf


def _modelled(tables: Tables, starts: Floats, stairs: Floats, seconds: float) -> tuple[Floats, Floats]:
    """The currents and the states at the end of each stair, both (stair, device)."""

    def rate(_share: float, states: Floats, volts: Floats) -> Floats:
        return seconds * tables.at(states.clip(0, 1), volts)[:, 0, 1]

    states, amps = [starts], []
    for volts in stairs[:, None]:
        states.append(solve_ivp(rate, (0, 1), states[-1], args=(volts,), rtol=1e-8, atol=1e-9).y[:, -1])
        amps.append(tables.at(states[-1].clip(0, 1), volts)[:, 0, 0])
    return np.array(amps), np.array(states[1:])


def _real(
    ngspice: Ngspice, measured: Calibrated, starts: Floats, stairs: Floats, seconds: float
) -> tuple[Floats, Floats]:
    cell, each = measured.cell, range(len(starts))
    lines = wrapper.memristor(cell)
    lines += [f"Xm{k} top 0 memristor {setting}" for k, setting in enumerate(cell.settings(starts))]
    probes = {
        "amps": [f"v.xm{k}.vsense#branch" for k in each],
        "shown": [f"xm{k}.{measured.state_node}" for k in each if measured.state_node],
    }
    deck = Deck(lines, {"top": ["top"]}, probes, seconds, measured.conditions.celsius)
    readings = measure(ngspice, cell.block, deck, seconds * np.arange(1, len(stairs) + 1), {"top": stairs}, LEVEL)
    return readings["amps"], measured.state_of(readings["shown"])
