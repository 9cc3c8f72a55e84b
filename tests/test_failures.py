"""Mistakes, crashes and interruptions: one message, the right status, and nothing left behind."""

import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
import tomllib
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import TINY, Bench, as_options, cli, command, tiny

import spicesn
from spicesn.base.processes import interrupts_held
from spicesn.spice.deck import Deck, Resolution
from spicesn.spice.ngspice import Ngspice

NO_NGSPICE = {"NGSPICE_LIBRARY_PATH": "/nowhere/libngspice.so"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--set", "reservoir.nuerons=8"], "Did you mean reservoir.neurons?"),
        (["--set", "device.r_on=15k"], "15 kohm to 16 kohm"),
        (["rossler", "--engine", "ngspice"], "Use --engine native"),
        (["chen", "--set", "reservoir.neurons=20000"], "over the limit of 5,000,000"),
    ],
)
def test_bad_input_exits_2_with_one_line(arguments, words, tmp_path):
    done = cli("run", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_without_ngspice_the_install_command_is_printed(tmp_path):
    for done in (cli("run", cwd=tmp_path, env=NO_NGSPICE), cli("doctor", env=NO_NGSPICE)):
        assert (
            done.returncode == 3
            and "install" in (done.stderr + done.stdout)
            and " ngspice" in done.stderr + done.stdout
        )


def test_doctor_finds_all_well():
    assert [finding.subject for finding in spicesn.doctor() if finding.required and not finding.ok] == []


def test_without_ngspice_a_native_run_says_first_that_it_is_unverified(monkeypatch, tmp_path):
    monkeypatch.setenv(*next(iter(NO_NGSPICE.items())))
    spicesn.run(tiny({"engine": "native"}), tmp_path)
    assert "<h1>UNVERIFIED" in (tmp_path / "report.html").read_text()


@pytest.fixture
def simulating(tmp_path):
    """A long run, and its ngspice workers, once it is under way."""
    options = as_options(TINY | {"signal.train_steps": 200_000})
    with psutil.Popen(
        command("run", *options, "--out", tmp_path / "run"), stderr=subprocess.PIPE, text=True, process_group=0
    ) as run:
        next(line for line in run.stderr if line.startswith("ngspice"))
        yield run, run.children()
        if run.poll() is None:
            run.kill()


def assert_gone(workers, within):
    deadline = time.monotonic() + within
    while any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(("blow", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_leaves_no_process_and_no_results(simulating, blow, status, tmp_path):
    run, workers = simulating
    os.killpg(run.pid, blow)
    assert "Traceback" not in run.communicate(timeout=10)[1]
    assert run.returncode == status and workers and not (tmp_path / "run").exists()
    assert_gone(workers, within=10)


def test_a_crash_of_ngspice_exits_3_with_the_log(simulating, tmp_path):
    run, workers = simulating
    for worker in workers:
        worker.send_signal(signal.SIGSEGV)
    message = run.communicate(timeout=10)[1]
    assert run.returncode == 3 and "ngspice crashed (SIGSEGV)" in message and "Traceback" not in message
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["failure.log"]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["B1 b 0 v=time > 1 ? -1 - v(b)^2 : 0"], "too small"),
        (["B1 0 b i=1e7*sin(1e7*time)", "C1 b 0 1"], "no progress"),
    ],
)
def test_a_transient_that_ends_early_or_would_never_end_is_an_error(lines, cause):
    deck = Deck(["* no way through", *lines], {"a": ["a"]}, {"b": ["b"]}, 1)
    with Ngspice() as ngspice, pytest.raises(spicesn.SimulationError, match=f"stopped before the last sample.*{cause}"):
        ngspice.start(deck, Resolution(3))
        ngspice.advance(np.array([1.0, 2.0]))


def test_a_stray_spiceinit_changes_nothing(ngspice, monkeypatch, tmp_path):
    clean = Bench(tiny()).ngspice(ngspice)
    (tmp_path / ".spiceinit").write_text(
        f"* stray\nset ngbehavior=ltpsa\noption rshunt=100\necho hi > {tmp_path}/read\n"
    )
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "SPICE_USERINIT_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    with Ngspice() as fresh:
        assert np.array_equal(Bench(tiny()).ngspice(fresh), clean)
    assert not (tmp_path / "read").exists()


def test_ngspice_s_memory_is_flat_in_the_number_of_time_points():
    bench, known = Bench(tiny(), steps=500), set(psutil.Process().children())
    with Ngspice() as fresh:
        (worker,) = set(psutil.Process().children()) - known
        bench.ngspice(fresh)
        before = worker.memory_info().rss
        for _ in range(10):
            bench.states(bench.engine)
        assert worker.memory_info().rss - before < 1e6  # keeping the vectors would take 15 MB


def test_a_folder_that_is_not_a_run_is_explained(tmp_path):
    with pytest.raises(spicesn.InputError, match="not a whole run folder"):
        spicesn.load_run(tmp_path)


def test_help_loads_no_numerical_library():
    done = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "yield" in done.stdout and "numpy" not in done.stderr


def test_a_design_is_read_without_the_engines(tmp_path):
    done = cli("init", cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "pydantic" in done.stderr and "numba" not in done.stderr


def python(code, *arguments, **options):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options)


def main_with_a_doctor_that(body):
    """The real command line, around a call that goes wrong."""
    lines = ["import signal, time, typer, spicesn, spicesn.cli", "def doctor():", textwrap.indent(body, "    ")]
    return python("\n".join([*lines, "spicesn.doctor = doctor", "spicesn.cli.main()"]), "doctor", timeout=20)


@pytest.mark.parametrize("fault", ["1 / 0", "raise typer.Abort", "raise EOFError", "raise SystemExit('no')"])
def test_an_unforeseen_fault_exits_3_and_is_owned(fault):
    done = main_with_a_doctor_that(fault)
    assert done.returncode == 3 and "spicesn's fault" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("argument", ["--help", "--version"])
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_or_a_full_disk_is_not_a_missed_spec(argument, unbuffered):
    reading, closed = os.pipe()
    os.close(reading)
    options = {"stderr": subprocess.PIPE, "text": True, "env": os.environ | {"PYTHONUNBUFFERED": unbuffered}}
    with os.fdopen(closed, "w") as pipe, Path("/dev/full").open("w") as disk:
        piped, full = (subprocess.run(command(argument), stdout=out, **options) for out in (pipe, disk))
    assert (piped.returncode, piped.stderr) == (141, "")
    assert full.returncode == 3 and "No space left" in full.stderr and full.stderr.count("\n") == 1


@pytest.mark.parametrize("module", ["signal", "lazy_loader", "typer", "numpy", "pydantic"])
def test_ctrl_c_during_an_import_exits_130(module, tmp_path):
    code = (
        "import os, runpy, sys\n"
        f"waiting = [{module!r}]\n"
        "def hook(event, about):\n"
        "    if event == 'import' and about[0] in waiting: waiting.clear(); os.kill(os.getpid(), 2)\n"
        "sys.addaudithook(hook)\n"
        "runpy.run_module('spicesn', run_name='__main__')"
    )
    done = python(code, "init", cwd=tmp_path)
    assert (done.returncode, done.stderr.strip()) == (130, "") and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "body",
    [
        "try: signal.raise_signal(2)\nexcept KeyboardInterrupt: raise ImportError from None",
        "class Finalised:\n def __del__(self): signal.raise_signal(2)\nFinalised(); time.sleep(60)",
    ],
    ids=["disguised", "swallowed"],
)
def test_ctrl_c_that_a_library_hides_still_exits_130(body):
    done = main_with_a_doctor_that(body)
    assert (done.returncode, done.stderr.strip()) == (130, "")


def test_a_worker_that_is_starting_does_not_see_ctrl_c():
    with interrupts_held():
        done = python("import signal; signal.raise_signal(signal.SIGINT); print('unharmed')")
    assert done.stdout == "unharmed\n" and signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


@pytest.mark.parametrize("home_mode", [0o555, 0o1777], ids=["no home", "a home that all can write to"])
def test_a_read_only_install_compiles_into_a_private_folder(home_mode, tmp_path):
    install, home, temporary = (tmp_path / name for name in ("install", "home", "tmp"))
    shutil.copytree(Path(spicesn.__file__).parent, install / "spicesn", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (home, temporary):
        folder.mkdir()
    for path in install.rglob("*"):
        path.chmod(0o555)
    home.chmod(home_mode)
    code = (
        "import os, spicesn.engines.ideal, spicesn.esn.noise, spicesn.tasks.making\n"
        "folder = os.environ['NUMBA_CACHE_DIR']\n"
        "print(os.path.dirname(folder), oct(os.stat(folder).st_mode & 0o777), bool(os.listdir(folder)))"
    )
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []  # root ignores permissions
    environment = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": temporary}
    done = subprocess.run([*as_a_user, sys.executable, "-c", code], cwd=install, env=environment, capture_output=True)
    assert done.stdout.decode().split() == [str(temporary), "0o700", "True"], done.stderr
    assert not list(temporary.iterdir()) and not list(home.iterdir())


def test_the_oldest_typer_allowed_works_with_a_current_click():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert "typer>=0.16" in project["dependencies"] and "--overwrite" in cli("run", "--help").stdout
