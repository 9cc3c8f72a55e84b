"""What `import spicesn` offers. Every command is one of these calls."""

from spicesn.api.crossbar import Crossbar
from spicesn.api.runs import doctor, init, load_run, make_netlist, rebuild_report, run, save, verify
from spicesn.base.errors import InputError, SimulationError, SpicesnError
from spicesn.design import Design, load_design, preset_names
from spicesn.store.run import Run

__all__ = [
    "Crossbar",
    "Design",
    "InputError",
    "Run",
    "SimulationError",
    "SpicesnError",
    "doctor",
    "init",
    "load_design",
    "load_run",
    "make_netlist",
    "preset_names",
    "rebuild_report",
    "run",
    "save",
    "verify",
]
