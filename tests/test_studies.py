import csv
import json

import numpy as np
import pytest
from conftest import tiny
from scipy import stats

import spicesn
from spicesn.experiment import statistics
from spicesn.experiment.folders.rows import csv_text
from spicesn.experiment.trials import Case
from spicesn.studies.chip_yield import ageing
from spicesn.studies.paper import claims, readings

SMALL = {
    "engine": "native",
    "reservoir.neurons": 32,
    "reservoir.density": 0.125,
    "readout.taps": 4,
    "signal.train_steps": 1000,
    "signal.forecasts": 4,
    "signal.forecast_steps": 200,
}


def small(keys=None):
    return spicesn.load_design("quickstart", SMALL | (keys or {}))


@pytest.mark.parametrize(
    ("fault", "effect"), [({"periphery.adc_bits": 5}, "ADC resolution"), ({"variation.read_noise": 0.05}, "read noise")]
)
def test_a_planted_fault_tops_the_budget(fault, effect, tmp_path):
    mild = {"periphery.adc_bits": 14, "variation.spread": 0.03, "array.row_wire": 0.5, "variation.read_noise": 1e-4}
    results = spicesn.budget(small(mild | fault), tmp_path, dies=5, workers=1).results
    assert results.items[0].effect == effect and results.items[0].alone.valid_steps.low > 0
    assert len(results.items) == 5 and results.agreement.agrees
    assert f"Fix {effect} first" in (tmp_path / "report.html").read_text()


def test_a_sweep_of_two_keys_maps_the_spec(tmp_path):
    vary = {"periphery.adc_bits": "4:16:2", "clock.period": "100n,1u,10 us"}
    study = spicesn.sweep(small({"spec.max_nrmse": 0.02}), vary, tmp_path, dies=1, workers=1)
    assert study.results.axes == [[4, 16], [1e-7, 1e-6, 1e-5]]
    assert [point.passed for point in study.results.points] == [False] * 3 + [True] * 3
    alone = spicesn.run(small({"periphery.adc_bits": 16, "clock.period": 1e-6})).results.circuit
    assert study.results.points[4].figures.one_step_nrmse == alone.one_step_nrmse
    assert len(list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))) == 6


def test_the_limit_of_a_key_is_bracketed(tmp_path):
    results = spicesn.limit(
        small({"spec.max_nrmse": 0.02}), "periphery.adc_bits", "3:16", tmp_path, dies=1, workers=1
    ).results
    nrmse = {point.values[0]: point.figures.one_step_nrmse for point in results.points}
    assert results.limit.holds_at == results.limit.fails_at + 1
    assert nrmse[results.limit.holds_at] <= 0.02 < nrmse[results.limit.fails_at]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spicesn.sweep(small(), {"clock.perod": [1]}), r"clock\.period"),
        (lambda: spicesn.sweep(small(), {"clock.period": "1n:1u"}), "LOW:HIGH:COUNT"),
        (lambda: spicesn.sweep(small(), {"seed": "0:999:1000", "die": "0:999:1000"}), "limit of 100,000"),
        (lambda: spicesn.sweep(small(), {"array.g_max": [1, 2]}, workers=1), "outside the device's range"),
        (lambda: spicesn.limit(small(), "clock.period", "1n:1u"), "needs a spec"),
        (lambda: spicesn.chip_yield(small(), chips=0), "--chips"),
        (lambda: spicesn.chip_yield("quickstart", chips=90_000), "--engine native"),
        (lambda: spicesn.tune(small(), also=["clock.read_voltage"]), "lower is free"),
    ],
)
def test_a_wrong_request_is_refused(call, message):
    with pytest.raises(spicesn.InputError, match=message):
        call()


def test_yield_counts_dies_that_can_each_be_rerun_alone(tmp_path):
    keys = {"variation.spread": 0.1, "variation.drift_spread": 0.01, "spec.min_valid_steps": 40, "spec.min_yield": 1}
    results = spicesn.chip_yield(design := small(keys), tmp_path, chips=6, workers=1).results
    stored = json.loads((tmp_path / "results.json").read_text())
    assert (stored["chips"], stored["reused"]) == (6, 0) and len(set(stored["median_valid_steps"])) > 1
    assert stored["passed"] == sum(steps >= 40 for steps in stored["median_valid_steps"]) > results.passed_shared
    assert results.meets_spec == (results.passed == 6)
    worst = spicesn.run(spicesn.load_design(design, {"die": results.worst_die})).results.circuit
    assert worst.median_valid_steps == min(stored["median_valid_steps"])
    for decay in results.decays:
        fresh, old = decay.stages[0], decay.stages[-1]
        assert old.stale.median_valid_steps < fresh.stale.median_valid_steps / 2
        assert decay.cause == "reads" or old.retrained.median_valid_steps > fresh.stale.median_valid_steps / 2


def test_a_die_that_fails_to_simulate_is_counted_and_shown(tmp_path):
    keys = {"engine": "native", "device.window": "none", "clock.period": "1.1 ms", "variation.programming_error": 0.1}
    results = spicesn.chip_yield(tiny(keys), tmp_path, chips=12, workers=1).results
    failed = [die for die, steps in enumerate(results.median_valid_steps) if steps is None]
    assert 0 < len(failed) < 12 and list(results.failures) == failed and results.passed <= 12 - len(failed)
    assert f"die {failed[0]}: A device" in (tmp_path / "report.html").read_text()


def test_accelerated_reads_wear_a_chip_as_real_ones_do():
    experiment = Case(small({"clock.period": 1e-6})).experiment()
    real, accelerated = (ageing._after_reads(experiment, 44_000, steps) for steps in (44_000, 2200))
    assert abs(accelerated - real).max() < 0.02 * abs(real - experiment.chip.cells.states).max()


def test_the_decay_ends_before_acceleration_would_be_wrong():
    design = small({"clock.period": 2e-8})
    experiment = Case(design).experiment()
    np.testing.assert_array_equal(experiment.trained_readout().weights, experiment.perform().readout.weights)
    (decay,) = spicesn.chip_yield(design, chips=1, workers=1).results.decays
    last, fresh = decay.stages[-1].amount, experiment.chip.cells.states
    assert last < ageing._read_counts(experiment)[-1]  # fresh devices promise more than worn ones keep
    accelerated, calmer = (ageing._after_reads(experiment, last, steps) for steps in (2000, 8000))
    assert abs(accelerated - calmer).max() < 0.1 * abs(calmer - fresh).max()


def test_yield_runs_on_ngspice_too():
    medians = [
        spicesn.chip_yield(
            tiny({"variation.spread": 0.1, "variation.read_disturb": False, "engine": engine}), chips=2, workers=1
        ).results.one_step_nrmse_shared
        for engine in ("ngspice", "native")
    ]
    assert medians[0] == pytest.approx(medians[1], rel=1e-3)


def test_tune_mends_a_poor_design_and_reports_on_unseen_seeds(tmp_path):
    poor = small({"reservoir.input_scale": 0.03, "reservoir.bias": 0.01, "reservoir.spectral_radius": 0.2})
    study = spicesn.tune(poor, tmp_path, trials=16, seeds=1, workers=1)
    results = study.results
    assert results.after.median_valid_steps > 2 * results.before.median_valid_steps
    assert not set(results.tuning_seeds) & set(results.test_seeds)
    tuned = spicesn.load_design(tmp_path / "design.toml")
    assert tuned.reservoir == study.design.reservoir != poor.reservoir and tuned.clock == poor.clock


def test_intervals_match_scipy():
    samples = np.random.default_rng(0).normal(size=9)
    student = stats.ttest_1samp(samples, 0).confidence_interval()
    assert statistics.of_mean(samples[:, None], shared=False)[1:] == pytest.approx(student)
    for passed in (0, 7, 20):
        assert statistics.of_share(passed, 20)[1:] == pytest.approx(stats.binomtest(passed, 20).proportion_ci())


@pytest.mark.parametrize(
    ("gain", "verdict"),
    [(74, "reproduced"), (20, "a smaller gain"), (0, "no gain"), (-20, "the opposite"), (270, "undecided")],
)
def test_a_verdict_on_the_paper_follows_from_the_data(gain, verdict):
    classical, memristor = np.random.default_rng(0).normal(40, 8, (2, 8, 16))
    assert claims.gain(classical, memristor + gain, readings.SYSTEMS[0], length=300)[1] == verdict


def test_the_paper_s_network_is_its_equations_2_and_3():
    design = readings.paper_design(readings.SYSTEMS[0], readings.NETWORKS["0.1/0.9"], seed=0, starts=2)
    experiment, outcome = Case(design, ideal=True).perform()
    n, x = experiment.network, outcome.states
    noise, u = experiment.noise().take(3)[2], experiment.task.inputs[2]
    assert np.allclose(x[2], np.tanh(n.w_in @ u + n.weights @ x[1] + noise), atol=1e-13)
    assert n.weights.nnz == 20_000 and n.weights.data.max() / n.weights.data.min() == pytest.approx(9)
    assert outcome.readout.weights.shape == (1, 1001) and outcome.readout.weights[0, -1] == 0


def test_the_paper_s_report_has_every_figure_and_claim(monkeypatch, tmp_path):
    def shrunk(*arguments):
        keys = {
            "reservoir.neurons": 40,
            "reservoir.density": 0.2,
            "signal.train_steps": 300,
            "signal.forecast_steps": 200,
        }
        return spicesn.load_design(readings.paper_design(*arguments), keys)

    monkeypatch.setattr("spicesn.studies.paper.study.paper_design", shrunk)
    results = spicesn.paper(tmp_path, quick=True, workers=1).results
    page = (tmp_path / "report.html").read_text()
    assert len(results.claims) == 24 and {claim.paper for claim in results.claims} >= {15, 89, 39, 165}
    assert all(
        f"Figure{title}" in page for title in (" 2", " 3", "s 5 and 6", "s 7 and 8", "s 9 and 10", "s 11 and 12")
    )


def test_text_stays_text_in_a_spreadsheet():
    assert csv_text([{"a": "=1+1", "b": -1.5, "c": 'x,"y"\n'}]) == 'a,b,c\n\'=1+1,-1.5,"x,""y""\n"\n'
