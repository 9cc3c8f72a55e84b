"""The main job, end to end."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import TINY, Bench, as_options, cli, tiny
from oracles import esn_states

import spicesn
from spicesn.experiment.checks import convergence
from spicesn.experiment.protocol import Experiment

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def quickstart(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quickstart")
    return cli("run", cwd=folder), folder / "runs" / "quickstart-1"


def test_quickstart_forecasts_in_ngspice(quickstart):
    done, folder = quickstart
    results = json.loads((folder / "results.json").read_text())
    assert done.returncode == 0 and "Circuit (ngspice)" in done.stdout
    assert (results["format_version"], results["engine"], results["devices"]) == (1, "ngspice", 256)
    assert results["steps"] == 3200 + 2 * 8 * 500
    assert results["circuit"]["median_valid_steps"] >= 165
    assert 1e-6 < results["state_error_max"] < 1e-3
    assert results["baselines"]["no_crossbar"]["median_valid_steps"] < 60
    assert "ngspice" in (folder / "ngspice.log").read_text()


def test_stored_arrays_reproduce_the_stored_figures(quickstart):
    run = spicesn.load_run(quickstart[1])
    a, weights = run.arrays, np.zeros((64, 64))
    weights[a["w_row"], a["w_col"]] = a["w_value"]
    quiet = esn_states(weights, a["w_in"], a["bias"], run.design.reservoir.leak, a["inputs"])
    assert a["circuit_states"].shape == (1000, 64) and 1e-4 < abs(quiet - a["circuit_states"]).max() < 1e-2
    for name in ("ideal", "circuit"):
        missed = np.c_[abs(a[f"{name}_forecasts"] - a["truth"]) > 0.1, np.ones(8, bool)]
        assert missed.argmax(axis=1).tolist() == getattr(run.results, name).valid_steps


def test_the_report_is_one_page_with_the_verdict_first(quickstart):
    page = (quickstart[1] / "report.html").read_text()
    assert re.search(r"<h1>The circuit .* valid steps", page) and "10 uV rms" in page and "valid at end" in page
    assert page.count("data:image/png") == 6 and not re.search(r'(src|href)="(?!data:|#)', page)
    assert spicesn.rebuild_report(quickstart[1]).read_text() == page


def test_quickstart_chen_forecasts_in_ngspice():
    results = spicesn.run("quickstart-chen").results
    assert results.engine == "ngspice" and results.circuit.median_valid_steps >= 30


def test_the_realistic_preset_forecasts_with_every_non_ideality():
    results = spicesn.run("realistic").results
    assert results.agreement.agrees and results.devices == 2 * 64**2 and results.programming.pulses > 256
    assert 49 <= results.circuit.median_valid_steps < results.ideal.median_valid_steps
    assert results.circuit.median_valid_steps > 10 * results.baselines["linear"].median_valid_steps


@pytest.mark.parametrize(("preset", "least"), [("rossler", 330), ("chen", 100)])
def test_the_large_presets_forecast_in_circuit(preset, least):
    ideal = Experiment.ideal(spicesn.load_design(preset))
    circuit = ideal.on(ideal.build_chip())
    assert len(circuit.chip.layout) == 20_000 and circuit.chip.layout.row_wire == 0.5
    assert circuit.score(circuit.perform().forecasts).median_valid_steps >= least


@pytest.mark.parametrize("preset", ["quickstart", "quickstart-chen"])
def test_the_shipped_decks_are_current_and_run(preset, tmp_path):
    def parts(text):
        number = r"-?\d+\.\d+(?:e[-+]\d+)?"
        return re.sub(number, "#", text.replace("\n+", "")), np.array(re.findall(number, text), float)

    deck = ROOT / "netlists" / f"{preset}.cir"
    (words, numbers), (fresh_words, fresh_numbers) = parts(deck.read_text()), parts(spicesn.make_netlist(preset))
    assert words == fresh_words and np.allclose(numbers, fresh_numbers, rtol=1e-7, atol=0), "run `make generated`"
    subprocess.run(["ngspice", "-b", deck], cwd=tmp_path, capture_output=True, check=True)
    assert np.loadtxt(tmp_path / "states.txt").shape == (20, 65)


def test_a_run_s_design_file_repeats_it(tmp_path):
    first = spicesn.run(tiny({"variation.spread": 0.05, "die": 3}), tmp_path)
    again = spicesn.run(tmp_path / "design.toml")
    assert np.array_equal(first.arrays["circuit_forecasts"], again.arrays["circuit_forecasts"])
    bench = np.genfromtxt(tmp_path / "devices.csv", delimiter=",", names=True)
    assert np.allclose(bench["target_ohms"], 1 / first.arrays["target_conductance"])
    assert np.array_equal(bench["to_neuron"], first.arrays["w_row"])


def test_a_slow_clock_is_refined_until_it_is_right():
    run = spicesn.run(design := tiny({"clock.period": "30 ms", "signal.train_steps": 40}))
    bench = Bench(design, steps=60)
    bench.inputs = run.arrays["inputs"][:, None]
    assert run.results.convergence.level > 0 and run.results.state_error_max > 0.05
    assert abs(run.arrays["circuit_states"] - bench.native()).max() < 1e-4


def test_a_run_that_cannot_be_refined_enough_is_never_scored(monkeypatch, tmp_path):
    monkeypatch.setattr(convergence, "FINEST_LEVEL", 0)
    with pytest.raises(spicesn.SimulationError, match=r"(?s)cannot be trusted.*failure\.log"):
        spicesn.run(tiny({"clock.period": "30 ms"}), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["failure.log"]


def test_an_earlier_run_is_replaced_only_when_asked_and_users_files_stay(tmp_path):
    run = spicesn.run(tiny({"engine": "native"}), tmp_path / "run")
    (tmp_path / "run" / "notes.txt").write_text("mine")
    with pytest.raises(spicesn.InputError, match="--overwrite"):
        spicesn.run(tiny({"seed": 5}), tmp_path / "run")
    assert spicesn.load_run(tmp_path / "run").results == run.results
    spicesn.run(tiny({"seed": 5}), tmp_path / "run", overwrite=True)
    assert spicesn.load_run(tmp_path / "run").design.seed == 5
    assert (tmp_path / "run" / "notes.txt").read_text() == "mine"


def test_a_missed_spec_exits_1_with_its_margin(tmp_path):
    done = cli("run", *as_options(TINY | {"spec.min_valid_steps": 1000}), "--out", tmp_path)
    assert done.returncode == 1 and re.search(r"MISSED.*margin of -9\d\d", done.stdout)


def test_a_file_s_awkward_name_stays_text(tmp_path):
    path = tmp_path / '=<script>alert("x")\n.control $1.csv'
    path.write_text("<b>level</b>\n" + "\n".join(f"{value:.5f}" for value in np.sin(0.3 * np.arange(400))))
    keys = {"signal.source": path, "reservoir.neurons": 16, "engine": "native"}
    run = spicesn.run(spicesn.load_design("quickstart", keys), tmp_path / "run")
    page = (tmp_path / "run" / "report.html").read_text()
    assert "<script" not in page and "<b>" not in page and "Shortened to fit" in page and "alert" not in run.netlist
    assert spicesn.load_run(tmp_path / "run").design.signal.source == str(path)
    assert run.results.baselines["linear"].one_step_nrmse < 1e-3


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"signal.source": "narma10"}, "an NRMSE of"),
        ({"signal.source": "memory", "signal.delays": 5}, "a memory capacity of"),
        ({"signal.source": "henon", "signal.column": [1, 2], "engine": "ngspice"}, "Hénon"),
    ],
)
def test_other_tasks_run_and_report(keys, words, tmp_path):
    run = spicesn.run(tiny({"engine": "native"} | keys), tmp_path)
    assert words in re.search("<h1>.*</h1>", (tmp_path / "report.html").read_text())[0]
    assert run.results.state_error_max < 1e-4
    assert run.results.circuit.one_step_nrmse == pytest.approx(run.results.ideal.one_step_nrmse, rel=0.01)
