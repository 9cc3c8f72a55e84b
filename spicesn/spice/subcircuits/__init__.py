"""Users' subcircuits, as ngspice reads them.

    cards ─► definitions ─► dialects, formulas ─► ngspice ─► flat, elements ─► block

ngspice never opens a user's file. It is given only those cards of it that describe the chosen subcircuit.
"""

from spicesn.spice.subcircuits.block import Block, read_block
from spicesn.spice.subcircuits.cards import digest, included_files
from spicesn.spice.subcircuits.flat import Flat, pin_node

__all__ = ["Block", "Flat", "digest", "included_files", "pin_node", "read_block"]
