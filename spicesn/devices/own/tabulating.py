"""Tables of a device's current and rate, with panels halved until they follow it.

The panels of each axis are found along a few lines of the other, until other lines add few more. Points that the tables
were not made from then test the whole plane, and the lines through the worst of them are those of the next round.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spicesn.base.types import Floats
from spicesn.devices.tables import DEGREE, Tables, interpolated, lagrange, panel_of, points_of

Sampler = Callable[[Floats, Floats], Floats]
"""From states and volts to (state, volts, [current, dx/dt])."""

TOLERANCE = 3e-6  # of a value, relative to the largest in its panel
TEST_TOLERANCE = 2e-5
FAINT = 1e-4  # of the largest in any state at that voltage: a value below it is held to the tolerance of one that size
NEGLIGIBLE = np.array([1e-18, 1e-13])  # amps, and states a second
LEAK = 1e-11  # states a second: ten times what the usual 1 Tohm across a capacitor of 1 F takes
FINEST = 2.0**-20  # of an axis. A panel that is so narrow holds a jump, and becomes a ramp.
MOST_PANELS = 400
MOST_POINTS = 400_000
ROUNDS = 5
LINES = 6  # along each axis, in a round after the first
SETTLED = 1.1  # the most by which new lines may multiply the panels
FIRST_STATES = np.array([0, 0.03, 0.21, 0.47, 0.76, 0.98, 1])
FIRST_VOLTS = np.array([-1, -0.61, -0.23, -0.04, 0.04, 0.23, 0.61, 1])  # of the reach


class MisfitError(Exception):
    """Its message is the reason, as a sentence about the device."""


def tabulate(sample: Sampler, reach: float) -> Tables:
    """For voltages within +- reach. A kink at 0 V is usual, and half a pulse is applied, so those are edges."""
    sample = _without_rounding(sample, reach)
    state_edges: Floats = np.linspace(0, 1, 5)
    volt_edges: Floats = reach * np.linspace(-1, 1, 5)
    state_lines, volt_lines = FIRST_STATES, reach * FIRST_VOLTS
    for attempt in range(ROUNDS):
        earlier = len(state_edges) + len(volt_edges)
        state_edges = _refined(state_edges, _state_misfits(sample, volt_lines))
        volt_edges = _refined(volt_edges, _volt_misfits(sample, state_lines))
        if DEGREE**2 * len(state_edges) * len(volt_edges) > MOST_POINTS:
            break
        rng = np.random.default_rng(attempt)
        states, volts = _test_points(state_edges, rng), _test_points(volt_edges, rng)
        if len(state_edges) + len(volt_edges) > SETTLED * earlier:  # lines cost far less than the plane
            state_lines, volt_lines = np.append(rng.choice(states, LINES), [0, 1]), rng.choice(volts, LINES)
            continue
        values = sample(points_of(state_edges), points_of(volt_edges))
        values = _with_ramps(_with_ramps(values, state_edges).swapaxes(0, 1), volt_edges).swapaxes(0, 1)
        errors = abs(interpolated(state_edges, volt_edges, values, states, volts) - sample(states, volts))
        sizes = _panel_sizes(values)[np.ix_(panel_of(state_edges, states), panel_of(volt_edges, volts))]
        misfits = (errors / _allowed(sizes, sizes.max(axis=0), TEST_TOLERANCE)).max(axis=-1)
        if misfits.max() <= 1:
            return _tables(state_edges, volt_edges, values)
        state_lines = states[np.argsort(misfits.max(axis=1))[-LINES:]]
        volt_lines = volts[np.argsort(misfits.max(axis=0))[-LINES:]]
    raise MisfitError(
        f"within +-{reach:g} V its current or its rate bends too sharply for a table, as it does at a threshold"
        " that moves with the state."
    )


def _without_rounding(sample: Sampler, reach: float) -> Sampler:
    """Below a threshold, a rate may be the difference of two large terms. What rounding leaves of it counts as zero."""
    volts = reach * np.random.default_rng(0).uniform(-1, 1, 64)
    rates, again = (sample(FIRST_STATES, volts * jitter)[..., 1] for jitter in (1, 1 + 1e-12))
    rounding = 10 * abs(rates - again)[abs(rates - again) > 0.01 * abs(rates)].max(initial=0)

    def cleaned(states: Floats, volts: Floats) -> Floats:
        values = sample(states, volts)
        return np.where(abs(values) < [0, rounding], 0, values)

    return cleaned


Misfits = Callable[[Floats], Floats]
"""From (panel, place), a panel's points and those halfway between them, to each panel's error over what is allowed."""


def _refined(edges: Floats, misfits: Misfits) -> Floats:
    panels = np.column_stack([edges[:-1], edges[1:]])
    while len(panels := panels[_is_smooth(np.diff(panels)[:, 0], edges)]):
        if len(edges) > MOST_PANELS:
            raise MisfitError(f"its current or its rate is too rough for a table of {MOST_PANELS} panels a side.")
        missed = panels[misfits(np.linspace(panels[:, 0], panels[:, 1], 2 * DEGREE + 1, axis=1)) > 1]
        middles = missed.mean(axis=1)
        edges = np.union1d(edges, middles)
        panels = np.column_stack([missed[:, 0], middles, middles, missed[:, 1]]).reshape(-1, 2)
    return edges


def _state_misfits(sample: Sampler, volts: Floats) -> Misfits:
    largest = abs(sample(FIRST_STATES, volts)).max(axis=0)

    def misfits(states: Floats) -> Floats:
        return _misfits(sample(states.ravel(), volts).reshape(*states.shape, len(volts), 2), largest)

    return misfits


def _volt_misfits(sample: Sampler, states: Floats) -> Misfits:
    def misfits(volts: Floats) -> Floats:
        values = sample(states, volts.ravel()).swapaxes(0, 1).reshape(*volts.shape, len(states), 2)
        return _misfits(values, abs(values).max(axis=(1, 2))[:, None])

    return misfits


def _misfits(values: Floats, largest: Floats) -> Floats:
    """Of each panel, from (panel, place, line, quantity)."""
    halfway = np.einsum("hp,nplq->nhlq", lagrange(np.arange(DEGREE) + 0.5), values[:, ::2])
    errors = abs(halfway - values[:, 1::2]).max(axis=1)
    return (errors / _allowed(abs(values).max(axis=1), largest, TOLERANCE)).max(axis=(1, 2))


def _allowed(sizes: Floats, largest: Floats, tolerance: float) -> Floats:
    return tolerance * (sizes + FAINT * largest) + NEGLIGIBLE


def _is_smooth(widths: Floats, edges: Floats) -> np.ndarray:
    return widths > 1.5 * FINEST * np.ptp(edges)


def _with_ramps(values: Floats, edges: Floats) -> Floats:
    """A quartic would ring across a jump."""
    for first in DEGREE * np.flatnonzero(~_is_smooth(np.diff(edges), edges)):
        values[first : first + DEGREE + 1] = np.linspace(values[first], values[first + DEGREE], DEGREE + 1)
    return values


def _test_points(edges: Floats, rng: np.random.Generator) -> Floats:
    """One at random in each panel, and more in the wide ones."""
    widths = np.diff(edges)
    points = np.append(edges[:-1] + widths * rng.random(len(widths)), rng.uniform(edges[0], edges[-1], 64))
    return np.sort(points[_is_smooth(widths, edges)[panel_of(edges, points)]])


def _panel_sizes(values: Floats) -> Floats:
    """(state panel, volt panel, quantity)."""
    panels = sliding_window_view(abs(values), (DEGREE + 1, DEGREE + 1), axis=(0, 1))
    return panels[::DEGREE, ::DEGREE].max(axis=(-2, -1))


def _tables(state_edges: Floats, volt_edges: Floats, values: Floats) -> Tables:
    (amps, rates), volts = np.moveaxis(values, -1, 0), points_of(volt_edges)
    straight = amps[:, -1:] * volts / volts[-1]
    ohmic = (abs(amps - straight) <= 1e-9 * abs(straight) + NEGLIGIBLE[0]).all()
    fastest = abs(rates).max(axis=0)
    sticks = fastest.max() > LEAK and (abs(rates[[0, -1]]) <= 1e-9 * fastest + LEAK).all()
    faint_read = np.log(abs(amps[::DEGREE, np.searchsorted(volts, 0, side="right")]) + NEGLIGIBLE[0])
    weights = 1 + np.minimum(abs(np.diff(faint_read)) / np.diff(state_edges), 1e6)
    return Tables(state_edges, volt_edges, np.ascontiguousarray(values), weights, bool(ohmic), bool(sticks))
