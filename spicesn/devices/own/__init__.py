"""The user's own subcircuit as the memristor, measured in ngspice."""
