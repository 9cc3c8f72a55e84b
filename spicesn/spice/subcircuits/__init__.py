"""Users' subcircuits, read in their own dialect and written anew in plain ngspice.

None of a user's text reaches ngspice: only numbers, made-up names and the elements in `elements.py`.
"""

from spicesn.spice.subcircuits.block import Block, Flat, pin_node, read_block
from spicesn.spice.subcircuits.cards import digest, included_files

__all__ = ["Block", "Flat", "digest", "included_files", "pin_node", "read_block"]
