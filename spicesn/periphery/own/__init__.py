"""The user's own op-amp and neuron, measured in ngspice."""
