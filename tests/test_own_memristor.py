"""A user's memristor on the native engine: against ngspice with the real part, built-in equations and closed forms."""

import numpy as np
import pytest
from conftest import Bench, tiny
from test_subcircuits import MANNERS

import spicesn
from spicesn.base.errors import InputError, SimulationError
from spicesn.chip.parts import device_of
from spicesn.devices.own.part import OwnDevice
from spicesn.spice.bench import UnmodelledError
from spicesn.studies.chip_yield.page import summary

SLOW = {"clock.period": 1e-3}  # enough for the devices to move
NATIVE = {"engine": "native"}
SHORT = {"reservoir.neurons": 4, "signal.train_steps": 40, "signal.forecasts": 1}
FLAWS = {
    "variation.spread": 0.1,
    "variation.stuck_on": 0.1,
    "variation.stuck_off": 0.2,
    "variation.read_noise": 0.02,
    "array.row_wire": 20,
    "array.column_wire": 10,
}


def cell(current, rate="v(p,n)*v(s)*(1-v(s))", header="x0=0.5", start="ic={x0}", more=""):
    return f".subckt cell p n {header}\nBi p n i={current}\nBs 0 s i={rate}\nCs s 0 1 {start}\n{more}\n.ends\n"


# Thresholds inside the read range, and a hard stop at each end.
THRESHOLD = cell(
    "v(p,n)/(1k+19k*v(s))",
    "v(p,n)>0.03 ? (v(s)<1 ? 0.5*pow(v(p,n)/0.03-1, 1.5) : 0) : (v(p,n)<-0.045 ? (v(s)>0 ? -2 : 0) : 0)",
)
# A kink at 0 V, and a sixth more current at the read voltage than a resistor's.
NONLINEAR = cell("(v(p,n)>0 ? 1 : 0.8)*(2u+40u*v(s))*sinh(10*v(p,n))", "sinh(20*v(p,n))*(v(p,n)>0 ? 1-v(s) : v(s))")
HOT = cell("v(p,n)*(0.1+v(s))*1e-4*exp((temper-27)/50)", "0")
HARD_STOP = """.subckt cell p n params: r0=900
.func gate(y)={1/(1+exp(-y*1e4))}
Gcell p n value={v(p,n)/(10*v(s))}
Gstate 0 s value={-2e6*gate(v(p,n)-1)*gate(v(s)-200)+2e6*gate(-1-v(p,n))*gate(1000-v(s))}
Cstate s 0 1 ic={r0}
.ends
"""


def two_states(threshold):
    """Beyond the threshold, a second state builds up and drives the first."""
    heat = f"Bh 0 h i=1e4*(max(abs(v(p,n))-{threshold}, 0)-v(h))\nCh h 0 1 ic=0"
    return cell("(10u+200u*v(s))*sinh(3*v(p,n))/3", "1e3*v(p,n)*v(h)*v(s)*(1-v(s))", more=heat)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Makes a design. A text keeps its file, so that it is measured once."""
    files = {}

    def design(text, encoding="utf-8", keys=(), more=()):
        if text not in files:
            files[text] = tmp_path_factory.mktemp("part") / "own.sub"
            files[text].write_text(text, encoding=encoding)
        device = {"model": "subcircuit", "file": files[text], **dict(keys)}
        if ".subckt hp" in text.lower():
            device["name"] = "hp"
        return tiny({"device": device} | dict(more))

    return design


DEVICES = MANNERS | {"threshold": (THRESHOLD,), "nonlinear": (NONLINEAR,)}


@pytest.mark.parametrize("flaws", [{}, FLAWS], ids=["perfect", "flawed"])
@pytest.mark.parametrize("name", DEVICES)
def test_engines_agree(ngspice, own, name, flaws):
    bench = Bench(own(*DEVICES[name], more=SLOW | flaws))
    native, moves = bench.native(), bench.engine.state.devices - bench.chip.cells.states
    assert native == pytest.approx(bench.ngspice(ngspice, level=3), abs=5e-5)
    assert abs(moves).max() > 1e-3


def test_tables_follow_the_equations_over_their_whole_range(own):
    tables, rng = device_of(own(NONLINEAR)).model_up_to(1), np.random.default_rng(5)
    x, v = rng.random(200)[:, None], rng.uniform(-1, 1, 200) ** 3
    amps, rates = np.moveaxis(tables.at(x[:, 0], v), -1, 0)
    assert amps == pytest.approx(np.where(v > 0, 1, 0.8) * (2e-6 + 40e-6 * x) * np.sinh(10 * v), rel=5e-5, abs=0)
    assert rates == pytest.approx(np.sinh(20 * v) * np.where(v > 0, 1 - x, x), rel=5e-5, abs=0)


def test_nothing_moves_below_a_threshold(own):
    rates = device_of(own(THRESHOLD)).model().at(np.linspace(0, 1, 50), np.linspace(-0.04499, 0.02999, 50))[..., 1]
    assert not rates.any()


@pytest.mark.parametrize(("name", "full"), [("integral", True), ("nonlinear", False)])
def test_native_run_is_replayed_and_verified(own, tmp_path, name, full):
    design = own(*DEVICES[name], more=SLOW | NATIVE | SHORT | FLAWS | {"readout.ridge": "auto"})
    run = spicesn.run(design, tmp_path / "run")
    assert run.results.agreement.error < 1e-4
    verified = spicesn.verify(tmp_path / "run", full=full, workers=1)
    assert verified.error < 1e-4
    assert verified.coverage == 1 or not full


def test_ngspice_run_chooses_the_ridge_of_the_built_in_model(own):
    keys = SHORT | {"readout.ridge": "auto"}
    mine, built_in = (spicesn.run(design).results for design in (own(*MANNERS["pspice"], more=keys), tiny(keys)))
    assert mine.circuit.ridge == built_in.circuit.ridge


@pytest.mark.parametrize("error", [[1.002, 1], [1, 1.2]], ids=["current", "rate"])
def test_replay_catches_a_wrong_table(own, monkeypatch, error):
    design = own(NONLINEAR, more=SLOW | NATIVE | SHORT)
    tables = device_of(design).model()
    monkeypatch.setattr(OwnDevice, "model", lambda _: tables._replace(values=tables.values * error))
    with pytest.raises(SimulationError, match="DISAGREES"):
        spicesn.run(design)


@pytest.mark.parametrize("flaws", [{}, FLAWS], ids=["perfect", "flawed"])
def test_voltage_beyond_the_tables_is_an_error(own, flaws):
    bench = Bench(own(NONLINEAR, more=flaws))
    bench.noise[10] = 3
    with pytest.raises(SimulationError, match="beyond those at which the device was measured"):
        bench.native()


@pytest.mark.parametrize("engine", ["native", "ngspice"])
def test_pulses_program_it_as_they_do_the_built_in_model(own, engine):
    keys = SHORT | {"engine": engine, "programming.method": "pulses", "array.unused": "passive"}
    run = spicesn.run(own(*MANNERS["ltspice"], more=keys))
    checked = run.results.pulse_agreement
    assert (checked.pulses > 10, checked.unsettled, checked.error < 1e-4) == (True, 0, True)
    built_in = Bench(tiny(keys)).chip
    assert run.arrays["start_conductance"] == pytest.approx(built_in.conductance(built_in.cells.states), rel=1e-3)


def test_yield_decays_as_with_the_built_in_model(own):
    keys = NATIVE | SHORT | {"variation.spread": 0.05, "variation.drift": 0.02}
    mine, built_in = (
        spicesn.chip_yield(design, chips=2, workers=1).results.decays
        for design in (own(*MANNERS["pspice"], more=keys), tiny(keys))
    )
    assert [decay.cause for decay in mine] == ["age", "reads"]
    for decay, expected in zip(mine, built_in, strict=True):
        assert [stage.amount for stage in decay.stages] == [stage.amount for stage in expected.stages]
        assert decay.holds_until == expected.holds_until


def test_native_check_finds_what_the_equations_give(own):
    mine, built_in = (
        spicesn.check_device(design).results
        for design in (own(*MANNERS["pspice"], more=NATIVE | SLOW), tiny(NATIVE | SLOW))
    )
    assert (mine.polarity, mine.bounded) == (1, True)
    assert mine.conductance_range == pytest.approx((1 / 16e3, 1 / 100), rel=1e-4)
    assert mine.reads_to_one_percent == pytest.approx(built_in.reads_to_one_percent, rel=0.01)
    assert mine.safe_read_voltage == pytest.approx(built_in.safe_read_voltage, rel=0.01)


def test_several_states_have_a_model_while_reading_leaves_them_still(own):
    design = own(two_states(0.5), more=NATIVE | SHORT | FLAWS)
    assert spicesn.run(design).results.agreement.error < 1e-5
    lenient = spicesn.load_design(design, {"spec.max_nrmse": 10})
    assert "Decay with reads is not modelled" in str(summary(spicesn.chip_yield(lenient, chips=2, workers=1).results))
    with pytest.raises(UnmodelledError, match="several states"):
        spicesn.trace_device(design, ([0, 1], [0, 1]))
    with pytest.raises(UnmodelledError, match=r"cell in own.sub .* reading at up to 0.15 V .* moves it"):
        spicesn.run(own(two_states(0.05), more=NATIVE | SHORT))


@pytest.mark.parametrize("text", [two_states(0.5), MANNERS["integral"][0]], ids=["several", "hidden"])
def test_pulses_are_refused_for_a_state_that_cannot_be_set_again(own, text):
    with pytest.raises(InputError, match="cannot be programmed by pulses: it has several states or a hidden one"):
        spicesn.run(own(text, more={"programming.method": "pulses"}))


def test_device_that_no_table_follows_is_refused(own):
    timed = cell("v(p,n)*(10u+100u*v(s))", "v(p,n)*v(s)*(1-v(s))*(time>0.9 ? 1 : 2)")
    with pytest.raises(UnmodelledError, match="under test drives"):
        device_of(own(timed)).model()


def test_threshold_that_moves_with_the_state_is_refused_where_it_is_crossed(own):
    beyond = "max(abs(v(p,n))/(1k+19k*v(s))-200u, 0)"
    device = device_of(own(cell("v(p,n)/(1k+19k*v(s))", f"1e6*v(p,n)*{beyond}*v(s)*(1-v(s))")))
    assert not device.model().values[..., 1].any()
    with pytest.raises(UnmodelledError, match=r"too rough|bends too sharply"):
        device.model_up_to(1)


def test_rounding_below_a_threshold_is_no_movement(own):
    rate = "1e9*v(p,n) - 0.5e9*(abs(v(p,n)+0.7) - abs(v(p,n)-0.7))"
    assert not device_of(own(cell("v(p,n)*(10u+100u*v(s))", rate))).model().values[..., 1].any()


def test_state_that_is_a_function_of_the_charge_meets_the_exact_solution(own):
    logistic = cell("v(p,n)*1e-4/(1+(1/x0-1)*exp(-v(s)))", "v(p,n)", start="")
    design = own(logistic, keys={"initial_range": [0.05, 0.95]}, more=NATIVE)
    amps = spicesn.trace_device(design, ([0, 2], [1, 1]), 0.5)[:, 2]
    assert amps == pytest.approx([0.5e-4, 1e-4 / (1 + np.exp(-2))], rel=1e-5)


def test_meter_that_nothing_reads_is_no_second_state(own):
    metered = cell("v(p,n)*(10u+100u*v(s))", more="Gflux 0 flux p n 1\nCflux flux 0 1 ic=0")
    states = spicesn.trace_device(own(metered, more=NATIVE), ([0, 2], [1, 1]), 0.5)[:, 3]
    assert states == pytest.approx([0.5, 1 / (1 + np.exp(-2))], abs=1e-6)


def test_state_that_leaves_the_tables_is_an_error(own):
    windowless = own(cell("v(p,n)*(10u+100u*v(s))", "v(p,n)"), more=NATIVE)
    with pytest.raises(SimulationError, match=r"Widen device\.initial_range"):
        spicesn.trace_device(windowless, ([0, 1], [1, 1]), 0.5)


@pytest.mark.parametrize("engine", ["native", "ngspice"])
def test_temperature_reaches_the_subcircuit(own, engine):
    design = own(HOT, more={"engine": engine, "variation.temperature": 85})
    amps = spicesn.trace_device(design, ([0, 1], [0.1, 1]), 0.3)[:, 2]
    assert amps == pytest.approx(np.exp(58 / 50) * np.array([4e-6, 4e-5]), rel=1e-5)


def test_chip_is_programmed_at_27_degrees_and_read_at_its_own(ngspice, own):
    hot = Bench(own(HOT, more={"variation.temperature": 85}))
    cells = hot.chip.cells
    assert hot.chip.conductance(cells.states) == pytest.approx(np.exp(58 / 50) * cells.target, rel=1e-5)
    assert hot.native() == pytest.approx(hot.ngspice(ngspice), abs=1e-5)
    assert abs(hot.native() - hot.ideal()).max() > 0.1


@pytest.mark.parametrize("engine", ["native", "ngspice"])
def test_hard_stop_holds_the_state_at_each_end(own, engine):
    design = own(HARD_STOP, keys={"initial": "r0", "initial_range": [1000, 200]}, more={"engine": engine})
    times = np.linspace(0, 0.01, 41)
    _, volts, amps, states = spicesn.trace_device(design, (times, 2 * np.sin(200 * np.pi * times)), 0.3).T
    assert amps[[10, 19, 39]] == pytest.approx(volts[[10, 19, 39]] / [2e3, 2e3, 1e4], rel=1e-4)
    passes_one_volt = np.interp(1, volts[:10], times[:10])
    assert states[4] == pytest.approx(0.3 + 2e6 / 800 * (times[4] - passes_one_volt), abs=1e-4)


@pytest.mark.parametrize("engine", ["native", "ngspice"])
@pytest.mark.parametrize(
    ("text", "conductance"),
    [
        (cell("v(p,n)*(2e-6+0.03*v(s))"), lambda x: 2e-6 + 0.03 * x),
        (cell("v(p,n)*(2e-5+1e-4*pow(v(s),6))"), lambda x: 2e-5 + 1e-4 * x**6),
        (cell("1e-4*v(s)*sinh(v(p,n))", "sinh(v(p,n))*(1-v(s))"), lambda x: 1e-4 * x),
        (cell("v(p,n)*(1e-5+1e-4*v(s))", header="", start="ic={0.2}"), lambda x: 1e-5 + 1e-4 * x),
        (cell("v(p,n)*(1e-5+1e-4*v(s))", header="", start="", more=".ic v(s)=0.2"), lambda x: 1e-5 + 1e-4 * x),
    ],
    ids=["wide range", "flat end", "zero at an end", "fixed by ic=", "fixed by .ic"],
)
def test_awkward_device_holds_its_weights(own, text, conductance, engine):
    design = own(text, more=SHORT | {"engine": engine})
    cells = Bench(design).chip.cells
    assert conductance(cells.states) == pytest.approx(cells.target, rel=1e-5)
    assert spicesn.run(design).results.state_error_max < 5e-3  # sinh is 0.17% from a straight line
