"""Users' subcircuits, against the built-in model of the same equations and against answers worked out by hand."""

import subprocess
from functools import cache

import numpy as np
import pytest

import spicesn
from spicesn.base.errors import InputError, SimulationError
from spicesn.chip.parts import device_of, parts_of
from spicesn.design import design_text, load_design
from spicesn.engines.ngspice.engine import NgspiceEngine
from spicesn.engines.ngspice.trace import trace_device
from spicesn.experiment.protocol import Experiment
from spicesn.spice.deck import Deck, Resolution
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits import read_block

TINY = {
    "reservoir": {"neurons": 4, "density": 0.5, "spectral_radius": 0.8, "bias": 0.5, "input_scale": 0.5},
    "signal": {"washout": 4, "train_steps": 40, "forecasts": 1, "forecast_steps": 4, "resync_steps": 4},
    "readout.taps": 1,
    "clock.period": 1e-3,  # slow enough for the devices to move
}
STEPS = 20

PSPICE = """* HP with the Biolek window, p = 1
.SUBCKT HP Plus Minus PARAMS: Ron=100 Roff=16K Rinit=11K
+ D=10N uv=1E-14 Vt=1
.FUNC f(x,i)={1-(x-STP(-i))**2}
Gx 0 x VALUE={I(Emem)*uv*Ron/D**2*f(V(x),I(Emem))*Vt}
Cx x 0 1 IC={(Roff-Rinit)/(Roff-Ron)}
Emem Plus aux VALUE={-I(Emem)*V(x)*(Roff-Ron)}
Roff aux Minus {Roff}
.ENDS HP
"""
LTSPICE = """* the same, with a state pin that falls as the state rises
.subckt hp TE BE XSV
.param x0=0.5 ron=100 roff=16k k=10k
.func window(x) {IF(V(TE,BE)>0, 1-pow(x,2), 1+pow(x-1,3)/max(1-x,1n))}
R1 TE BE R=roff-(roff-ron)*(1-V(XSV))
B1 XSV 0 I=1µ*k*I(R1)*window(1-V(XSV)) ; integrated below
C1 XSV 0 1µ Rpar=1e18
.ic V(XSV)={1-x0}
.ends
"""
INTEGRAL = """* the same, from its charge: no node shows the initial state
.subckt hp a b params: x0=0.5
.func x() {x0+V(moved)}
Emoved moved 0 value={SDT(10k*I(Gm)*IF(I(Gm)>0, 1-x()**2, 1-(1-x())**2))}
Xlaw a c law params: ohms=0
Gm c b value={V(c,b)/(16k-15k9*x())}
.ends
.subckt law p n params: ohms=1
R1 p n {ohms}
.ends
"""
OPAMP = """.SUBCKT AMP INP INN VCC VEE OUT PARAMS: GAIN=200
G1 0 MID INP INN 1m
R1 MID 0 {GAIN/1m}
C1 MID 0 1P
E1 OUT 0 VALUE={LIMIT(V(MID), V(VEE), V(VCC))}
.ENDS
"""
OPAMP_PINS = ["in+", "in-", 2.5, "-2.5 V", "out"]
MANNERS = {
    "pspice": (PSPICE, "utf-8-sig", {"initial": "Rinit", "initial_range": ["16k", 100]}),
    "ltspice": (LTSPICE, "utf-16", {}),
    "integral": (INTEGRAL, "utf-8", {}),
}


@pytest.fixture(scope="module")
def ngspice():
    with Ngspice() as running:
        yield running


def with_memristor(folder, text, encoding="utf-8", keys=(), more=()):
    (folder / "own.sub").write_text(text, encoding=encoding)
    device = {"model": "subcircuit", "file": folder / "own.sub", "name": "hp", **dict(keys)}
    return load_design("quickstart", TINY | {"device": device} | dict(more))


def simulate(ngspice, design):
    """The neurons' states, and the conductances at the end."""
    experiment = Experiment.ideal(design)
    chip, states = experiment.build_chip(), np.empty((STEPS, design.reservoir.neurons))
    engine = NgspiceEngine(ngspice, chip, chip.power_on, Resolution(2))
    engine.run(experiment.task.inputs[:STEPS], experiment.noise().take(STEPS), states)
    return states, chip.conductance(engine.state.devices)


@cache
def built_in(ngspice, *keys):
    return simulate(ngspice, load_design("quickstart", TINY | dict(keys)))


def replayed(text, folder):
    (folder / "deck.cir").write_text(text)
    subprocess.run(["ngspice", "-b", "deck.cir"], cwd=folder, check=True, capture_output=True, timeout=60)
    return np.loadtxt(folder / "states.txt")[:, 1:] / 0.1


def flattened(folder, body, mode="auto", before=""):
    (folder / "part.sub").write_text(f"{before}\n.subckt part in out\nRin in 0 1k\n{body}\n.ends\n", encoding="utf-8")
    return read_block(
        load_design("quickstart", {"neuron": {"file": folder / "part.sub", "mode": mode}}).neuron
    ).flatten()


@pytest.mark.parametrize("manner", MANNERS)
def test_memristor_matches_the_built_in_model(ngspice, tmp_path, manner):
    states, conductance = simulate(ngspice, with_memristor(tmp_path, *MANNERS[manner]))
    assert states == pytest.approx(built_in(ngspice)[0], abs=2e-5)
    assert conductance == pytest.approx(built_in(ngspice)[1], rel=2e-5)
    assert abs(states - built_in(ngspice, ("device.mobility", 0))[0]).max() > 1e-4  # so the dynamics counted


def test_capacitance_across_a_device_is_not_taken_for_its_state(ngspice, tmp_path):
    design = with_memristor(tmp_path, INTEGRAL.replace("Xlaw", "Cp a b 20p\nXlaw"), more={"clock.period": 1e-7})
    assert simulate(ngspice, design)[1] == pytest.approx(built_in(ngspice, ("clock.period", 1e-7))[1], rel=1e-4)


def test_device_that_is_open_at_one_end_holds_its_weights(ngspice, tmp_path):
    design = with_memristor(
        tmp_path, ".subckt hp a b x0=0.5\nB1 a b i=1m*x0*v(a,b)\n.ends", more={"array.unused": "passive"}
    )
    assert simulate(ngspice, design)[0] == pytest.approx(built_in(ngspice, ("device.mobility", 0))[0], abs=1e-5)


def test_variation_acts_through_the_wrapper(ngspice, tmp_path):
    keys = {"variation.spread": 0.1, "variation.stuck_off": 0.3, "variation.read_noise": 0.02, "array.row_wire": 20}
    states, _ = simulate(ngspice, with_memristor(tmp_path, *MANNERS["pspice"], more=keys))
    assert states == pytest.approx(built_in(ngspice, *keys.items())[0], abs=2e-5)


def test_whole_run_reports_its_subcircuit_and_runs_no_command(ngspice, tmp_path):
    marker = tmp_path / "marker"
    (tmp_path / "more.inc").write_text(f"*ng_script\n*#shell touch {marker}\n  .CoNtRoL\nshell touch {marker}\n.endc\n")
    design = with_memristor(tmp_path, '.include "more.inc"\n' + LTSPICE, "utf-16")
    run = spicesn.run(design, tmp_path / "run")
    assert run.arrays["circuit_states"][:STEPS] == pytest.approx(built_in(ngspice)[0], abs=5e-5)
    assert replayed(run.netlist, tmp_path) == pytest.approx(built_in(ngspice)[0], abs=5e-5)
    report = (tmp_path / "run/report.html").read_text()
    assert all(words in report for words in ("hp in own.sub, read as ltspice", "keeps its sign", "and not run"))
    assert not marker.exists()
    assert "shell" not in run.netlist
    assert spicesn.load_run(tmp_path / "run").design.device == design.device


@pytest.mark.parametrize("manner", MANNERS)
def test_trace_meets_the_exact_solution(ngspice, tmp_path, manner):
    times = np.linspace(0, 5, 101)
    amps, x = trace_device(
        ngspice, device_of(with_memristor(tmp_path, *MANNERS[manner])), times, 0.1 + 0 * times, 0.2
    ).T
    charge = (np.arctanh(x) - np.arctanh(0.2)) / 1e4
    flux = 16e3 * charge - 15.9e3 / 1e4 * np.log(np.sqrt((1 - 0.2**2) / (1 - x**2)))  # the integral of R dq
    assert flux == pytest.approx(0.1 * times, abs=1e-4)
    assert amps == pytest.approx(0.1 / (16e3 - 15.9e3 * x), rel=1e-4)


def test_coarse_trace_of_a_small_state_capacitor_is_accurate(ngspice, tmp_path):
    drive = np.array([0, 1, 2.0]), np.array([0, 2, -1.0]), 0.2
    own = trace_device(ngspice, device_of(with_memristor(tmp_path, LTSPICE)), *drive)
    assert own[:, 1] == pytest.approx(trace_device(ngspice, device_of(load_design()), *drive)[:, 1], abs=1e-5)


def test_state_is_inferred_from_a_nonlinear_current(ngspice, tmp_path):
    text = ".subckt hp a b x0=0.5\nB1 a b i=(1+x0)*1e-5*sinh(10*v(a,b))\n.ends"
    volts = np.array([0, 0.03, 0.1, -0.08, 1])
    states = trace_device(ngspice, device_of(with_memristor(tmp_path, text)), np.arange(5.0), volts, 0.3)[:, 1]
    assert states == pytest.approx([np.nan, 0.3, 0.3, 0.3, np.nan], abs=2e-4, nan_ok=True)


def test_state_that_leaves_its_range_is_an_error(ngspice, tmp_path):
    windowless = with_memristor(tmp_path, PSPICE.replace("1-(x-STP(-i))**2", "1"), keys=MANNERS["pspice"][2])
    with pytest.raises(SimulationError, match="left the range"):
        trace_device(ngspice, device_of(windowless), np.linspace(0, 1, 9), np.full(9, -1.0), 0.1)


def test_opamp_matches_the_built_in_finite_gain(ngspice, tmp_path):
    (tmp_path / "amp.lib").write_text(OPAMP)
    keys = {"opamp": {"file": tmp_path / "amp.lib", "pins": OPAMP_PINS, "parameters": {"gain": 50}}}
    design = with_memristor(tmp_path, *MANNERS["ltspice"], more=keys)
    expected = built_in(ngspice, ("periphery.amplifier_gain", 50))[0]
    assert simulate(ngspice, design)[0] == pytest.approx(expected, abs=1e-4)
    assert replayed(spicesn.make_netlist(design), tmp_path) == pytest.approx(expected, abs=1e-4)


def test_slow_neuron_is_resolved_in_time(ngspice, tmp_path):
    """A pole before a tanh is what `periphery.amplifier_bandwidth` is."""
    (tmp_path / "slow.sub").write_text(".subckt slow a y\nC1 a 0 1p\nB1 y 0 v=1+2*tanh(5*(v(a)-0.5))\n.ends")
    neuron = {"input_resistance": 25e3, "input_gain": 2, "input_offset": 0.5, "output_gain": 0.05, "output_offset": 1}
    design = load_design(
        "quickstart", TINY | {"clock.period": 1e-7, "neuron": {"file": tmp_path / "slow.sub", **neuron}}
    )
    expected = built_in(ngspice, ("clock.period", 1e-7), ("periphery.amplifier_bandwidth", 1 / (2 * np.pi * 2.5e-8)))[0]
    run = spicesn.run(design)
    assert run.arrays["circuit_states"][:STEPS] == pytest.approx(expected, abs=1e-3)
    assert run.results.convergence.level > 0


def test_example_neuron_is_nearly_tanh(tmp_path):
    run = spicesn.run(load_design("transistor-neuron", TINY | {"clock.period": 1e-7}))
    assert 1e-4 < run.results.state_error_max < 0.03
    assert replayed(run.netlist, tmp_path) == pytest.approx(run.arrays["circuit_states"][:STEPS], abs=5e-4)


def test_elements_and_functions_give_hand_worked_values(ngspice, tmp_path):
    cases = [  # with -0.5 V at `in`
        ("B1 out 0 v=pow(v(in), 3)", "auto", -0.125),
        ("B1 out 0 v=v(in)^3 + (-0.5)**3 - 2**2", "pspice", -4.25),
        ("B1 out 0 v=v(in)**(-6*v(in))", "auto", -0.125),
        ("B1 out 0 v=pwr(v(in), 3)", "ngspice", -0.125),
        ("B1 out 0 v=pwr(v(in), 3) + 2*pwrs(v(in), 2)", "pspice", -0.375),
        ("B1 out 0 v=if(-0.8*v(in), 1, 2) + u(0)", "ltspice", 2),
        ("B1 out 0 v=if(v(in)<0 & v(in)>-1 | 0, 1, 2) + if(v(in)>0 | v(in)<-1, 10, 20)", "pspice", 21),
        (".param Vt=3\nE1 out 0 VALUE {Vt*4k7*10\u03bc*1Meg*1mV}", "auto", 141),
        ("E1 out 0 TABLE {V(in)} = (-2,0) (-1,-4) (0,2)", "auto", -1),
        ("E1 out 0 POLY(2) (in,0) (0,in) 1 2 -3 0 4", "auto", -2.5),
        ("H1 out 0 Rin 2k", "auto", -1),
        ("I1 0 out DC 1k\nR1 out 0 10u", "auto", 0.01),
        ("I1 0 out 1m\nS1 out 0 0 in sw\n.model sw VSWITCH(Ron=10 Roff=1k Von=1 Voff=0)", "auto", 0.1),
        ("I1 0 out 1m\nD1 out 0 d\n.model d D(Is=1n mfg=any)", "auto", 0.0258649 * np.log(1e6)),
    ]
    lines = ["* cases", "Vin in 0 -0.5"]
    for k, (body, mode, _) in enumerate(cases):
        lines += [f".subckt c{k} pin_in pin_out", *flattened(tmp_path, body, mode).lines, ".ends", f"X{k} in y{k} c{k}"]
    ngspice.start(Deck(lines, {}, {"y": [f"y{k}" for k in range(len(cases))]}, 1.0), Resolution())
    assert ngspice.advance(np.ones(1))["y"][0] == pytest.approx([case[2] for case in cases], rel=1e-4)


def test_only_the_named_library_section_is_read(tmp_path):
    (tmp_path / "corners.lib").write_text(".lib slow\n.param r=3k\n.endl\n.lib fast\n.param r=1k\n.endl\n")
    assert flattened(tmp_path, "R1 in out {r}", before=".lib 'corners.lib' slow").lines[-1].endswith(" 3000")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("R1 in out 0", "placeholder"),
        ("R1 in out {missing}", "line 4: missing is not defined"),
        ("B1 out 0 v=v(inn)", "line 4: .* node inn"),
        ("B1 out 0 v=white(time)", "line 4: .*white"),
        ("B1 out 0 v=if(1, v(in)^2, 0)", "exclusive or"),
        ("X1 in out inner ohm=2\n.subckt inner a b ohms=1\nR1 a b {ohms}\n.ends", "nearest is ohms"),
        ("X1 in out part", "contains itself"),
        (".param a={b} b={a}\nR1 in out {a}", "line 4: .*circular"),
        (".include part.sub", "without a loop"),
        (".include /dev/null", "not a file"),
        ("A1 %v([out]) source\n.model source filesource(file=marker)", "not supported"),
        ("N1 in out compiled", "not supported"),
        ("V1 out 0 pwl file=marker", "constant source"),
        ("R1 in out 1k\n+ .control\n+ shell touch marker", "line 4: .*unknown parameter"),
        (".control\nshell touch marker", "never closed"),
        ("R1 in 0 1k", "nothing is joined to its pin out"),
    ],
)
def test_bad_file_is_refused(tmp_path, body, words):
    with pytest.raises(InputError, match=words):
        flattened(tmp_path, body)


@pytest.mark.parametrize(
    ("keys", "more", "words"),
    [
        ({"parameters": "rof=1k"}, {}, "device.parameters: .* nearest is roff"),
        ({"parameters": "roff=1M"}, {}, "ambiguous"),
        ({"initial": "x00"}, {}, "device.initial: .* nearest is x0"),
        ({"initial": "k"}, {}, "does not rise or fall"),
        ({"initial_range": [0, 2]}, {}, "Narrow device.initial_range"),
        ({"pins": ["plus", "minus"]}, {}, "3 pins: te be xsv"),
        ({"name": "other"}, {}, "one of those in .*: hp"),
        ({}, {"neuron.input_gain": 2}, "no effect without neuron.file"),
    ],
)
def test_bad_keys_are_refused(tmp_path, keys, more, words):
    with pytest.raises(InputError, match=words):
        parts_of(with_memristor(tmp_path, LTSPICE, keys=keys, more=more))


@pytest.mark.parametrize(
    ("text", "pins", "words"),
    [
        (OPAMP, ["in-", "in+", 2.5, -2.5, "out"], "order of opamp.pins"),
        (
            OPAMP.replace(".ENDS", "D1 OUT VCC DX\n.MODEL DX D(KNEE=0.2)\n.ENDS"),
            OPAMP_PINS,
            "ignore the parameter knee",
        ),
    ],
    ids=["swapped inputs", "ignored parameter"],
)
def test_opamp_that_would_mislead_is_refused(tmp_path, text, pins, words):
    (tmp_path / "amp.lib").write_text(text)
    with pytest.raises(InputError, match=words):
        parts_of(load_design("quickstart", {"opamp": {"file": tmp_path / "amp.lib", "pins": pins}}))


def test_design_file_finds_its_subcircuit_and_reads_back(tmp_path):
    (tmp_path / "a.toml").write_text('[neuron]\nfile = "pair"\npins = ["in", "out", 1]\nparameters = {a = "1k", b = 2}')
    design = load_design(tmp_path / "a.toml", {"neuron.parameters.b": "3"})
    assert (design.neuron.file, design.neuron.given) == (str(tmp_path / "pair"), {"a": 1000, "b": 3})
    (tmp_path / "b.toml").write_text(design_text(design))
    assert load_design(tmp_path / "b.toml").neuron == design.neuron
