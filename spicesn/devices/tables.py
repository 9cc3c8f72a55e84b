"""A device's model as measured values on a grid of states and voltages.

Each axis is cut into panels of five evenly spaced points, and neighbours share their end points. Within a panel, values
follow the quartic through its points. So a kink at an edge is kept, and a panel of zeros gives exactly zero.
"""

from typing import NamedTuple

import numpy as np

from spicesn.base.types import Floats, Ints

DEGREE = 4


class Tables(NamedTuple):
    state_edges: Floats  # of the panels, from 0 to 1
    volt_edges: Floats  # as far below 0 V as above
    values: Floats  # (state point, volt point, [current, dx/dt])
    weights: Floats  # (state panel,): of an error in x, which is 1 + |d ln(conductance) / dx|
    ohmic: bool
    sticks_at_its_ends: bool

    def at(self, states: Floats, volts: Floats) -> Floats:
        """(state, volts, [current, dx/dt])."""
        return interpolated(self.state_edges, self.volt_edges, self.values, states, volts)


def points_of(edges: Floats) -> Floats:
    return np.interp(np.arange(DEGREE * (len(edges) - 1) + 1) / DEGREE, np.arange(len(edges)), edges)


def interpolated(state_edges: Floats, volt_edges: Floats, values: Floats, states: Floats, volts: Floats) -> Floats:
    (rows, row_shares), (columns, column_shares) = _stencil(state_edges, states), _stencil(volt_edges, volts)
    by_state = np.einsum("sp,spvq->svq", row_shares, values[rows])
    return np.einsum("vp,svpq->svq", column_shares, by_state[:, columns])


def lagrange(places: Floats) -> Floats:
    """(place, point): the share of each of a panel's points, at places from 0 to `DEGREE`."""
    points = range(DEGREE + 1)
    shares = [np.prod([(places - j) / (k - j) for j in points if j != k], axis=0) for k in points]
    return np.stack(shares, axis=-1)


def panel_of(edges: Floats, inputs: Floats) -> Ints:
    return np.searchsorted(edges[1:-1], inputs, side="right")


def _stencil(edges: Floats, inputs: Floats) -> tuple[Ints, Floats]:
    panel = panel_of(edges, inputs)
    places = DEGREE * (inputs - edges[panel]) / np.diff(edges)[panel]
    return DEGREE * panel[:, None] + np.arange(DEGREE + 1), lagrange(places)
