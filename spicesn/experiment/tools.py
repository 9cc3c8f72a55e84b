"""The versions that a result names."""

import platform
from importlib.metadata import version

from spicesn import __version__
from spicesn.design import Design
from spicesn.experiment.backends import backend_of
from spicesn.spice.ngspice import Ngspice


def versions(ngspice: Ngspice | None = None) -> dict[str, str]:
    found = {name: version(name) for name in ("PySpice", "NumPy", "SciPy", "numba")}
    if ngspice:
        found["ngspice"] = str(ngspice.version)
    return {"spicesn": __version__, "Python": platform.python_version(), **found}


def engine_versions(design: Design) -> dict[str, str]:
    """For a result whose own ngspice workers have ended."""
    if not backend_of(design).is_ngspice:
        return versions()
    with Ngspice() as ngspice:
        return versions(ngspice)
