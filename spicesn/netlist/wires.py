"""The row and column wires of a crossbar, as resistors between the cells that are present."""

from collections.abc import Sequence

from spicesn.base.types import Ints
from spicesn.spice.expressions import number


def wire_up(ends: Sequence[str], pitches: Ints, ohms_a_pitch: float) -> tuple[list[str], list[str]]:
    """Cell k lies `pitches[k]` along the wire that starts at node `ends[k]`.

    Returns the node of each cell, and the resistors.
    """
    if not ohms_a_pitch:
        return list(ends), []
    cells = list(zip(ends, pitches.tolist(), strict=True))
    resistors = []
    reached: dict[str, tuple[str, int]] = {}
    for end, position in sorted(cells):
        node, (previous, distance) = f"{end}_{position}", reached.get(end, (end, 0))
        resistors.append(f"R{node} {previous} {node} {number(ohms_a_pitch * (position - distance))}")
        reached[end] = node, position
    return [f"{end}_{position}" for end, position in cells], resistors
