"""What this machine has, what that supports, and how to mend it."""

import shutil
from dataclasses import dataclass

import numpy as np

from spicesn.base.errors import SimulationError
from spicesn.devices.hp import Hp
from spicesn.engines.ngspice.trace import trace_device
from spicesn.experiment.tools import versions
from spicesn.spice.library import install_command
from spicesn.spice.ngspice import Ngspice


@dataclass(frozen=True)
class Finding:
    subject: str
    detail: str
    ok: bool = True
    required: bool = True


def examine() -> list[Finding]:
    findings = [Finding("Python packages", ", ".join(f"{name} {number}" for name, number in versions().items()))]
    try:
        with Ngspice() as ngspice:
            findings.append(Finding("ngspice library", f"version {ngspice.version}, {ngspice.library}"))
            findings.append(_exact_answer(ngspice))
            klu = "present" if ngspice.has_klu else "absent, so arrays with wires are slower; ngspice 42 brought it"
            findings.append(Finding("KLU solver", klu, ngspice.has_klu, required=False))
    except SimulationError as error:
        findings.append(Finding("ngspice library", str(error), ok=False))
    program = shutil.which("ngspice")
    detail = program or f"not on PATH; only exported decks need it. Install it with: {install_command()}"
    return [*findings, Finding("ngspice program", detail, bool(program), required=False)]


def _exact_answer(ngspice: Ngspice) -> Finding:
    """Under the Biolek window with p = 1, x = tanh(k q + atanh x0) while the current is positive."""
    device, times = Hp(), np.linspace(0, 0.5, 201)
    current, state = trace_device(ngspice, device.part(), times, np.ones_like(times), 0.2).T
    k = device.mobility * device.r_on / device.thickness**2
    error = abs(state[-1] - np.tanh(k * np.trapezoid(current, times) + np.arctanh(0.2)))
    detail = f"a memristor is {error:.0e} from its exact solution"
    return Finding("Co-simulation", detail if error < 1e-5 else f"{detail}. Try another ngspice build.", error < 1e-5)
