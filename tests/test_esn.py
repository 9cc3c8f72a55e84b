import numpy as np
import pytest
from conftest import Bench, tiny
from oracles import esn_states
from reservoirpy.nodes import Reservoir
from scipy import stats

from spicesn.design import load_design, schema
from spicesn.esn.converters import Converters, quantise
from spicesn.esn.keys import ReadoutKeys
from spicesn.esn.network import draw_network
from spicesn.esn.noise import Noise, state_noise
from spicesn.esn.readout import Readout
from spicesn.esn.regression import Regression
from spicesn.experiment.protocol import Experiment
from spicesn.tasks import baselines, scores


def test_the_ideal_esn_matches_reservoirpy():
    keys = {"reservoir.neurons": 200, "reservoir.density": 0.05, "reservoir.noise": 0, "reservoir.input_scale": 9}
    bench = Bench(tiny(keys), steps=300)
    network = bench.network
    peer = Reservoir(W=network.weights.toarray(), Win=network.w_in, bias=network.bias, lr=network.leak)
    assert abs(bench.ideal() - peer.run(bench.inputs)).max() < 1e-12


@pytest.mark.parametrize("place", ["state", "activation"])
def test_noise_enters_where_the_design_says(place):
    bench = Bench(tiny({"reservoir.noise": 0.05, "reservoir.noise_at": place}))
    n = bench.network
    exact = esn_states(n.weights, n.w_in, n.bias, n.leak, bench.inputs, bench.noise, place == "activation")
    assert abs(bench.ideal() - exact).max() < 1e-13


def test_a_switching_weight_takes_its_second_level_past_the_threshold():
    bench = Bench(tiny({"reservoir.weights": "switching", "reservoir.levels": [0.1, 0.9], "reservoir.noise": 0}))
    n, x = bench.network, np.zeros(8)
    for u, state in zip(bench.inputs, bench.ideal(), strict=True):
        weights = n.weights.toarray() * np.where(abs(x) > 0.5, 9, 1)
        x = (1 - n.leak) * x + n.leak * np.tanh(weights @ x + n.w_in @ u + n.bias)
        assert abs(x - state).max() < 1e-12


@pytest.mark.parametrize(
    "keys",
    [
        {"neurons": 64},
        {"neurons": 500, "density": 0.04},
        {"neurons": 500, "density": 0.04, "signed": False, "weights": "uniform"},
        {"neurons": 500, "density": 0.008, "self_loops": True},
        {"neurons": 400, "density": 1e-4},
    ],
)
def test_weights_have_the_stated_radius_and_fan_in(keys):
    reservoir = schema.Reservoir(**keys)
    weights = draw_network(reservoir, seed=3).weights.toarray()
    assert abs(np.linalg.eigvals(weights)).max() == pytest.approx(reservoir.spectral_radius, rel=1e-8)
    assert set((weights != 0).sum(axis=1)) == {max(1, round(reservoir.density * reservoir.neurons))}


def test_after_scaling_only_the_ratio_of_the_levels_is_left():
    def weights(*levels):
        return draw_network(schema.Reservoir(levels=levels, signed=False), 0).weights.data

    assert np.allclose(weights(0.1), weights(0.9))
    assert weights(0.4, 0.6).max() / weights(0.4, 0.6).min() == pytest.approx(1.5)


def test_noise_is_gaussian_independent_and_a_function_of_the_step():
    samples = state_noise(5, 2.0, 37).take(3000)
    assert stats.kstest(samples.ravel() / 2, "norm").pvalue > 0.01
    assert abs(np.corrcoef(samples[1:].T, samples[:-1].T) - np.eye(74)).max() < 0.09

    def later(first_step):
        return Noise(np.random.default_rng(1), 1.0, 37, first_step)

    assert np.array_equal(later(0).take(20)[13:], later(13).take(7))


@pytest.mark.parametrize("constant", [True, False])
def test_ridge_regression_has_its_closed_form(constant):
    rng = np.random.default_rng(0)
    history, targets = rng.normal(1, 1, (1202, 5)), rng.normal(3, 1, (1200, 2))
    features = np.hstack([history[2:], history[1:-1], history[:-2], np.full((1200, 1), float(constant))])
    exact = np.linalg.solve(features.T @ features + np.diag([40.0] * 15 + [not constant]), features.T @ targets)
    readout = Regression(history, targets, ReadoutKeys(taps=3, constant=constant)).solve(40.0)
    assert np.allclose(readout.weights, exact.T, atol=1e-12)
    assert np.allclose(readout.predict(history), features @ exact)


@pytest.mark.parametrize("ridge", [0, 1e-24])
def test_regression_survives_what_the_normal_equations_do_not(ridge):
    rng = np.random.default_rng(0)
    common, faint = rng.normal(size=(2, 400, 1))
    history = np.hstack([common, common + 1e-9 * faint])
    readout = Regression(history, faint, ReadoutKeys(taps=1)).solve(ridge)
    assert abs(readout.predict(history) - faint).max() < 1e-4


def test_a_rank_that_spans_the_states_changes_nothing():
    rng = np.random.default_rng(0)
    history, targets = rng.normal(size=(301, 4)) @ rng.normal(size=(4, 12)), rng.normal(size=(300, 1))
    full, low = (Regression(history, targets, ReadoutKeys(taps=2, rank=rank)).solve(0.1) for rank in (None, 4))
    assert np.allclose(full.weights, low.weights, atol=1e-9)


def test_valid_steps_end_at_the_first_miss():
    errors = np.array([[0, 0.1, 0.11, 0], [0.2, 0, 0, 0], [0, 0, 0, 0], [0, np.nan, 0, 0]])[..., None]
    assert scores.valid_steps(errors, 0 * np.ones_like(errors)).tolist() == [2, 0, 4, 1]
    assert scores.nrmse_by_step(errors[:3], np.zeros((3, 4, 1)))[0] == pytest.approx(0.2 / np.sqrt(3))


def test_a_forecast_feeds_its_own_output_back():
    experiment = Experiment.ideal(tiny({"reservoir.noise": 0}))
    outcome, n, task = experiment.perform(), experiment.network, experiment.task
    inputs = list(task.inputs[:135, 0])
    for predicted in outcome.forecasts.outputs[0, :, 0]:
        states = esn_states(n.weights, n.w_in, n.bias, n.leak, np.array(inputs))
        inputs.append(outcome.readout.weights[0] @ np.r_[states[-1], states[-2], 1])
        assert inputs[-1] == pytest.approx(predicted, abs=1e-7)


def test_baselines():
    task = Experiment.ideal(tiny()).task
    assert np.array_equal(baselines.persistence(task).outputs[0], np.tile(task.inputs[134], (15, 1)))
    assert (
        abs(baselines.linear(task).one_step_errors).mean() < abs(baselines.persistence(task).one_step_errors).mean() / 3
    )


def test_memory_capacity_of_taps_alone_is_their_number():
    keys = {"signal.source": "memory", "signal.delays": 12, "signal.train_steps": 3000, "signal.forecast_steps": 1000}
    linear = {"reservoir.input_scale": 0.01, "reservoir.leak": 1, "reservoir.noise": 0, "readout.taps": 6}
    experiment = Experiment.ideal(tiny(keys | linear)).without_crossbar()
    assert experiment.score(experiment.perform().forecasts).memory_capacity == pytest.approx(5, abs=0.05)


def test_an_automatic_ridge_saves_a_coarse_w_out():
    def score(ridge):
        ideal = Experiment.ideal(load_design("quickstart", {"readout.ridge": ridge, "periphery.readout_bits": 8}))
        circuit = ideal.on(ideal.build_chip())
        return circuit.score(circuit.perform().forecasts)

    automatic, fixed = score("auto"), score(1e-10)
    assert automatic.ridge > 1e-6 and automatic.median_valid_steps > fixed.median_valid_steps


def test_converters():
    assert quantise(np.array([-9, -0.3, 0.01, 0.6, 9]), 2, 1.0).tolist() == [-0.75, -0.25, 0.25, 0.75, 0.75]
    stored = Converters(readout_bits=3).stored(Readout(np.array([[3, 1.2, -0.4, 5]]), 1, np.array([0, 1, 2])))
    assert stored.weights[0] == pytest.approx([3, 1, 0, 5 + 0.2 - 0.8])
