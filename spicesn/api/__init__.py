"""What `import spicesn` offers. Every command is one of these calls."""

from spicesn.api.crossbar import Crossbar
from spicesn.api.devices import check_device, fit_device, fit_variation, trace_device, verilog_a
from spicesn.api.notebook import Run, Study
from spicesn.api.runs import doctor, init, load_run, make_netlist, rebuild_report, run, save, verify
from spicesn.api.studies import budget, chip_yield, limit, paper, sweep, tune
from spicesn.base.errors import InputError, SimulationError, SpicesnError
from spicesn.design import Design, load_design, preset_names

__all__ = [
    "Crossbar",
    "Design",
    "InputError",
    "Run",
    "SimulationError",
    "SpicesnError",
    "Study",
    "budget",
    "check_device",
    "chip_yield",
    "doctor",
    "fit_device",
    "fit_variation",
    "init",
    "limit",
    "load_design",
    "load_run",
    "make_netlist",
    "paper",
    "preset_names",
    "rebuild_report",
    "run",
    "save",
    "sweep",
    "trace_device",
    "tune",
    "verify",
    "verilog_a",
]
