import shutil
from dataclasses import replace

import numpy as np
import pytest
from conftest import tiny
from test_nonidealities import EVERYTHING

import spicesn
from spicesn.experiment.backends import native
from spicesn.experiment.checks import sample
from spicesn.studies.run import verify

TILED = {"engine": "native", "array.tile": 3, "array.row_wire": 20, "array.column_wire": 5}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return spicesn.run(tiny(TILED | {"signal.train_steps": 1000, "clock.period": 1e-5}), tmp_path_factory.mktemp("run"))


def test_every_native_run_is_sampled_and_a_full_check_covers_all(stored):
    sampled = stored.results.agreement
    assert sampled.agrees and sampled.devices == 26 and 0 < sampled.coverage < 0.1
    assert spicesn.verify(stored.folder, workers=1).coverage < 0.2
    full = spicesn.verify(stored.folder, full=True, workers=1)
    assert full.coverage == 1 and max(full.current_error, full.state_error) < 1e-5
    assert "over every step" in (stored.folder / "report.html").read_text()


@pytest.mark.parametrize(
    "keys",
    [
        EVERYTHING | {"periphery.adc_bits": 8, "periphery.dac_bits": 6},
        TILED | {"clock.period": 0.01},
        {"device.r_off": 1e12},
    ],
)
def test_tiles_replay_with_every_non_ideality_at_slow_clocks_and_with_tiny_currents(keys):
    run = spicesn.run(tiny(keys | {"engine": "native", "signal.train_steps": 20}))
    assert spicesn.verify(run, full=True, workers=1).current_error < 3e-5


def test_excerpts_replayed_at_once_give_the_same_word(stored, monkeypatch):
    monkeypatch.setattr(sample, "WORTH_A_WORKER", 0)
    assert spicesn.run(stored.design).results.agreement == stored.results.agreement


def with_one_wrong_device(engine):
    """A native engine that makes device 11 a percent too conductive."""

    def build(chip, start, **options):
        gain = chip.cells.gain * np.where(np.arange(len(chip.layout)) == 11, 1.01, 1)
        return engine(replace(chip, cells=replace(chip.cells, gain=gain)), start, **options)

    return build


def test_one_wrong_device_is_caught_in_the_run_and_by_verify(monkeypatch, tmp_path):
    for module in (native, sample, verify):
        monkeypatch.setattr(module, "NativeEngine", with_one_wrong_device(module.NativeEngine))
    with pytest.raises(spicesn.SimulationError, match="DISAGREES"):
        spicesn.run(tiny(TILED))
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("NGSPICE_LIBRARY_PATH", "/nowhere")
        run = spicesn.run(tiny(TILED), tmp_path)
    neuron, minus = divmod(run.arrays["device_column"][11], 2)
    with pytest.raises(spicesn.SimulationError, match=f"DISAGREES.*col{neuron}{'pn'[minus]}"):
        spicesn.verify(tmp_path, full=True, workers=1)
    assert "<h1>DO NOT TRUST" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", ["w_value", "circuit_states", "start_conductance", "end_device_states"])
def test_a_changed_run_folder_is_caught(stored, name, tmp_path):
    folder = shutil.copytree(stored.folder, tmp_path / "run")
    changed = stored.arrays[name].copy()
    changed.flat[5] *= 1.01
    np.savez(folder / "arrays.npz", **stored.arrays | {name: changed})
    with pytest.raises(spicesn.SimulationError, match="cannot be trusted"):
        spicesn.verify(folder)


def test_an_interrupted_full_check_resumes(stored):
    shares = []

    def interrupt(stage, done):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        spicesn.verify(stored.folder, full=True, workers=1, progress=interrupt)
    resumed = spicesn.verify(stored.folder, full=True, workers=1, progress=lambda stage, done: shares.append(done))
    assert shares[0] > 0.5 and resumed.coverage == 1
