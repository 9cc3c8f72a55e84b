"""No command loses a file, two commands share a folder, and a damaged folder is never reported."""

import csv
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import TINY, as_options, cli, tiny
from typer.testing import CliRunner

import spicesn
from spicesn import InputError
from spicesn.api.results import Reported
from spicesn.cli import app
from spicesn.experiment.folders.failure_logs import write_failure_log
from spicesn.studies.chip_yield import study as yields
from spicesn.studies.run.folder import run_files

ROOT = Path(__file__).parents[1]
NATIVE = {"engine": "native"}
OPTIONS = " ".join(as_options(TINY | NATIVE))
SERIES = "\n".join(f"{value:.5f}" for value in np.sin(0.3 * np.arange(400)))
CELLS = "\n".join(f"{ohms:.0f}" for ohms in np.random.default_rng(0).lognormal(9, 0.1, 50))
LATIN = os.fsdecode(b"caf\xe9")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return spicesn.run(tiny(NATIVE), tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    return spicesn.run(tiny(NATIVE | {"seed": 1}), tmp_path_factory.mktemp("other"))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plain_pages(monkeypatch):
    """For tests of what is written where: a report's figures take a second to draw."""
    for kind in Reported.__subclasses__():
        monkeypatch.setattr(kind, "page", lambda result: result.summary().headline)


@pytest.fixture
def run(stored):
    return Path(shutil.copytree(stored.folder, "run"))


@pytest.fixture
def old():
    """A folder of release 0.1.0."""
    return Path(shutil.copytree(ROOT / "tests" / "format-1-plain", "old"))


def typed(line):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def contents(folder="."):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def assert_refused(line, words):
    before = contents()
    with pytest.raises(InputError, match=words):
        typed(line)
    assert contents() == before


def append(path, text):
    Path(path).write_text(Path(path).read_text() + text)


def chip_yield(out, **options):
    return spicesn.chip_yield(tiny(NATIVE), out, chips=1, workers=1, **options)


def test_a_fit_beside_its_measurements_leaves_them(plain_pages):
    Path("devices.csv").write_text(CELLS)
    for _ in range(2):
        typed("device fit devices.csv --out . --overwrite")
    assert Path("devices.csv").read_text() == CELLS and "spread" in Path("design.toml").read_text()


def test_a_run_beside_its_series_leaves_it(plain_pages):
    Path("results.csv").write_text(SERIES)
    for _ in range(2):
        typed(f"run {OPTIONS} --set signal.source=results.csv --out . --overwrite")
    assert Path("results.csv").read_text() == SERIES and spicesn.load_run(".").results.signal.title == "results.csv"


@pytest.mark.parametrize(
    "command",
    ["run", "yield", "tune", "budget", "sweep --vary seed=0,1", "device check", f"device fit {ROOT}/docs/sweep.csv"],
)
@pytest.mark.parametrize("name", ["design.toml", "report.html", "results.json"])
def test_a_user_s_file_is_refused_before_the_work(command, name):
    Path(name).write_text("# mine\nseed = 1\n")
    assert_refused(f"{command} --out . --overwrite", f"{name} is not spicesn's to replace.*another --out")


@pytest.mark.parametrize(
    "line",
    [
        "run run/design.toml --set clock.period=1us --out run",
        "run link.toml --set clock.period=1us --out run/../run",
        "tune run/design.toml --out run",
        "run --set signal.source=run/devices.csv --out linked",
        "device fit run/design.toml --resistance 1 --out run",
        "device fit cells.txt --after run/report.html --age 1h --out run",
        "sweep --vary signal.source=rossler,run/results.json --out run",
        "device check --set opamp.file=top.sub --engine ngspice --set neuron.file=run/design.toml --out run",
        "netlist --set opamp.file=top.sub --out run/circuit.cir",
        "init link.toml --out run/design.toml",
        "device export run/design.toml --out linked/design.toml",
        "device trace --drive trace.csv --out ./trace.csv",
    ],
)
def test_an_input_is_never_replaced_even_if_spicesn_wrote_it(line, run):
    Path("link.toml").symlink_to("run/design.toml")
    Path("linked").symlink_to("run")
    Path("top.sub").write_text(".include run/circuit.cir\n")
    Path("trace.csv").write_text("t,v,i,x\n0.0,1.0,0.5,0.5\n0.1,1.0,0.5,0.5\n")
    assert_refused(f"{line} --overwrite", "is an input of this command")


def test_an_input_among_earlier_results_stays(run, plain_pages):
    table = (run / "devices.csv").read_text()
    typed("device fit run/devices.csv --resistance simulated_ohms --out run --overwrite")
    assert (run / "devices.csv").read_text() == table and not (run / "arrays.npz").exists()


@pytest.mark.parametrize("folder", ["run", "old"])
def test_a_run_is_repeated_in_place_from_its_own_design(folder, run, old, plain_pages):
    design, results = (Path(folder, name).read_bytes() for name in ("design.toml", "results.json"))
    typed(f"run {folder}/design.toml --out {folder} --overwrite")
    assert Path(folder, "design.toml").read_bytes() == design and Path(folder, "results.json").read_bytes() != results
    assert spicesn.load_run(folder).results.versions["spicesn"] == spicesn.__version__
    append(f"{folder}/design.toml", "# mine\n")
    assert_refused(f"run {folder}/design.toml --out {folder} --overwrite", "design.toml is an input")


@pytest.mark.parametrize("folder", ["run", "old"])
@pytest.mark.parametrize("name", ["design.toml", "devices.csv", "circuit.cir"])
def test_an_edited_file_is_the_user_s(folder, name, run, old, stored, plain_pages):
    append(f"{folder}/{name}", "# mine\n")
    assert_refused(f"run --out {folder} --overwrite", f"{name} is not spicesn's")
    with pytest.raises(InputError, match=f"{name} is not spicesn's"):
        spicesn.save(stored, folder, overwrite=True)


def test_a_folder_of_0_1_0_is_reported_verified_and_replaced(old, stored):
    spicesn.verify(old, workers=1)
    assert "agrees" in spicesn.rebuild_report(old).read_text()
    spicesn.save(stored, old, overwrite=True)
    assert spicesn.load_run(old).results == stored.results and not (old / "verify.json").exists()


def test_report_and_verify_leave_the_user_s_files(run):
    (run / "verify.json").write_text("mine")
    assert spicesn.load_run(run).verification is None
    assert_refused("verify run", "verify.json is not spicesn's")
    (run / "verify.json").rename(run / "verify-cases.jsonl")
    assert_refused("verify run", "verify-cases.jsonl.*did not write")
    append(run / "report.html", "<p>My conclusions</p>")
    assert_refused("report run", "report.html is not spicesn's")


def test_a_study_leaves_the_user_s_logs(plain_pages):
    for name in ("failure.log", "verify.json", "verify-cases.jsonl", "cases.jsonl"):
        Path(name).write_text("mine")
    assert_refused("yield --out .", "cases.jsonl.*did not write")
    Path("cases.jsonl").unlink()
    before = contents()
    chip_yield(".")
    assert before.items() < contents().items()


def test_a_failure_log_replaces_only_its_own_kind(stored, plain_pages):
    Path("failure.log").write_text("mine")
    logs = [write_failure_log(Path(), text, is_input=lambda path: False) for text in ("first", "second")]
    assert logs == [Path("failure-2.log")] * 2 and logs[0].read_text().startswith("second")
    spicesn.save(stored, ".")
    assert Path("failure.log").read_text() == "mine" and not logs[0].exists()


@pytest.mark.parametrize("command", ["init", "netlist", "device export", "device trace --drive drive.csv"])
def test_a_single_file_is_replaced_until_it_is_edited(command):
    Path("drive.csv").write_text("t,v\n0,1\n0.1,1\n")
    line = f"{command} {' '.join(as_options(TINY))} --out file"
    typed(line)
    first = Path("file").read_text()
    assert_refused(line, "add --overwrite")
    typed(f"{line} --set device.r_off=20k --overwrite")
    assert Path("file").read_text() != first
    Path("file").write_text(Path("file").read_text().replace("1", "2", 1))
    assert_refused(f"{line} --overwrite", "file is not spicesn's")


def test_a_design_with_no_record_is_the_user_s():
    shutil.copy(ROOT / "tests/format-1/design.toml", "file")
    assert_refused("init --out file --overwrite", "file is not spicesn's")


@pytest.mark.parametrize("file", ["tests/format-1/circuit.cir", "netlists/quickstart.cir"])
def test_a_single_file_with_no_record_is_known_by_its_form(file):
    shutil.copy(ROOT / file, "file")
    typed("init --out file --overwrite")
    assert spicesn.load_design("file").reservoir.neurons == 64


def test_what_is_not_a_plain_file_is_never_replaced(run):
    Path("link").symlink_to("run/design.toml")
    Path("dangling").symlink_to("nowhere")
    os.mkfifo("pipe")
    for name in ("link", "dangling", "pipe", "run"):
        assert_refused(f"init --out {name} --overwrite", f"{name} is not spicesn's")


@pytest.mark.parametrize("out", ["--out y --overwrite", ""])
def test_a_second_command_on_a_study_s_folder_is_told_to_wait(out, stored, monkeypatch, plain_pages):
    line, told = f"yield {OPTIONS} --chips 1 --workers 1 {out}", []
    study = yields.chip_yield

    def disturbed(*arguments):
        (folder,) = {log.parent for log in Path().rglob("cases.jsonl")}
        for second in (lambda: typed(line), lambda: spicesn.save(stored, folder, overwrite=True)):
            with pytest.raises(InputError, match="Another spicesn command is at work") as refusal:
                second()
            told.append(refusal)
        return study(*arguments)

    monkeypatch.setattr(yields, "chip_yield", disturbed)
    typed(line)
    assert len(told) == 2 and len(list(Path().rglob("results.json"))) == 1 and not list(Path().rglob("*.jsonl"))


def test_writers_at_once_leave_one_whole_run(stored, other, plain_pages):
    def write(number):
        spicesn.save((stored, other)[number % 2], "shared", overwrite=True)
        spicesn.init("quickstart", f"shared/{number}.toml")
        run = spicesn.load_run("shared")
        return run.results == (stored, other)[run.design.seed].results

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write, range(12)))
    assert len(json.loads(Path("shared/.spicesn.json").read_text())) == len(list(Path("shared").iterdir())) - 1


def test_a_run_that_was_replaced_is_not_verified_in_its_successor_s_folder(run, other, plain_pages):
    first = spicesn.load_run(run)
    spicesn.save(other, run, overwrite=True)
    with pytest.raises(InputError, match="Another run has taken"):
        spicesn.verify(first)


def test_scratch_left_by_kill_9_is_cleared_by_the_next_command(plain_pages):
    killed = (
        "import os, pathlib, spicesn\n"
        "pathlib.Path.replace = lambda *_: os.kill(os.getpid(), 9)\n"
        "spicesn.init('quickstart', 'runs/a/design.toml')"
    )
    assert subprocess.run([sys.executable, "-c", killed]).returncode == -9
    (scratch,) = Path("runs/a").glob(".spicesn-*")
    shutil.copytree(scratch, Path("runs", scratch.name))
    Path("runs/a/.spicesn-notes").write_text("mine")
    typed(f"run {OPTIONS}")
    assert list(Path().rglob(".spicesn-*")) == [Path("runs/a/.spicesn-notes")]


@pytest.mark.parametrize("folder", ["run", "old"])
def test_a_design_cut_at_any_line_s_end_is_refused(folder, run, old):
    lines = Path(folder, "design.toml").read_text().splitlines(keepends=True)
    for kept in [*range(0, len(lines), 7), len(lines) - 1]:
        Path(folder, "design.toml").write_text("".join(lines[:kept]))
        assert_refused(f"report {folder}", "not a whole run folder.*design.toml")


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("names", [["design.toml"], ["arrays.npz"], ["results.json"], ["design.toml", "report.html"]])
def test_files_of_two_runs_are_refused(names, has_record, run, other):
    if not has_record:
        (run / ".spicesn.json").unlink()
    for name in names:
        shutil.copy(other.folder / name, run)
    assert_refused("report run", "run the design again")


@pytest.mark.parametrize("folder", ["run", "old"])
def test_missing_or_cut_arrays_are_refused(folder, run, old):
    path = Path(folder, "arrays.npz")
    whole, arrays = path.read_bytes(), dict(np.load(path))
    for name in arrays:
        np.savez(path, **{key: values for key, values in arrays.items() if key != name})
        assert_refused(f"report {folder}", "arrays.npz")
    np.savez(path, **arrays | {"circuit_states": arrays["circuit_states"][:5]})
    assert_refused(f"report {folder}", "arrays.npz")
    for size in (0, 100, len(whole) - 1):
        path.write_bytes(whole[:size])
        assert_refused(f"report {folder}", "not a whole run folder")


def test_a_run_opens_with_comments_in_its_design_but_not_with_other_values(run, stored):
    append(run / "design.toml", "# mine\n")
    append(run / "devices.csv", "mine\n")
    assert spicesn.load_run(run).results == stored.results
    append(run / "design.toml", "max_nrmse = 0.5\n")
    assert_refused("report run", "design.toml has changed")


def test_the_table_of_devices_gives_the_level_to_program_and_the_exact_value(stored):
    def ohms(run, column):
        return [float(row[column]) for row in csv.DictReader(run_files(run)["devices.csv"].splitlines())]

    arrays = {name: values for name, values in stored.arrays.items() if name != "programmed_conductance"}
    exact = 1 / arrays["target_conductance"]
    levels = np.r_[0, np.full(len(exact) - 1, 1e-4)]
    plain, levelled = (
        replace(stored, arrays=arrays),
        replace(stored, arrays=arrays | {"programmed_conductance": levels}),
    )
    assert ohms(plain, "target_ohms") == ohms(levelled, "exact_ohms") == pytest.approx(exact)
    assert ohms(levelled, "target_ohms")[:2] == [np.inf, 1e4]


def test_a_series_and_a_folder_whose_names_are_latin_1():
    Path(LATIN).mkdir()
    Path(LATIN, f"{LATIN}.csv").write_text(SERIES)
    options = as_options(TINY | NATIVE | {"signal.source": f"{LATIN}.csv"})
    done = cli("run", *options, "--out", LATIN, cwd=LATIN, env={"PYTHONIOENCODING": "utf-8:strict"})
    assert done.returncode == 0 and r"Report: caf\xe9/report.html" in done.stdout
    run = spicesn.load_run(Path(LATIN, LATIN))
    assert run.results.signal.title == r"caf\xe9.csv" and spicesn.run(run.design).results.circuit == run.results.circuit


def test_other_files_whose_names_are_latin_1(plain_pages):
    Path(LATIN).mkdir()
    Path(LATIN, "cells.txt").write_text(CELLS)
    np.save(Path(LATIN, "series.npy"), np.sin(0.3 * np.arange(400)))
    shutil.copy(ROOT / "circuits" / "differential-pair.sub", LATIN)
    shutil.copy(ROOT / "circuits" / "transistor-neuron.toml", LATIN)
    assert spicesn.fit_variation(f"{LATIN}/cells.txt", "fit").results.file == r"caf\xe9/cells.txt"
    swept = spicesn.sweep(tiny(NATIVE), {"signal.source": f"{LATIN}/series.npy"}, "sweep", dies=1, workers=1)
    assert r"caf\xe9/series.npy" in (swept.folder / "results.csv").read_text()
    spicesn.init(f"{LATIN}/transistor-neuron.toml", f"{LATIN}.toml")
    assert "differential-pair.sub" in spicesn.make_netlist(f"{LATIN}.toml")
