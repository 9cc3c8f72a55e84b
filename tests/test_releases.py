"""Run folders of release 0.1.0 open whole, and say what has been corrected since."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import cli

import spicesn


@pytest.fixture
def stored(tmp_path):
    return lambda name: shutil.copytree(Path(__file__).with_name(name), tmp_path / name)


def test_a_run_whose_states_no_correction_changes_still_verifies(stored):
    folder = stored("format-1-plain")
    done = cli("verify", folder, "--full", "--workers", 1)
    assert done.returncode == 0 and "over every step" in done.stdout and "input and bias rows" in done.stdout
    run = spicesn.load_run(folder)
    again = spicesn.run(run.design)
    assert again.results.circuit.one_step_nrmse == pytest.approx(run.results.circuit.one_step_nrmse)
    assert len(run.corrections) == 1 and not again.corrections


def test_verify_names_the_correction_that_changes_a_run_s_states(stored):
    run = spicesn.load_run(stored("format-1"))
    assert run.design.variation.spread == 0.05 and run.arrays["circuit_states"].shape == (40, 4)
    assert "<h1>OUTDATED" in spicesn.rebuild_report(run.folder).read_text()
    with pytest.raises(spicesn.SimulationError, match=r"both samplings of a period.*Run its design\.toml again"):
        spicesn.verify(run, workers=1)
    assert not spicesn.run(run.folder / "design.toml", run.folder, overwrite=True).corrections


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"array.unused": "passive"}, "unused cell"),
        ({"variation.levels": 8}, "variation.levels"),
        ({"device": {"model": "yakopcic", "alpha_n": 30}}, "stalls"),
        ({"array.unused": "1t1r", "array.mapping": "pair", "variation.drift": 0.1, "variation.age": 9}, "drift"),
    ],
)
def test_each_correction_is_named_where_it_applies(keys, words, stored):
    run = spicesn.load_run(stored("format-1-plain"))
    _, named = replace(run, design=spicesn.load_design("quickstart", keys)).corrections
    assert words in named
