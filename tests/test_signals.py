import numpy as np
import pytest
from conftest import tiny
from scipy.integrate import solve_ivp

import spicesn
from spicesn.tasks.making import make_task
from spicesn.tasks.signals import maps
from spicesn.tasks.signals.flows import FLOWS, _integrate

EQUATIONS = {
    "chen": lambda t, z: [35 * (z[1] - z[0]), -7 * z[0] - z[0] * z[2] + 28 * z[1], z[0] * z[1] - 3 * z[2]],
    "rossler": lambda t, z: [-z[1] - z[2], z[0] + 0.2 * z[1], 0.2 - 5.7 * z[2] + z[0] * z[2]],
    "lorenz": lambda t, z: [10 * (z[1] - z[0]), z[0] * (28 - z[2]) - z[1], z[0] * z[1] - 8 / 3 * z[2]],
}


@pytest.mark.parametrize("name", FLOWS)
def test_flows_follow_their_equations(name):
    flow = FLOWS[name]
    points = flow.sample(30, flow.dt, np.random.default_rng(1))
    times = flow.dt * np.arange(30)
    exact = solve_ivp(EQUATIONS[name], times[[0, -1]], points[0], "DOP853", times, rtol=1e-13, atol=1e-13).y.T
    assert abs(points - exact).max() < 1e-7 * points[:, 0].std()


@pytest.mark.parametrize("name", FLOWS)
def test_the_stated_lyapunov_exponents_are_those_of_the_flows(name):
    flow, growth = FLOWS[name], []
    point, apart = flow.sample(1, flow.dt, np.random.default_rng(0))[0], np.array([1e-8, 0, 0])
    for _ in range(1500):
        near, point = (
            _integrate(np.array(flow.terms, float), z, 1, 1 / flow.lyapunov, 600)[0] for z in (point + apart, point)
        )
        growth.append(np.linalg.norm(near - point) / 1e-8)
        apart = (near - point) / growth[-1]
    assert np.log(growth).mean() == pytest.approx(1, abs=0.06)


def test_maps_follow_their_equations():
    rng = np.random.default_rng(0)
    x, y = maps.henon(50, rng).T
    assert np.allclose(x[1:], 1 - 1.4 * x[:-1] ** 2 + y[:-1]) and np.allclose(y[1:], 0.3 * x[:-1])

    u, y = maps.narma10(40_000, rng).T
    n = np.arange(10, len(u))
    sums = np.lib.stride_tricks.sliding_window_view(y, 10).sum(axis=1)[:-1]
    assert np.allclose(y[n], 0.3 * y[n - 1] + 0.05 * y[n - 1] * sums + 1.5 * u[n - 9] * u[n] + 0.1)

    x = maps.mackey_glass(4000, 0.05, rng)[:, 0]
    slope, now, past = np.gradient(x, 0.05)[340:-1], x[340:-1], x[:-341]
    assert abs(slope - (0.2 * past / (1 + past**10) - 0.1 * now)).max() < 1e-4


def test_only_the_training_part_sets_the_scale_and_forecasts_are_held_out():
    task = make_task(tiny().signal, 0)
    assert task.inputs[:120].mean() == pytest.approx(0, abs=1e-12) and task.inputs[:120].std() == pytest.approx(1)
    assert task.starts == (135, 165)
    assert np.array_equal(task.truth[1], task.inputs[165:180])
    assert not np.allclose(make_task(tiny().signal, 0, validation=True).inputs, task.inputs, atol=0.1)


def test_several_channels_and_a_target_that_is_not_the_input():
    every = make_task(tiny({"signal.source": "lorenz", "signal.column": ["x", "y", "z"]}).signal, 0)
    inferred = make_task(tiny({"signal.source": "lorenz", "signal.target": "z"}).signal, 0)
    assert every.free_running and every.truth.shape == (2, 15, 3) and not inferred.free_running
    assert np.allclose(inferred.targets[:100, 0], every.inputs[:100, 2])


def write_series(path, samples):
    values = np.sin(0.3 * np.arange(samples)) + 0.5 * np.sin(0.77 * np.arange(samples))
    path.write_text("My sensor\nt;level\n" + "".join(f"{n};{v:.6f}\n".replace(".", ",") for n, v in enumerate(values)))
    return values


def test_a_file_is_found_beside_its_design_and_unset_lengths_shrink(tmp_path):
    values = write_series(tmp_path / "my data.csv", 900)
    (tmp_path / "d.toml").write_text('[signal]\nsource = "my data.csv"\nforecasts = 3\n')
    signal = spicesn.load_design(tmp_path / "d.toml").signal
    task = make_task(signal, 0)
    end = task.training_end
    assert len(task.starts) == 3 and 500 < end < 700 and "Shortened" in task.notes[-1]
    assert np.allclose(task.inputs[:end, 0], (values[:end] - values[:end].mean()) / values[:end].std(), atol=1e-5)
    validation = make_task(signal, 0, validation=True)
    assert validation.starts[-1] + validation.schedule.forecast_steps <= end


def test_stated_lengths_never_shrink(tmp_path):
    write_series(tmp_path / "s.csv", 900)
    design = spicesn.load_design("quickstart", {"signal.source": tmp_path / "s.csv", "signal.train_steps": 2000})
    with pytest.raises(spicesn.InputError, match=r"899 steps.*signal\.train_steps"):
        make_task(design.signal, 0)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"signal.source": "rosler"}, "Did you mean rossler"),
        ({"signal.source": "chen", "signal.dt": 50}, r"signal\.dt"),
        ({"signal.column": "w"}, "x, y, z"),
    ],
)
def test_a_wrong_signal_is_explained(keys, message):
    with pytest.raises(spicesn.InputError, match=message):
        make_task(tiny(keys).signal, 0)
