"""Measure, and write docs/benchmarks.md.

    python benchmarks/run.py [NAME]...

With names, only those benchmarks are measured again, and the page keeps its other rows.
"""

import os
import re
import sys
from importlib.metadata import version
from pathlib import Path

# Some machines pin OpenBLAS to an old kernel, which would slow the peers. This must precede NumPy's import.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

import commands  # noqa: E402
import engines  # noqa: E402
import every_job  # noqa: E402
import forecasts  # noqa: E402
import own_parts  # noqa: E402
import random_designs  # noqa: E402

from spicesn.spice.ngspice import Ngspice  # noqa: E402

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
SECTIONS = {
    "Forecasts": (
        "The median, over seeds 0 to 7, of the circuit's median valid steps: steps before the error first exceeds 0.1"
        " standard deviations. Noise is on in training and in forecasts. The presets were tuned on seeds from 1000 up.",
        [forecasts.presets],
    ),
    "Random designs": (
        "Small designs with a random device, mapping, clock, read voltage and non-idealities, each run natively with"
        " ngspice's check. `benchmarks/random_designs.py` draws them from a seed that no debugging has used.",
        [random_designs.random_designs],
    ),
    "A step, beside its peer": (
        "Each pair is timed in turn in one process, and the best rounds are compared. spicesn's steps are in closed"
        " loop, with noise and readout; the peers' have neither. The textbook deck has fan-in 4, and the others 1,000"
        " neurons of fan-in 20. The native engine and `Crossbar` use every core; `Crossbar`'s time includes its"
        " set-up. On a shared virtual machine these ratios move by up to a third from one run to the next.",
        [engines.ngspice_against_textbook, engines.against_reservoirpy, engines.scaling, engines.against_badcrossbar],
    ),
    "Your own parts": (
        "The memristor and the op-amp are in `benchmarks/parts`, and the neuron is that of the preset"
        " `transistor-neuron`. The two engines are timed in turn, and ngspice with its longest time steps,"
        " which flatters it. States are compared with time steps 32 times shorter. At these presets' clock of 100 ns"
        " the op-amp does not settle.",
        [own_parts.own_steps, own_parts.own_yield],
    ),
    "Commands": (
        "Wall time, and the peak of the resident memory of all the command's processes together. Virtual machines"
        " of this kind differ in speed by a factor of two.",
        [commands.main_jobs, commands.long_runs, commands.full_verification, commands.paper, commands.monte_carlo],
    ),
    "Every job": (
        "Cold is the first use on a machine, which compiles. A call is the same job in a running Python, without its"
        " report. The small design has 64 neurons; the large one has 2,000, with 20,000 memristors and wires. Both run"
        " natively, and `device trace` runs in ngspice. Drives, sweeps and cell lists have 1,000 or 100,000 rows, and"
        " series ten times as many; a call finds the series already read.",
        [every_job.every_job],
    ),
}


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    with Ngspice() as ngspice:
        peers = ", ".join(f"{name} {version(name)}" for name in ("reservoirpy", "badcrossbar", "numba", "NumPy"))
        return f"{os.cpu_count()} cores of an {processor}, with ngspice {ngspice.version}, {peers}"


def main(names: list[str]) -> None:
    old = PAGE.read_text().splitlines() if PAGE.exists() else []
    lines = ["# Benchmarks", "", f"`make benchmarks` writes this page, in about an hour. Measured on {machine()}."]
    for title, (method, benchmarks) in SECTIONS.items():
        lines += ["", f"## {title}", "", method, "", "| job | measured | target |", "|---|---|---|"]
        for benchmark in benchmarks:
            mark = f"<!-- {benchmark.__name__} -->"
            if names and benchmark.__name__ not in names:
                lines += [line for line in old if mark in line]
                continue
            for row in benchmark():
                verdict = {None: "", True: ": met", False: ": **missed**"}[row.met]
                lines.append(f"| {row.job} {mark}| {row.figures} | {row.target}{verdict} |")
                print(lines[-1], flush=True)
    PAGE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
