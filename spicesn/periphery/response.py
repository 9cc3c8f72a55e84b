"""A block's output from one half period to the next, in units of x: a lag, a static curve, and another lag.

    lag:    z(k) = u(k) - left(u(k) - z(k-1)) - sum over j of echo_j (z(k-j) - z(k-j-1))
    curve:  the output at the point where drive + load * sag = z(k) - trail(u(k) - z(k-1))

`left` is what remains of a step after half a period. It is a line where the block settles linearly, and bends where it
slews, so it is exact for one pole at any slew rate. The echoes add further poles, and `trail` is how far those keep the
output behind while it slews. The lag's memory stops at `limits`, as a block's does when it clips. It also
leaks, since an op-amp's gain is finite: that adds up while it slews.

The sag is how far an amplifier's input leaves the virtual ground, which its load turns into lost current. That is
Kirchhoff's law, so one curve serves every load.
"""

from typing import NamedTuple

import numpy as np

from spicesn.base.compiling import cached, inner
from spicesn.base.types import Floats

ECHOES = 4
FRONT, BACK, TRAIL = range(3)


class Response(NamedTuple):
    """Arrays by instance may instead have one row for all. A block that settles has no `steps`."""

    drives: Floats  # (point,)
    outputs: Floats
    sags: Floats
    loads: Floats  # (instance,)
    steps: Floats  # (size,)
    left: Floats  # (instance, [front, back, trail], size)
    echoes: Floats  # (instance, lag, echo)
    limits: Floats  # (instance, 2), of the front lag
    leaks: Floats  # (instance,): the share of its memory that the front lag loses in half a period

    def at_rest(self, instances: int) -> Floats:
        """The history of blocks that have had no drive: (instance, lag, [last value, its last moves])."""
        history = np.zeros((instances, 2, 1 + ECHOES))
        history[:, BACK, 0] = np.interp(0, self.drives, self.outputs)
        return history


def settled(drives: Floats, outputs: Floats, sags: Floats | None = None, loads: Floats | None = None) -> Response:
    """Of a block that follows its static curve."""
    curve = (drives, outputs, 0 * drives if sags is None else sags, np.zeros(1) if loads is None else loads)
    lags = (np.empty(0), np.empty((1, 3, 0)), np.zeros((1, 2, ECHOES)), np.zeros((1, 2)), np.zeros(1))
    return Response(*(np.ascontiguousarray(values, float) for values in (*curve, *lags)))


@inner
def _locate(places: Floats, shifts: Floats, scale: float, at: float) -> tuple[int, float]:
    """The interval of the points `places + scale shifts` that is nearest to `at`, and the share of it before `at`."""
    low, count = 0, len(places) - 1
    while count > 1:  # without a branch, which the processor could not predict
        half = count >> 1
        low += half * (places[low + half] + scale * shifts[low + half] <= at)
        count -= half
    start, end = places[low] + scale * shifts[low], places[low + 1] + scale * shifts[low + 1]
    return low, min(max((at - start) / (end - start), 0.0), 1.0)


@inner
def _between(values: Floats, place: tuple[int, float]) -> float:
    low, share = place
    return values[low] + share * (values[low + 1] - values[low])


@inner
def _lag(response: Response, row: int, which: int, target: float, history: Floats) -> float:
    steps, echoes = response.steps, response.echoes[row, which]
    leak = response.leaks[row] if which == FRONT else 0.0
    step = _locate(steps, steps, 0.0, target - (1 - leak) * history[0])
    value = kept = target - _between(response.left[row, which], step)
    for j in range(ECHOES):
        value = kept = value - echoes[j] * history[1 + j]
    if which == FRONT:
        kept = min(max(kept, response.limits[row, 0]), response.limits[row, 1])
        value -= _between(response.left[row, TRAIL], step)
    for j in range(ECHOES, 1, -1):
        history[j] = history[j - 1]
    history[1], history[0] = kept - history[0], kept
    return value


@inner
def respond(response: Response, instance: int, drive: float, added: float, history: Floats) -> float:
    """The output after half a period of this drive. `added` joins after the front lag. `history` moves on."""
    row, lags = instance % len(response.left), len(response.steps) > 0
    if lags:
        drive = _lag(response, row, np.int64(FRONT), drive, history[instance, FRONT])
    load = response.loads[instance % len(response.loads)]
    output = _between(response.outputs, _locate(response.drives, response.sags, load, drive + added))
    return _lag(response, row, np.int64(BACK), output, history[instance, BACK]) if lags else output


def follow(response: Response, drives: Floats) -> Floats:
    """(half period, instance): the outputs from rest, for an instance under each of its loads."""
    outputs = np.empty((len(drives), len(response.loads)))
    _follow(response, drives, response.at_rest(len(response.loads)), outputs)
    return outputs


@cached
def _follow(response: Response, drives: Floats, history: Floats, outputs: Floats) -> None:
    for k in range(len(drives)):
        for instance in range(outputs.shape[1]):
            outputs[k, instance] = respond(response, instance, drives[k], 0.0, history)
