"""The models on both engines, against closed forms and against SciPy's integration of the published equations."""

import math
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, optimize, sparse
from scipy.integrate import solve_ivp

import spicesn
from spicesn.chip.mapping import Levels, map_weights
from spicesn.design.hardware import Array
from spicesn.devices import MODELS
from spicesn.devices.hp import Hp
from spicesn.devices.switch import Switch
from spicesn.engines.ngspice.trace import trace_device
from spicesn.lab.hysteresis import hysteresis_loops
from spicesn.spice.ngspice import Ngspice

both_engines = pytest.mark.parametrize("engine", ["ngspice", "native"])
R_OFF, SPAN, K = 16e3, 15.9e3, 1e4


def design(engine="native", **device):
    return spicesn.load_design(overrides={"engine": engine, "device": device})


def flux(times, volts):
    return integrate.cumulative_trapezoid(volts, times, initial=0)


def state_after(state_at, webers):
    """Solve flux = the integral of R dq, given the state as a function of the charge."""

    def missing(charge):
        return integrate.quad(lambda q: R_OFF - SPAN * state_at(q), 0, charge, epsabs=1e-13)[0] - webers

    return state_at(optimize.brentq(missing, 0, math.copysign(1e-3, webers), xtol=1e-18))


def biolek_up(x0):
    return lambda q: math.tanh(K * q + math.atanh(x0))


def biolek_down(x0):
    return lambda q: 2 / (1 + (2 / x0 - 1) * math.exp(-2 * K * q))


def vteam(x, v, k_on=-80):
    rate = 4.03e-8 * (v / 0.5 - 1) if v > 0.5 else k_on * (v / -0.53 - 1) ** 3 if v < -0.53 else 0
    return v / (100 + 2400 * x), rate / 10e-9


def yakopcic(x, v, a2=0.17, eta=1):
    g = 4000 * (math.exp(v) - math.exp(0.16)) if v > 0.16 else -4000 * max(math.exp(-v) - math.exp(0.15), 0)
    if eta * v > 0:
        f = math.exp(-(x - 0.3)) * ((0.3 - x) / 0.7 + 1) if x >= 0.3 else 1
    else:
        f = math.exp(5 * (x - 0.5)) * x / 0.5 if x <= 0.5 else 1
    return (0.17 if v >= 0 else a2) * x * math.sinh(0.05 * v), eta * g * f


def hp(window):
    return lambda x, v: (i := v / (R_OFF - SPAN * x), K * i * window(x, i))


CASES = {
    "vteam": ({"model": "vteam", "k_on": -1e-7}, partial(vteam, k_on=-1e-7), 0.2),
    "yakopcic": ({"model": "yakopcic"}, yakopcic, 2e-4),
    "asymmetric": ({"model": "yakopcic", "a2": 0.05, "eta": -1}, partial(yakopcic, a2=0.05, eta=-1), 2e-4),
    "prodromakis": (
        {"window": "prodromakis", "p": 2.5, "j": 1.5},
        hp(lambda x, i: 1.5 * (1 - ((x - 0.5) ** 2 + 0.75) ** 2.5)),
        0.3,
    ),
    "odd power": ({"p": 1.5}, hp(lambda x, i: 1 - abs(x - (i < 0)) ** 3), 0.3),
}


@both_engines
def test_no_window_meets_its_solution_on_very_uneven_points(engine):
    times, volts = np.array([5, 5 + 1e-10, 5.1, 5.1 + 1e-8, 5.3, 5.6]), np.array([0, 1, 1, -1, 0.5, 0.9])
    _, _, amps, states = spicesn.trace_device(design(engine, window="none"), (times, volts), 0.3).T
    ohms = np.sqrt((R_OFF - SPAN * 0.3) ** 2 - 2 * SPAN * K * flux(times, volts))
    assert states == pytest.approx((R_OFF - ohms) / SPAN, abs=1e-6)
    assert amps == pytest.approx(volts / ohms, rel=1e-5, abs=1e-12)


@both_engines
def test_biolek_turns_round_between_two_points(engine):
    top = state_after(biolek_up(0.2), 0.5)
    traced = spicesn.trace_device(design(engine), ([0, 1.6], [1, -0.6]), 0.2)
    assert traced[:, 3] == pytest.approx([0.2, state_after(biolek_down(top), -0.18)], abs=1e-6)


@both_engines
def test_joglekar_meets_its_solution(engine):
    times, volts = np.array([0, 0.5, 0.7, 1.5]), np.array([0, 1.2, 0, -1])
    exact = [state_after(lambda q: 1 / (1 + 3 * math.exp(-4 * K * q)), webers) for webers in flux(times, volts)]
    traced = spicesn.trace_device(design(engine, window="joglekar"), (times, volts), 0.25)
    assert traced[:, 3] == pytest.approx(exact, abs=2e-6)


@both_engines
@pytest.mark.parametrize("case", CASES)
def test_models_meet_scipy_across_thresholds(engine, case):
    keys, law, seconds = CASES[case]
    times, volts = seconds * np.array([0, 1, 1.1, 2, 3]), np.array([0, 1, 0.2, -1, 0.52])
    exact = integrate.solve_ivp(
        lambda t, x: [law(x[0], np.interp(t, times, volts))[1]],
        times[[0, -1]],
        [0.4],
        t_eval=times,
        rtol=1e-11,
        atol=1e-12,
        max_step=seconds / 50,
    ).y[0]
    _, _, amps, states = spicesn.trace_device(design(engine, **keys), (times, volts), 0.4).T
    assert np.ptp(exact) > 0.1
    assert states == pytest.approx(exact, abs=3e-6)
    assert amps == pytest.approx([law(x, v)[0] for x, v in zip(exact, volts, strict=True)], rel=1e-5, abs=1e-12)


@both_engines
@pytest.mark.parametrize("model", ["vteam", "yakopcic"])
def test_a_hard_drive_parks_the_state_at_an_end(engine, model):
    drive = [0, 0.1, 0.1 + 1e-12, 10], [-1, -1, 2, 2]
    assert spicesn.trace_device(design(engine, model=model), drive, 0.5)[:, 3] == pytest.approx(
        [0.5, 0, 0, 1], abs=1e-6
    )


@both_engines
@pytest.mark.parametrize("volts", [[1, 1], [1, -1]])  # the second would be back in range by its last point
def test_leaving_the_range_is_an_error(engine, volts):
    with pytest.raises(spicesn.SimulationError, match=r"left \[0, 1\]"):
        spicesn.trace_device(design(engine, window="none"), ([0, 2], volts), 0.3)


@both_engines
def test_a_drive_of_ten_years_meets_the_closed_form(engine):
    volts, seconds = 1e-9, 3e8
    state = spicesn.trace_device(design(engine, window="none"), ([0, seconds], [volts, volts]), 0.2)[-1, 3]
    assert 16e3 - 15.9e3 * state == pytest.approx(np.sqrt(12820**2 - 2 * 15.9e3 * 1e4 * volts * seconds), rel=1e-5)


@both_engines
def test_a_state_lost_at_a_window_s_end_is_an_error(engine):
    with pytest.raises(spicesn.SimulationError, match=r"rounding|refined"):
        spicesn.trace_device(design(engine, window="joglekar"), ([0, 2], [1, -1]), 0.5)


@pytest.mark.parametrize("case", CASES)
def test_compiled_verilog_a_gives_the_published_equations(case, tmp_path, monkeypatch):
    verilogae = pytest.importorskip("verilogae")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    keys, law, _ = CASES[case]
    spicesn.verilog_a(design(**keys), tmp_path / "device.va")
    module = verilogae.load(str(tmp_path / "device.va"))
    x, v = np.random.default_rng(0).uniform([0.01, -1.5], [0.99, 1.5], (200, 2)).T.copy()
    for name, exact in zip(("amps", "rate"), np.transpose(list(map(law, x, v))), strict=True):
        function = module.functions[name]
        values = {parameter: module.modelcard[parameter].default for parameter in function.parameters}
        compiled = function.eval(temperature=300.0, voltages={"br_x": x, "br_topbottom": v}, **values)
        assert compiled == pytest.approx(exact, rel=1e-9, abs=1e-18)


def test_verilog_a_starts_at_x0_where_the_initial_value_of_an_integral_is_dropped(tmp_path, monkeypatch):
    """verilogae compiles the rate but runs no transient, so SciPy stands for the simulator's idt, from 0."""
    verilogae = pytest.importorskip("verilogae")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    text = spicesn.verilog_a("quickstart", tmp_path / "device.va")
    module = verilogae.load(str(tmp_path / "device.va"))
    rate, contribution = module.functions["rate"], re.search(r"V\(x\) <\+ (.*);", text)[1]
    values = {parameter: module.modelcard[parameter].default for parameter in rate.parameters}

    def state(integral):
        return eval(contribution, {"x0": 0.3, "rate": None, "idt": lambda rate, initial: integral})

    def slope(time, integral):
        return rate.eval(temperature=300.0, voltages={"br_x": state(integral), "br_topbottom": np.ones(1)}, **values)

    assert state(solve_ivp(slope, (0, 0.5), [0.0], rtol=1e-9).y[0, -1]) == pytest.approx(0.7724, abs=5e-5)


@pytest.mark.parametrize("case", CASES)
def test_no_name_in_verilog_a_shadows_a_discipline_or_a_nature(case):
    disciplines = "logic ddiscrete electrical voltage current magnetic thermal kinematic rotational"
    natures = "Current Charge Voltage Flux Temperature Power Position Velocity Force I Q V Phi Temp Pwr Pos Vel F"
    declared = set(re.findall(r"\breal (\w+)", spicesn.verilog_a(design(**CASES[case][0]))))
    assert "x0" in declared and not declared & {*disciplines.split(), *natures.split()}


def test_a_new_file_is_a_new_model(tmp_path):
    assert {"hp", "vteam", "yakopcic"} <= set(MODELS) and "switch" not in MODELS
    example = (Path(__file__).parents[1] / "docs/devices.md").read_text().split("```python\n")[-1].split("```")[0]
    for part in ("base", "devices"):
        shutil.copytree(Path(spicesn.__file__).parent / part, tmp_path / "spicesn" / part)
    (tmp_path / "spicesn/__init__.py").touch()
    (tmp_path / "spicesn/devices/linear.py").write_text(example)
    code = "from spicesn.devices import MODELS; print(*MODELS['linear']().conductance_range())"
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert [float(word) for word in printed.stdout.split()] == pytest.approx([0, 3e-4])


@pytest.mark.parametrize(
    ("keys", "named"),
    [({"model": "vteam", "r_on": "3k"}, "r_off"), ({"model": "vteam", "v_on": 0.5}, "v_on"), ({"j": 2}, "prodromakis")],
)
def test_impossible_keys_are_refused(keys, named):
    with pytest.raises(spicesn.InputError, match=named):
        design(**keys)


@pytest.mark.parametrize(
    ("array", "highest", "microsiemens"),
    [
        ({}, 8.5e-3, [50, 75]),
        ({"mapping": "pair"}, 8.5e-3, [50 + 100 * 2 / 3, 50, 150, 50]),
        ({"mapping": "pair", "g_max": 9e-6}, 8.5e-3, [7, 3, 9, 3]),
        ({}, 15e-6, [8, 12]),
    ],
)
def test_a_range_from_zero_gets_usual_conductances(array, highest, microsiemens):
    mapping = map_weights(sparse.csr_array([[0.4, -0.6]]), Array(**array), Levels(0.0, highest))
    assert 1e6 * mapping.conductance == pytest.approx(microsiemens)


def test_loops_open_for_any_device_that_can_move():
    moving = [Hp(window="none"), Hp(window="none", r_on=15e3), Hp(mobility=1e-6), MODELS["yakopcic"]()]
    moving.append(MODELS["vteam"](v_on=-3, v_off=2.5))
    with Ngspice() as ngspice:
        for device in [*moving, Hp(mobility=0), Switch(base=Hp(), switch_voltage=0.05, switch_ratio=1.5)]:
            loops = hysteresis_loops(partial(trace_device, ngspice), device.part())
            assert np.isfinite(loops).all()
            assert (np.ptp(loops[0, :, 3]) > 0.05) == (device in moving)


@pytest.mark.parametrize(("model", "engine"), [("vteam", "ngspice"), ("yakopcic", "ngspice"), ("yakopcic", "native")])
def test_a_whole_reservoir_with_wires_follows_the_ideal_one(model, engine):
    lengths = {"washout": 20, "train_steps": 60, "forecasts": 1, "forecast_steps": 5, "resync_steps": 5}
    keys = {"reservoir.neurons": 8, "signal": lengths, "array.row_wire": 0.5, "array.column_wire": 0.3}
    run = spicesn.run(spicesn.load_design("quickstart-chen", {"device.model": model, "engine": engine, **keys}))
    assert (run.results.agreement or run.results.convergence) is not None
    assert 0 < run.results.state_error_max < 0.05
    assert run.results.conductance_change_max < 1e-9  # it is read below its thresholds
