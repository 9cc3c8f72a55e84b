"""The baseline: the reservoir as a designer would first write it for ngspice.

A five-element memristor subcircuit, pulse clocks, a PWL input, default tolerances, one batch transient.
"""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from spicesn.chip import Chip

MEMRISTOR = """\
.subckt memristor p n x0=0.5
Gx 0 x value={10000*i(Em)*(1-pow(v(x)-u(-i(Em)),2))}
Cx x 0 1 ic={x0}
Rx x 0 1T
Em p a value={-i(Em)*v(x)*15900}
Ro a n 16000
.ends"""


def deck(chip: Chip, inputs: np.ndarray) -> str:
    t, volts, network = chip.period, chip.read_voltage, chip.network
    points = " ".join(f"{(n + 0.01) * t:.9g} {v:.12g} {(n + 1) * t:.9g} {v:.12g}" for n, v in enumerate(volts * inputs))
    lines = ["* textbook reservoir", MEMRISTOR, f"Vu u 0 pwl(0 0 {points})"]
    lines += [f"V{k} clk{k} 0 pulse(0 1 {d * t} {t / 100} {t / 100} {0.4 * t} {t})" for k, d in ((1, 0.05), (2, 0.55))]
    for row, column, state in zip(chip.layout.row, chip.layout.column, chip.cells.states, strict=True):
        lines.append(f"X{column // 2}_{row} x{row} {'pn'[column % 2]}{column // 2} memristor x0={state:.15g}")
    switch, leak, ohms = 50e-12 / t, network.leak, chip.amplifiers.feedback_resistance
    for i, (w_in, bias) in enumerate(zip(network.w_in[:, 0], network.bias, strict=True)):
        drive = f"((i(Vp{i})-i(Vn{i}))*{ohms}+{w_in}*v(u))/{volts}+{bias}"
        lines += [
            f"Vp{i} p{i} 0 0",
            f"Vn{i} n{i} 0 0",
            f"Bs{i} 0 s{i} i={switch}*v(clk1)*({1 - leak}*v(x{i})+{leak * volts}*tanh({drive})-v(s{i}))",
            f"Cs{i} s{i} 0 1p ic=0",
            f"Bh{i} 0 h{i} i={switch}*v(clk2)*(v(s{i})-v(h{i}))",
            f"Ch{i} h{i} 0 1p ic=0",
            f"E{i} x{i} 0 h{i} 0 1",
        ]
    probes = " ".join(f"v(x{i})" for i in range(network.neurons))
    control = [f"save {probes}", f"tran {t / 8} {len(inputs) * t} uic", "rusage all", f"wrdata states.txt {probes}"]
    return "\n".join([*lines, ".control", *control, ".endc", ".end"])


def simulate(chip: Chip, inputs: np.ndarray) -> tuple[float, np.ndarray]:
    """ngspice's own transient time for a step, without start-up; and the states."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "deck.cir").write_text(deck(chip, inputs))
        log = subprocess.run(["ngspice", "-b", "deck.cir"], cwd=folder, capture_output=True, text=True).stdout
        table = np.loadtxt(Path(folder, "states.txt"))
    held = table[np.searchsorted(table[:, 0], (np.arange(len(inputs)) + 0.98) * chip.period), 1::2]
    return float(re.findall(r"Transient analysis time[^=]*= *([\d.e+-]+)", log)[0]) / len(
        inputs
    ), held / chip.read_voltage
