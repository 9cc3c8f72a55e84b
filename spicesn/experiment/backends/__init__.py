"""The circuit engines, each with all that is particular to it: how it runs a chip, checks itself, and what it costs."""

from spicesn.design import Design
from spicesn.experiment.backends.backend import Backend, CircuitRun
from spicesn.experiment.backends.native import NativeBackend
from spicesn.experiment.backends.ngspice import NgspiceBackend

_BACKENDS: dict[str, Backend] = {"ngspice": NgspiceBackend(), "native": NativeBackend()}


def backend_of(design: Design) -> Backend:
    return _BACKENDS[design.engine]


__all__ = ["Backend", "CircuitRun", "backend_of"]
