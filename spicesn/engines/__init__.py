"""What computes the states: the ideal equations, or the circuit."""
