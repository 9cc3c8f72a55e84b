"""`device fit`, on sweeps that SciPy made from known parameters."""

import numpy as np
import pytest
from scipy import integrate

import spicesn

TIMES = np.linspace(0, 2, 1201)
VOLTS = 1.2 * np.sin(2 * np.pi * TIMES)


def simulated(current, rate, start):
    def motion(t, x):
        return [rate(x[0], np.interp(t, TIMES, VOLTS))]

    states = integrate.solve_ivp(motion, (0, 2), [start], t_eval=TIMES, rtol=1e-8, atol=1e-10, max_step=5e-3).y[0]
    return current(states, VOLTS)


def hp_amps(r_on=800, k=4e4, window=lambda x, v: 1 - (x - (v < 0)) ** 2):
    def current(x, v):
        return v / (22e3 - (22e3 - r_on) * x)

    return simulated(current, lambda x, v: k * current(x, v) * window(x, v), 0.3)


def noisy(values):
    return values * (1 + 0.01 * np.random.default_rng(1).standard_normal(len(values)))


@pytest.fixture
def saved(tmp_path):
    def save(header, *columns, name="sweep.csv"):
        np.savetxt(tmp_path / name, np.column_stack(columns), delimiter=",", header=header, comments="")
        return tmp_path / name

    return save


def model(**device):
    return spicesn.load_design(overrides={"device": device})


def assert_recovered(results, truth):
    assert results.verdict == "fits"
    for name, value in truth.items():
        estimate = (results.parameters | results.combinations)[name]
        assert (name, estimate.status, estimate.value) == (name, "fitted", pytest.approx(value, rel=0.05))


HP = {"r_on": 800, "r_off": 22e3, "mobility/thickness^2": 50}


def test_hp_is_recovered_and_written_as_a_design(saved, tmp_path):
    fit = spicesn.fit_device(saved("t,v,i", TIMES, VOLTS, noisy(hp_amps())), out=tmp_path / "fit")
    assert_recovered(fit.results, HP)
    assert fit.results.parameters["thickness"].status == "held" and not fit.results.reversed
    assert spicesn.load_design(tmp_path / "fit/design.toml").device.model_dump() == fit.device.model_dump()
    assert "Held fixed: window, p, thickness" in (tmp_path / "fit/report.html").read_text()


def test_without_a_window_only_a_product_is_determined(saved):
    file = saved("t,v,i", TIMES, VOLTS, noisy(hp_amps(k=1e4, window=lambda x, v: 1)))
    results = spicesn.fit_device(file, model(window="none")).results
    assert_recovered(results, {"mobility*r_on*(r_off - r_on)/thickness^2": 21.2e7, "first resistance": 15640})
    assert {results.parameters[name].status for name in ("r_on", "r_off", "mobility")} == {"undetermined"}
    held = spicesn.fit_device(file, model(window="none", r_on=800, r_off=22e3), hold=["r_on", "device.r_off"])
    assert_recovered(held.results, {"mobility": 1.25e-15})


def test_vteam_is_recovered(saved):
    def rate(x, v):
        return 3 * max(v / 0.45 - 1, 0) ** 1.5 * (x < 1) - 8 * max(v / -0.6 - 1, 0) * (x > 0)

    amps = simulated(lambda x, v: v / (1200 + 7800 * x), rate, 0.2)
    results = spicesn.fit_device(saved("t,v,i", TIMES, VOLTS, noisy(amps)), model(model="vteam")).results
    assert_recovered(results, {"r_on": 1200, "r_off": 9000, "v_off": 0.45, "v_on": -0.6})
    # One amplitude shows the speed at that voltage; k trades against the threshold and the exponent.
    found = {name: estimate.value for name, estimate in (results.parameters | results.combinations).items()}
    speed = found["k_off/thickness"] * (1.2 / found["v_off"] - 1) ** found["alpha_off"]
    assert speed == pytest.approx(rate(0.5, 1.2), rel=0.05)
    assert results.parameters["k_off"].status == "undetermined"


def test_yakopcic_is_recovered(saved):
    def rate(x, v):
        up = 9 * max(np.exp(v) - np.exp(0.5), 0) * min(1, np.exp(0.3 - x) * (1 - x) / 0.7)
        return up - 12 * max(np.exp(-v) - np.exp(0.4), 0) * min(1, np.exp(5 * (x - 0.5)) * x / 0.5)

    amps = simulated(lambda x, v: 2e-4 * x * np.sinh(1.5 * v), rate, 0.1)
    results = spicesn.fit_device(saved("t,v,i", TIMES, VOLTS, noisy(amps)), model(model="yakopcic")).results
    assert_recovered(results, {"a1": 2e-4, "b": 1.5, "v_p": 0.5, "v_n": 0.4, "a_p": 9, "a_n": 12})


def test_two_scope_channels_with_an_offset(saved):
    amps = hp_amps()
    file = saved("x-axis,1,2\nsecond,Volt,Volt", TIMES - 1, 1e3 * noisy(amps) - 2e-3, VOLTS + 1e3 * amps - 2e-3)
    with pytest.raises(spicesn.InputError, match="--sense"):
        spicesn.fit_device(file)
    assert_recovered(spicesn.fit_device(file, voltage="2", sense="1", series="1k").results, HP)


def test_a_reversed_device_in_other_units_behind_a_resistor(saved):
    amps = hp_amps()
    file = saved("Time (ms),Smu1.V[1][1],Current (uA)", 1e3 * TIMES, -VOLTS - 200 * amps, -1e6 * noisy(amps))
    results = spicesn.fit_device(file, series=200).results
    assert_recovered(results, HP)
    assert results.reversed


def test_without_times_no_rate_is_claimed(saved):
    fit = spicesn.fit_device(saved("V1,I1", VOLTS, abs(noisy(hp_amps()))))
    assert_recovered(fit.results, {"r_on": 800, "r_off": 22e3})
    assert (fit.results.parameters["mobility"].status, fit.device.mobility) == ("held", 1e-14)
    assert list(fit.results.combinations) == ["first resistance"]


@pytest.mark.parametrize("verdict", ["no switching", "does not fit"])
def test_what_is_not_the_model_is_said_so(saved, tmp_path, verdict):
    amps = VOLTS / 5e3 if verdict == "no switching" else hp_amps(k=1e4) * np.exp(4 * VOLTS)
    results = spicesn.fit_device(saved("t,v,i", TIMES, VOLTS, noisy(amps)), out=tmp_path / "fit").results
    assert results.verdict == verdict
    assert "fitted" not in {estimate.status for estimate in results.parameters.values()}
    assert verdict.upper() in (tmp_path / "fit/design.toml").read_text()
    assert verdict != "no switching" or results.read_ohms == pytest.approx(5e3, rel=0.01)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"current": "amps"}, "no column 'amps'"),
        ({"sense": "i"}, "--series"),
        ({"series": "1M"}, "ambiguous"),
        ({"series": "1Meg"}, "--series"),
        ({"hold": ["r_onn"]}, "--hold"),
        ({"time": "v", "voltage": "v"}, "same column"),
    ],
)
def test_bad_options_are_named(saved, options, named):
    with pytest.raises(spicesn.InputError, match=named):
        spicesn.fit_device(saved("t,v,i", TIMES, VOLTS, VOLTS / 5e3), **options)


@pytest.mark.parametrize("heavy", [False, True])
def test_spread_and_drift_of_interleaved_levels(saved, tmp_path, heavy):
    random = np.random.default_rng(0)
    before = np.tile(np.geomspace(5e3, 1e5, 8), 500) * random.lognormal(0, 0.05, 4000)
    pace = 0.03 + 0.01 * (random.laplace(0, 0.5**0.5, 4000) if heavy else random.standard_normal(4000))
    files = saved("", before), saved("", before * np.exp(pace * np.log10(1801)), name="after.csv")
    fit = spicesn.fit_variation(files[0], tmp_path / "fit", after=files[1], age="30 min")
    variation = spicesn.load_design(tmp_path / "fit/design.toml").variation
    found = variation.spread, variation.drift, variation.drift_spread, variation.age
    assert found == pytest.approx((0.05, 0.03, 0.01, 1800), rel=0.05)
    assert fit.results.scatters["drift"].heavy_tails == heavy


def test_sorted_cells_give_a_spread_only_with_their_targets(saved):
    targets = np.repeat([5e3, 1e4, 4e4], 300)
    file = saved("level,R", targets, targets * np.random.default_rng(0).lognormal(0, 0.05, 900))
    with pytest.raises(spicesn.InputError, match="--target"):
        spicesn.fit_variation(file)
    assert spicesn.fit_variation(file, target="level").results.variation == {"spread": pytest.approx(0.05, rel=0.06)}
