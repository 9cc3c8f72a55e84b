"""The design's device on the design's engine."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise

import numpy as np

from spicesn.base.errors import SimulationError, StateRangeError
from spicesn.base.types import Floats, Ints
from spicesn.design import Design
from spicesn.devices.part import DevicePart
from spicesn.experiment.backends import backend_of
from spicesn.lab.hysteresis import Trace
from spicesn.spice.ngspice import Ngspice

# ngspice's first and shortest time steps are fixed shares of the longest interval, so one transient takes only
# intervals within this ratio of one another.
EVENNESS = 1e4
PIECES, MAX_CUTS = 32, 8  # a transient that fails is cut into pieces, and those again


@contextmanager
def tracer_for(design: Design, device: DevicePart) -> Iterator[Trace]:
    """A `Trace` that can be called again after it has failed."""
    backend = backend_of(design)
    if not backend.is_ngspice:
        yield partial(backend.trace_device, None, device)
        return
    with ExitStack() as stack:
        running = [stack.enter_context(Ngspice())]

        def transient(times: Floats, volts: Floats, state: float) -> Floats:
            running[:] = running or [stack.enter_context(Ngspice())]
            try:
                return backend.trace_device(running[0], device, times, volts, state)
            except SimulationError as error:
                if not isinstance(error, StateRangeError):  # ngspice has ended
                    running.pop().close()
                raise

        yield partial(_in_even_parts, transient) if device.can_be_paced else transient


def _in_even_parts(transient: Trace, times: Floats, volts: Floats, state: float) -> Floats:
    edges, shortest, longest = [0], np.inf, 0.0
    for k, span in enumerate(np.diff(times)):
        shortest, longest = min(shortest, span), max(longest, span)
        if longest > EVENNESS * shortest:
            edges.append(k)
            shortest = longest = span
    return _in_parts(partial(_persevering, transient, MAX_CUTS), [*edges, len(times) - 1], times, volts, state)


def _persevering(transient: Trace, cuts: int, times: Floats, volts: Floats, state: float) -> Floats:
    """A device that switches in picoseconds, in a drive of seconds, needs a shorter transient around that moment."""
    try:
        return transient(times, volts, state)
    except SimulationError as error:
        if not cuts or "too small" not in str(error):
            raise
    each = -(-PIECES // (len(times) - 1))
    elapsed, volts, given = subdivided(times - times[0], volts, np.full(len(times) - 1, each))
    edges = np.linspace(0, len(elapsed) - 1, PIECES + 1).astype(int).tolist()
    return _in_parts(partial(_persevering, transient, cuts - 1), edges, elapsed, volts, state)[given]


def _in_parts(trace: Trace, edges: list[int], times: Floats, volts: Floats, state: float) -> Floats:
    """Each part starts in the state that the one before it left."""
    parts: list[Floats] = []
    for first, last in pairwise(edges):
        samples = trace(times[first : last + 1], volts[first : last + 1], state)
        parts.append(samples[1:] if parts else samples)
        state = samples[-1, 1]
    return np.concatenate(parts)


def subdivided(times: Floats, volts: Floats, pieces: Ints) -> tuple[Floats, Floats, Ints]:
    """The same drive with each interval cut into equal `pieces`, and the places of the given points in it."""
    given = np.append(0, np.cumsum(pieces))
    places = np.arange(given[-1] + 1)
    return np.interp(places, given, times), np.interp(places, given, volts), given
