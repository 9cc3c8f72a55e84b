"""Energy and peak current on both engines, against the sources' own currents in plain ngspice."""

import re
import subprocess

import numpy as np
import pytest
from conftest import Bench, tiny

import spicesn
from spicesn.netlist.replay import replay_text
from spicesn.spice.deck import Resolution

STEPS = 8
WIRES = {"array.row_wire": 60, "array.column_wire": 90}
LIFTED = {"periphery.amplifier_gain": 10, "periphery.amplifier_offset": 0.02}
DROOP = {"periphery.hold_droop": 4e6}
CHIPS = {
    "merged columns": {"array.mapping": "pair"},
    "tiles": {"array.tile": 3, "periphery.amplifier_swing": 0.1},
    "wires": WIRES | {"array.tile": 5, "array.unused": "passive", "periphery.driver_resistance": 200},
    "column wires alone": {"array.column_wire": 300, "array.unused": "passive"},
    "finite gain": {"periphery.amplifier_gain": 10},
    "offsets": {"periphery.amplifier_offset": 0.05, "array.tile": 5},
    "droop": DROOP,
    "droop and bandwidth": DROOP | {"periphery.amplifier_bandwidth": 1e7},
    "moving devices": {"clock.period": 1.0},
    "moving devices and droop": {"clock.period": 0.1, "periphery.hold_droop": 20},
    "three inputs": WIRES | LIFTED | {"signal.column": [1, 2, 3], "array.tile": 3, "variation.read_noise": 0.05},
}


def plain_ngspice(bench, folder):
    """Time; and the power and the summed sizes of the currents of every source in the exported deck's array."""
    deck = replay_text(bench.chip, bench.inputs, bench.noise, Resolution(3)).partition("\n.save")[0]
    sources = [
        (node, f"e.{name.lower()}.ebuffer") for name, node in re.findall(r"(?m)^(X\w+) (\w+) \w+ row_driver", deck)
    ]
    sources += [(node, f"v{node}") for node in re.findall(r"(?m)^V(in\d+|bias) ", deck)]
    vectors = " ".join(f"v({node}) {name}#branch" for node, name in sources)
    period = bench.chip.period
    control = f"tran {period / 200} {STEPS * period} 0 {period / 200} uic\nwrdata out.txt {vectors}\nquit 0"
    (folder / "deck.cir").write_text(f"{deck}\n.control\nset wr_singlescale\nset numdgt=12\n{control}\n.endc\n.end\n")
    subprocess.run(["ngspice", "-b", "deck.cir"], cwd=folder, capture_output=True, check=True)
    table = np.loadtxt(folder / "out.txt")
    time, volts, amps = table[:, 0], table[:, 1::2], table[:, 2::2]
    assert time[-1] == pytest.approx(STEPS * period)
    return time, -(volts * amps).sum(axis=1), abs(amps).sum(axis=1)


@pytest.mark.parametrize("chip", CHIPS)
def test_both_engines_meter_what_the_sources_deliver(ngspice, chip, tmp_path):
    bench = Bench(tiny({"reservoir.input_scale": 0.5} | CHIPS[chip]), STEPS)
    bench.inputs = bench.inputs * np.array([1, -0.5, 2])[: bench.network.w_in.shape[1]]
    time, watts, amps = plain_ngspice(bench, tmp_path)
    # The native engine stops at its last sample, half a period before ngspice does.
    for simulate, periods in ((bench.native, STEPS - 0.5), (lambda: bench.ngspice(ngspice, level=5), STEPS)):
        simulate()
        within = time <= periods * bench.chip.period * (1 + 1e-9)
        joules, peak = bench.engine.consumption
        assert joules == pytest.approx(np.trapezoid(watts[within], time[within]) / periods, rel=1e-3, abs=0)
        assert peak == pytest.approx(amps[within].max(), rel=5e-3)


def test_a_run_in_ngspice_takes_time_steps_that_resolve_the_droop():
    keys = {"periphery.hold_droop": 2e5, "reservoir.spectral_radius": 0.5, "reservoir.input_scale": 0.3}
    keys["signal.target"] = 2  # so that both engines get the same input
    native, spice = (spicesn.run(tiny(keys | {"engine": engine})).results.energy for engine in ("native", "ngspice"))
    assert spice.array_joules == pytest.approx(native.array_joules, rel=2e-3, abs=0)


def test_the_quickstart_s_input_and_bias_rows_take_more_than_its_devices():
    run = spicesn.run(spicesn.load_design("quickstart", {"engine": "native"}))
    assert run.results.energy.array_joules == pytest.approx(21e-12 + 50.6e-12, rel=0.01, abs=0)
