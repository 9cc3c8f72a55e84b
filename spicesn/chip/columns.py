"""Where a neuron's columns lie: column 2 i adds to neuron i, and column 2 i + 1 subtracts from it."""

from typing import Any

COLUMNS_A_NEURON = 2


def column_of(neuron: Any, negative: Any) -> Any:
    return COLUMNS_A_NEURON * neuron + negative


def neuron_of(column: Any) -> Any:
    return column // COLUMNS_A_NEURON


def sign_of(column: Any) -> Any:
    """+1 or -1."""
    return 1 - 2 * (column % COLUMNS_A_NEURON)


def opposite(column: Any) -> Any:
    """The same neuron's other column."""
    return column ^ 1


def array_shape(neurons: int) -> tuple[int, int]:
    """The rows and columns of an array, or of a tile, for this many neurons."""
    return neurons, COLUMNS_A_NEURON * neurons
