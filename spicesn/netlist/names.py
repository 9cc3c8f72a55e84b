"""The stable names of a deck's nodes and instances. They are documented: designers probe them."""

from spicesn.base.types import Ints
from spicesn.chip import Layout


def column(index: int) -> str:
    """'3p' for the + column of neuron 3, '3n' for its - column."""
    return f"{index // 2}{'pn'[index % 2]}"


def row_node(row: int, tile_column: int) -> str:
    return f"row{row}_t{tile_column}"


def column_node(index: int, tile_row: int) -> str:
    return f"col{column(index)}_t{tile_row}"


def column_current(index: int, tile_row: int) -> str:
    return f"v.x{column_node(index, tile_row)}.vsense#branch"


def devices(layout: Layout, cells: Ints | slice = slice(None)) -> list[str]:
    """'m3p_7' for the memristor from row 7 to the + column of neuron 3."""
    places = zip(layout.row[cells].tolist(), layout.column[cells].tolist(), strict=True)
    return [f"m{column(index)}_{row}" for row, index in places]


def device_states(layout: Layout, cells: Ints | slice = slice(None)) -> list[str]:
    return [f"x{name}.x" for name in devices(layout, cells)]
