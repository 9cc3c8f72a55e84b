"""Telling the native engine's error from ngspice's own, by refining ngspice's time step.

A difference that is ngspice's shrinks about fourfold with each level. One that is the native engine's stays.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from spicesn.base.errors import SimulationError
from spicesn.base.types import Floats
from spicesn.experiment.checks.findings import Agreement, PulseAgreement, SliceAgreement

FINEST_LEVEL = 12  # beyond it, Newton's tolerance is lost in rounding
HARD_DRIVEN_LEVEL = 4  # from here on, two levels may be wrong alike by chance, so a third has to confirm them
MOST_FAILURES = 3  # levels at which ngspice gives up, before no finer one is tried
ERROR_LEFT = 3  # at most, in units of the last change: enough even if a level takes off only a quarter

Finding = TypeVar("Finding", Agreement, PulseAgreement, SliceAgreement)


class UnsettledError(SimulationError):
    """ngspice did not converge, so it has no word on the native engine."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"ngspice's own replay did not converge, so it can neither confirm nor fault the native engine. {cause}"
            " Shorten clock.period or lower clock.read_voltage so that devices move less, or lower array.tile."
        )


@dataclass(frozen=True)
class Attempt(Generic[Finding]):
    finding: Finding
    differences: Floats  # ngspice less native, in an order that every level shares, as far as the attempt got


def refined(attempt: Callable[[int], Attempt[Finding]], first: int, finest: int = FINEST_LEVEL) -> Finding:
    """The finding of the first level that agrees, or of the one at which a disagreement has proved steady."""
    needed = 2 if first >= HARD_DRIVEN_LEVEL else 1
    steady, failures, last = 0, 0, None
    for level in range(first, max(finest, first + needed) + 1):
        if finer := _completed(attempt, level):
            steady = steady + 1 if last and _stays(last, finer) else 0
            if finer.finding.agrees or steady == needed:
                return finer.finding
            last = finer
        elif (failures := failures + 1) == MOST_FAILURES:
            break
    # A device that slams into a hard stop can defeat a tight error control. A looser one may confirm, but not accuse.
    for level in reversed(range(first if failures else 0)):
        if (coarser := _completed(attempt, level)) and coarser.finding.agrees:
            return coarser.finding
    if not last:
        raise UnsettledError("It gave up before the last sample.")
    raise UnsettledError(
        f"At the finest time step that it completed it was still changing, and was {last.finding.error:.1e} from the"
        f" native engine at {last.finding.worst}."
    )


def _stays(coarser: Attempt[Finding], finer: Attempt[Finding]) -> bool:
    """Whether the difference is over the limit by more than any further refinement could take off."""
    if len(coarser.differences) != len(finer.differences):
        return False
    change = abs(finer.differences - coarser.differences).max()
    return finer.finding.error - ERROR_LEFT * change > finer.finding.tolerance


def _completed(attempt: Callable[[int], Attempt[Finding]], level: int) -> Attempt[Finding] | None:
    """None if ngspice gave up on a `retriable` deck. A crash is the machine's fault, and stays an error."""
    try:
        return attempt(level)
    except SimulationError as error:
        if "not finite" not in str(error):
            raise
        return None
