"""How long ngspice takes to replay a tile, to within a factor of about three."""

import math

from spicesn.chip import Chip

KLU_GAIN = 7


def deck_seconds(chip: Chip, cells: int, steps: int, klu: bool) -> float:
    """For ngspice to load one tile with this many devices and replay it."""
    side = min(chip.layout.tile_shape[0], chip.network.neurons)
    lines = sum(count * -math.expm1(-cells / count) for count in (side, 2 * side))  # that have a device
    filling = (
        min(1e-10 * max(cells - lines, 0) ** 3, 2e-10 * (2 * side**2) ** 2.5)
        * chip.layout.has_wires
        / (KLU_GAIN if klu else 1)
    )
    phases = 2 if chip.slice.dynamic or chip.amplifiers.input_resistance else 1
    return 0.005 + 1e-4 * cells + 8 * filling + phases * steps * (1.5e-6 * cells * (1 + cells / 3000) + filling)
