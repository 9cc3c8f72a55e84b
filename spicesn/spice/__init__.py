"""ngspice through PySpice, in a worker process that runs any deck."""
