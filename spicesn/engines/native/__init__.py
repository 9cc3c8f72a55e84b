"""The native engine: the same `Chip` as ngspice's, solved by compiled loops that use its structure."""
