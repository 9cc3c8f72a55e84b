"""What a chip is programmed to, against the ideal ESN and the device's own range."""

import numpy as np
import pytest
from conftest import Bench, hfo2_chip, tiny
from hypothesis import given
from hypothesis import strategies as st

import spicesn

QUIET = {"engine": "native", "reservoir.noise": 0, "variation.read_disturb": False}
CELL = {"device.model": "vteam", "device.r_on": "10k", "device.r_off": "100k"}


@given(
    st.fixed_dictionaries(
        {
            "seed": st.integers(0, 9),
            "array.mapping": st.sampled_from(["single", "pair"]),
            "array.unused": st.sampled_from(["empty", "passive", "1t1r"]),
            "array.access_on": st.sampled_from([0, "2k"]),
            "array.access_off": st.sampled_from(["1k", "100k", "1G"]),
            "array.g_max": st.sampled_from([None, "300u"]),
            "reservoir.levels": st.sampled_from([[0.4, 0.6], [1], [0.3, 0.9]]),
        }
    )
)
def test_every_mapping_gives_the_ideal_esn_with_every_kind_of_unused_cell(keys):
    bench = Bench(tiny(QUIET | keys))
    assert abs(bench.native() - bench.ideal()).max() < 1e-8


@pytest.mark.parametrize("keys", [{}, {"reservoir.weights": "switching"}, {"reservoir.weights": "uniform"}])
def test_a_passive_array_with_one_device_a_weight_is_the_ideal_esn_in_ngspice(ngspice, keys):
    bench = Bench(tiny(QUIET | {"array.unused": "passive"} | keys))
    assert abs(bench.ngspice(ngspice) - bench.ideal()).max() < 1e-5


@pytest.mark.parametrize("keys", [{}, {"array.g_max": "10m"}, {"array.unused": "passive"}])
@pytest.mark.parametrize("drift", [0.1, -0.1])
def test_a_drift_happens_in_full_wherever_the_cell_was_programmed(keys, drift):
    chip = Bench(tiny(keys | {"variation.drift": drift, "variation.age": 1e8 - 1})).chip
    assert np.allclose(chip.conductance(chip.cells.states), chip.cells.target * np.exp(-8 * drift), rtol=1e-9, atol=0)


def test_both_engines_see_a_drift_past_the_end_of_the_range(ngspice):
    bench = Bench(tiny(QUIET | {"variation.drift": 0.1, "variation.age": 1e8 - 1}))
    assert bench.chip.cells.limited.all()
    assert abs(bench.native() - bench.ngspice(ngspice)).max() < 1e-5


def test_a_programming_error_has_its_stated_size_at_the_end_of_the_range():
    chip = Bench(tiny({"reservoir.neurons": 100, "variation.programming_error": 0.5})).chip
    errors = np.log(chip.conductance(chip.cells.states) / chip.cells.target)
    assert errors.std() == pytest.approx(0.5, rel=0.05) and abs(errors.mean()) < 0.03


def test_levels_span_the_cell_s_range_and_the_bench_table_gives_them(tmp_path):
    keys = {"reservoir.neurons": 24, "reservoir.weights": "uniform", "array.mapping": "pair", "variation.levels": 8}
    spicesn.run(tiny(QUIET | CELL | keys), tmp_path)
    table = np.genfromtxt(tmp_path / "devices.csv", delimiter=",", names=True)
    assert np.allclose(1 / np.unique(table["target_ohms"])[::-1], np.linspace(10e-6, 100e-6, 8), rtol=1e-7, atol=0)
    assert np.allclose(table["target_ohms"], table["simulated_ohms"], rtol=1e-7)


def test_fine_levels_leave_the_weights_at_low_conductances():
    exact, levelled = (Bench(tiny(keys)).chip.cells.target for keys in ({}, {"variation.levels": 2**16}))
    assert np.allclose(levelled, exact, rtol=2e-3, atol=0)


def test_levels_on_which_every_weight_is_zero_are_refused():
    with pytest.raises(spicesn.InputError, match=r"rounds to zero.*array\.g_max"):
        Bench(tiny({"array.mapping": "pair", "array.g_max": "200u", "variation.levels": 4}))


def test_a_fit_keeps_the_range_that_was_measured(tmp_path):
    times = np.linspace(0, 1, 401)
    volts = 1.5 * np.sin(4 * np.pi * times)
    cell = tiny(QUIET | CELL | {"device.k_on": -2e-7, "device.k_off": 2e-7})
    sweep = spicesn.trace_device(cell, (times, volts), 1.0)[:, :3]
    np.savetxt(tmp_path / "sweep.csv", sweep, delimiter=",", header="t,v,i", comments="")
    spicesn.fit_device(tmp_path / "sweep.csv", tiny({"device.model": "yakopcic"}), tmp_path / "fit")
    device = spicesn.load_design(tmp_path / "fit" / "design.toml").device
    assert device.measured_range == pytest.approx((10e3, 100e3), rel=0.25)
    chip = Bench(tiny({"device": dict(device), "reservoir.weights": "uniform", "array.mapping": "pair"})).chip
    assert device.measured_range[0] <= 1 / chip.cells.target.max() < 1 / chip.cells.target.min() < 125e3


def test_a_yakopcic_device_without_a_measured_range_ends_where_its_state_stalls():
    keys = {"reservoir.weights": "uniform", "variation.levels": None, "array.g_max": "100uS"}
    with pytest.raises(spicesn.InputError, match=r'9\.87 kohm to 104 kohm.*array\.mapping = "pair"'):
        Bench(hfo2_chip(keys))
    assert 1 / Bench(hfo2_chip(keys | {"array.mapping": "pair"})).chip.cells.target.min() < 100e3


@pytest.mark.parametrize(("ohms", "message"), [(["1Meg", "2Meg"], "outside"), (["9k", "1k"], "lowest and the highest")])
def test_an_impossible_measured_range_is_refused(ohms, message):
    with pytest.raises(spicesn.InputError, match=message):
        Bench(tiny({"device.measured_range": ohms}))
