"""A study gives the same results wherever and however its cases run."""

import json
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import psutil
import pytest
from conftest import TINY, as_options, command, tiny
from distributed import Client, LocalCluster
from test_failures import assert_gone
from test_subcircuits import PSPICE

import spicesn
from spicesn.experiment import cases
from spicesn.experiment.cases import Runner
from spicesn.experiment.comparison import Trial

KEYS = {"engine": "native", "variation.spread": 0.1, "variation.read_disturb": False, "signal.train_steps": 6000}
CHIPS = 40


def figures(results):
    return results.one_step_nrmse, results.one_step_nrmse_shared, results.median_valid_steps, results.passed


def chip_yield(out=None, keys=KEYS, **options):
    return spicesn.chip_yield(tiny(keys), out, chips=CHIPS, **options).results


@pytest.fixture(scope="module")
def serial():
    return figures(chip_yield(workers=1))


def midway(action):
    """A progress callback that acts once, a quarter of the way through the dies."""
    acted = []

    def progress(stage, done):
        if stage == "dies" and done >= 0.25 and not acted:
            acted.append(action())

    return progress


def test_two_processes_one_of_which_is_killed(serial):
    def kill_one():
        next(child for child in psutil.Process().children() if "LokyProcess" in " ".join(child.cmdline())).kill()

    assert figures(chip_yield(workers=2, progress=midway(kill_one))) == serial


@contextmanager
def dask_workers(count):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1", "--nthreads", "1"]
        quiet = [*start, "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(quiet, stderr=subprocess.DEVNULL) for _ in range(count)]
        try:
            client.wait_for_workers(count, timeout=60)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_dask_cluster_that_loses_a_worker(serial):
    with dask_workers(2) as (address, workers):
        assert figures(chip_yield(scheduler=address, progress=midway(workers[0].kill))) == serial
        assert workers[0].wait(5) == -9


def test_the_same_command_resumes_after_kill_9(serial, tmp_path):
    study = command("yield", *as_options(TINY | KEYS), "--chips", CHIPS, "--workers", 2)
    with psutil.Popen(study, cwd=tmp_path, stderr=subprocess.DEVNULL) as first:
        while sum(len(log.read_bytes().splitlines()) for log in tmp_path.glob("runs/*/cases.jsonl")) < 4:
            assert first.poll() is None
            time.sleep(0.005)
        workers = first.children()
        first.kill()
    assert_gone(workers, within=10)
    (log,) = tmp_path.glob("runs/*/cases.jsonl")
    log.write_bytes(log.read_bytes() + b'{"case": "torn by a full di')

    with pytest.raises(spicesn.InputError, match="another design"):
        chip_yield(log.parent, KEYS | {"seed": 1})
    subprocess.run([*study[:-1], "1"], cwd=tmp_path, capture_output=True, check=True)
    stored = json.loads((log.parent / "results.json").read_text())
    assert stored["reused"] >= 3 and stored["one_step_nrmse"] == serial[0] and not log.exists()


def test_a_study_does_not_resume_after_an_included_file_was_edited(tmp_path):
    (tmp_path / "top.sub").write_text('.include "hp.lib"\n')
    (tmp_path / "hp.lib").write_text(PSPICE)
    device = {"model": "subcircuit", "file": tmp_path / "top.sub", "initial": "Rinit", "initial_range": [16e3, 100]}

    def interrupt():
        raise KeyboardInterrupt

    def study():
        with pytest.raises((KeyboardInterrupt, spicesn.InputError)) as ended:
            spicesn.chip_yield(
                tiny({"device": device}), tmp_path / "out", chips=2, workers=1, progress=midway(interrupt)
            )
        return ended

    assert study().type is study().type is KeyboardInterrupt
    (tmp_path / "hp.lib").write_text(PSPICE.replace("uv=1E-14", "uv=2E-14"))
    assert study().match("another design")


def test_a_cluster_whose_last_worker_dies_says_so_and_exits_3(monkeypatch):
    monkeypatch.setattr(cases, "PATIENCE", 1)
    monkeypatch.setattr(cases, "LOOK_EVERY", 0.2)
    with dask_workers(1) as (address, (worker,)), pytest.raises(spicesn.SimulationError, match="has had no worker"):
        chip_yield(scheduler=address, progress=midway(worker.kill))


@contextmanager
def killing_ngspice(once):
    """Kill this process's ngspice workers, each when it is at work: the first, or every one."""
    done, killed, known = threading.Event(), [], set(psutil.Process().children())

    def watch():
        while not done.wait(0.01):
            for child in set(psutil.Process().children()) - known:
                with suppress(psutil.NoSuchProcess):
                    if "libngspice" in str(child.memory_maps()) and not (once and killed):
                        known.add(child)
                        killed.append(child.kill())

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield killed
    finally:
        done.set()
        watcher.join()


def test_a_killed_ngspice_is_retried_and_changes_no_limit():
    keys = {"reservoir.neurons": 12, "reservoir.density": 0.25, "signal.train_steps": 200, "spec.max_nrmse": 0.1}

    def limit(engine):
        return spicesn.limit(tiny(keys | {"engine": engine}), "periphery.adc_bits", "2:16", dies=1, workers=1).results

    with killing_ngspice(once=True) as killed:
        disturbed = limit("ngspice")
    assert killed and not any(point.figures.failures for point in disturbed.points)
    assert disturbed.limit == limit("native").limit


def test_an_ngspice_that_keeps_dying_is_never_stored_as_a_die_s_result(tmp_path):
    design, kills = tiny({"variation.spread": 0.1, "variation.read_disturb": False}), ExitStack()
    start_killing = midway(lambda: kills.enter_context(killing_ngspice(once=False)))
    with kills, pytest.raises(spicesn.SimulationError, match=r"crashed \(SIGKILL\)"):
        spicesn.chip_yield(design, tmp_path, chips=3, workers=1, progress=start_killing)
    resumed = spicesn.chip_yield(design, tmp_path, chips=3, workers=1).results
    assert resumed.reused == 1 and resumed.failures == {}


def test_a_case_that_has_no_memory_ends_the_study():
    with Runner(workers=1) as runner, pytest.raises(spicesn.SimulationError, match="out of memory"):
        runner.map("too large", np.zeros, [(10**15,)], Trial)


def test_a_file_that_a_worker_cannot_read_is_no_property_of_the_chip(tmp_path):
    np.savetxt(series := tmp_path / "series.txt", np.sin(0.3 * np.arange(400)))
    design = tiny({"engine": "native", "signal.source": series})
    with pytest.raises(spicesn.InputError, match="There is no file"):
        spicesn.chip_yield(design, tmp_path / "out", chips=4, workers=1, progress=midway(series.unlink))
    assert "There is no file" not in (tmp_path / "out" / "cases.jsonl").read_text()
