"""Why a circuit run can be trusted: ngspice against itself, and the native engine against ngspice."""
