"""Users' subcircuits, read in their own dialect and written anew in plain ngspice.

None of a user's text reaches ngspice: only numbers, made-up names and the elements in `elements.py`.
"""

from spicesn.spice.subcircuits.block import Block, Flat, read_block

__all__ = ["Block", "Flat", "read_block"]
