"""The two circuit engines against the ideal ESN, against independent integration, and against each other."""

import subprocess

import numba
import numpy as np
import psutil
import pytest
from conftest import Bench, tiny
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import nodal_solve
from scipy.integrate import solve_ivp

import spicesn
from spicesn.base.threads import one_numba_thread
from spicesn.engines.native import threads
from spicesn.engines.native.engine import NativeEngine
from spicesn.spice.deck import Deck, Resolution
from spicesn.spice.ngspice import Ngspice


@pytest.mark.parametrize("mapping", ["single", "pair"])
def test_a_fast_clock_gives_the_ideal_states_and_a_slow_one_does_not(ngspice, mapping):
    def error(period):
        keys = {"reservoir.noise": 0, "clock.period": period, "array.mapping": mapping}
        bench = Bench(spicesn.load_design("quickstart", keys), steps=200)
        return abs(bench.ngspice(ngspice) - bench.ideal()).max()

    assert error("10 ns") < 1e-5
    assert error("100 us") > 1e-3


@pytest.mark.parametrize("keys", [{"reservoir.noise_at": "activation"}, {"reservoir.weights": "switching"}, {}])
def test_circuits_get_the_ideal_esn_s_noise_and_switching(ngspice, keys):
    bench = Bench(tiny({"reservoir.noise": 0.02} | keys))
    assert abs(bench.ngspice(ngspice) - bench.ideal()).max() < 1e-5
    assert abs(bench.native() - bench.ideal()).max() < 1e-5


def test_a_very_slow_clock_matches_scipy_on_both_engines(ngspice):
    bench = Bench(tiny({"clock.period": 0.1, "device.p": 2, "reservoir.noise": 0}))
    chip, n = bench.chip, bench.network
    row, column, x = chip.layout.row, chip.layout.column, np.zeros(8)
    states, exact = chip.cells.states, []

    def current(states):
        return 0.1 * x[row] / (16e3 - 15.9e3 * states)

    for u in bench.inputs:
        window = lambda states: 1 - (states - (current(states) < 0)) ** 4  # noqa: E731
        states = solve_ivp(lambda t, s: 1e4 * current(s) * window(s), (0, 0.1), states, rtol=1e-10, atol=1e-12).y[:, -1]  # noqa: B023
        net = np.bincount(column // 2, current(states) * (1 - 2 * (column % 2)))
        x = (1 - n.leak) * x + n.leak * np.tanh(net * chip.amplifiers.feedback_resistance / 0.1 + n.w_in @ u + n.bias)
        exact.append(x)
    assert abs(states - chip.cells.states).max() > 0.1
    assert abs(bench.native() - exact).max() < 2e-5
    assert abs(bench.ngspice(ngspice, level=4) - exact).max() < 2e-5


def test_ragged_tiles_with_unequal_wires_match_a_nodal_solve(ngspice):
    bench = Bench(tiny({"array.tile": 5, "array.row_wire": 90, "array.column_wire": 25, "reservoir.noise": 0}), steps=4)
    chip, n, x = bench.chip, bench.network, np.zeros(8)
    ohms = np.full((8, 16), np.inf)
    ohms[chip.layout.row, chip.layout.column] = 1 / chip.cells.target
    for u, native, spice in zip(bench.inputs, bench.native(), bench.ngspice(ngspice), strict=True):
        amps = np.zeros(16)
        for rows in (slice(0, 5), slice(5, 8)):
            for columns in (slice(0, 10), slice(10, 16)):
                amps[columns] += nodal_solve(ohms[rows, columns], 90, 25, x[rows])[0]
        drive = (amps[::2] - amps[1::2]) * chip.amplifiers.feedback_resistance
        x = (1 - n.leak) * x + n.leak * np.tanh(drive + n.w_in @ u + n.bias)
        assert abs(native - x).max() < 1e-6 and abs(spice - x).max() < 1e-6
    assert abs(bench.ideal()[-1] - x).max() > 1e-2


def test_the_quickstart_with_wires_on_whichever_solver_ngspice_has(ngspice):
    bench = Bench(
        tiny({"reservoir.neurons": 64, "reservoir.density": 0.0625, "array.row_wire": 0.5, "array.column_wire": 0.5})
    )
    assert abs(bench.native() - bench.ngspice(ngspice)).max() < 1e-6


@settings(max_examples=25)
@given(
    st.fixed_dictionaries(
        {
            "seed": st.integers(0, 99),
            "reservoir.neurons": st.integers(1, 11),
            "reservoir.density": st.sampled_from([0.01, 0.3, 0.6]),  # the lowest leaves rows empty
            "reservoir.self_loops": st.booleans(),
            "array.mapping": st.sampled_from(["single", "pair"]),
            "array.tile": st.integers(1, 12),
            "array.row_wire": st.sampled_from([0, 0.5, 300]),
            "array.column_wire": st.sampled_from([0, 2, 70]),
            "clock.period": st.sampled_from([1e-8, 1e-6, 1e-4, 1e-2]),
        }
    )
)
def test_the_engines_agree_on_random_designs(ngspice, keys):
    try:
        bench = Bench(tiny(keys), steps=15)
    except spicesn.InputError as error:
        assert "eigenvalue" in str(error)
    else:
        assert abs(bench.native() - bench.ngspice(ngspice, level=2)).max() < 1e-4


@pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two threads")
@pytest.mark.parametrize("wire", [0, 0.5])
def test_the_number_of_threads_changes_no_bit(wire):
    keys = {"reservoir.neurons": 600, "reservoir.density": 0.02, "array.row_wire": wire, "clock.period": 1e-5}
    bench = Bench(tiny(keys), steps=10)

    def threads_that_worked():
        return bench.engine._bench.rows.any(axis=1).sum()  # each copies the held states to a row of its own

    threaded, consumption = bench.native(), bench.engine.consumption
    assert threads_that_worked() >= 2
    with one_numba_thread():
        assert np.array_equal(bench.native(), threaded) and bench.engine.consumption == consumption
    assert threads_that_worked() == 1
    assert abs(threaded - bench.ideal()).max() < (0.1 if wire else 1e-3)


def test_ngspice_starts_no_threads_for_transistors():
    transistors = [f"M{k} gate gate 0 0 n w=1u l=1u" for k in range(8)]
    lines = [
        "* BSIM4, which ngspice loads in parallel",
        ".model n nmos level=14",
        *transistors,
    ]
    with Ngspice() as ngspice:
        worker = psutil.Process(ngspice._process.pid)
        before = worker.num_threads()
        ngspice.start(
            Deck(lines, {"gate": ["gate"]}, {"amps": ["vgate#branch"]}, 1e-6, transistors=True), Resolution(3)
        )
        assert ngspice.advance(np.array([1e-6]), {"gate": np.ones(1)})["amps"][0, 0] < -1e-6
        assert worker.num_threads() == before


def test_a_chip_resumes_from_its_state():
    keys = {"periphery.amplifier_bandwidth": 5e6, "variation.read_noise": 0.02, "clock.period": 1e-7}
    bench = Bench(tiny(keys))
    whole, first, rest = bench.native(), np.empty((10, 8)), np.empty((15, 8))
    (engine := NativeEngine(bench.chip, bench.chip.power_on)).run(bench.inputs[:10], bench.noise[:10], first)
    NativeEngine(bench.chip, engine.state).run(bench.inputs[10:], bench.noise[10:], rest)
    assert np.array_equal(np.vstack([first, rest]), whole)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"clock.period": "3.3 ms", "array.mapping": "pair", "array.tile": 3, "array.row_wire": 30},
        {"periphery.amplifier_bandwidth": 2e7, "periphery.hold_capacitance": "10f", "variation.read_noise": 0.01},
    ],
)
def test_the_exported_deck_runs_alone_and_gives_the_same_states(ngspice, keys, tmp_path):
    bench = Bench(design := tiny(keys), steps=30)
    bench.inputs = bench.experiment.task.inputs[:30]
    spicesn.make_netlist(design, tmp_path / "deck.cir", steps=30)
    assert subprocess.run(["ngspice", "-b", "deck.cir"], cwd=tmp_path, capture_output=True).returncode == 0
    table = np.loadtxt(tmp_path / "states.txt")
    assert np.allclose(table[:, 0], design.clock.period * np.arange(1, 31), rtol=1e-9, atol=0)
    assert abs(table[:, 1:] / 0.1 - bench.ngspice(ngspice, level=3)).max() < 3e-5


def test_an_exported_deck_that_ends_early_says_so(tmp_path):
    broken = spicesn.make_netlist(tiny()).replace("Vbias", "Bfault fault 0 v=time > 1e-6 ? -1 - v(fault)^2 : 0\nVbias")
    (tmp_path / "deck.cir").write_text(broken)
    assert subprocess.run(["ngspice", "-b", "deck.cir"], cwd=tmp_path, capture_output=True).returncode == 1
    assert not (tmp_path / "states.txt").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"device.r_on": "15k"}, r"ratio of 1\.5.*15 kohm to 16 kohm"),
        ({"array.g_max": "20m"}, r"array\.g_max.*100 ohm to 16 kohm"),
        ({"array.g_max": "70u"}, r"array\.g_max.*between 93\.75 uS"),
    ],
)
def test_a_weight_that_the_device_cannot_hold_is_an_error(keys, message):
    with pytest.raises(spicesn.InputError, match=message):
        Bench(tiny(keys))


@pytest.mark.parametrize("crowded", [False, True])
def test_threads_are_used_while_they_are_faster_whatever_the_caller_does_between_steps(monkeypatch, crowded):
    clock, alone = [0.0], []

    def kernel(states):
        alone.append(chooser._alone)
        clock[0] += 2 if alone[-1] else 10 if crowded else 1
        return 0

    monkeypatch.setattr(threads, "perf_counter", lambda: clock[0])
    chooser = threads.ThreadChooser(kernel)
    for step in range(2000):
        clock[0] += 1e6 * (step % 500 == 100)
        chooser([None])
    assert np.mean(alone) == pytest.approx(float(crowded), abs=0.1)
