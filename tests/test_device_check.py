"""`device check`, and the commands as a user types them."""

import json
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import spicesn
from spicesn.cli import main
from spicesn.lab import check, tracer


def checked(engine="native", **device):
    return spicesn.check_device(spicesn.load_design(overrides={"engine": engine, "device": device})).results


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `spicesn device ...` in an empty folder, and returns its status and all that it printed."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["spicesn", "device", *line.split()])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code or 0, "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.parametrize("engine", ["ngspice", "native"])
def test_read_disturb_without_a_window_meets_its_closed_form(engine):
    results = checked(engine, window="none")
    ohms = 16e3 / 1.25 / 3  # the largest weight; R^2 falls by 2 (r_off - r_on) k flux
    flux = ohms**2 * (1 - 1.01**-2) / (2 * 15.9e3 * 1e4)
    assert results.reads_to_one_percent == pytest.approx(flux / 0.1 / 100e-9, rel=2e-3)
    assert results.safe_read_voltage == pytest.approx(flux / (results.run_reads * 100e-9), rel=2e-3)
    assert (results.polarity, results.bounded) == (1, False)
    assert results.loop_openings[0] > 3 * results.loop_openings[1] > 20 * results.loop_openings[2] > 0


def test_a_threshold_device_is_safe_up_to_its_threshold():
    results = checked(model="vteam")
    assert (results.polarity, results.bounded, results.reads_to_one_percent) == (-1, True, None)
    assert results.safe_read_voltage == pytest.approx(0.53, rel=2e-3)
    assert results.conductance_range == pytest.approx((1 / 2500, 1 / 100), rel=1e-5)


def test_a_frozen_device_has_no_polarity():
    results = checked(mobility=0)
    assert (results.polarity, results.safe_read_voltage, results.loop_openings[0]) == (0, None, pytest.approx(0))


def test_check_needs_no_state(monkeypatch):
    @contextmanager
    def blind(design, device):
        with tracer.tracer_for(design, device) as trace:
            yield lambda *drive: trace(*drive) * [1, np.nan]

    seeing = checked()
    monkeypatch.setattr(check, "tracer_for", blind)
    results = checked()
    assert [end.state for end in seeing.overdrives + results.overdrives] == [1, 0, None, None]
    assert results.model_dump(exclude={"overdrives"}) == seeing.model_dump(exclude={"overdrives"})


def test_check_writes_a_folder_once(command, tmp_path):
    status, printed = command("check --engine native --out found")
    assert status == 0 and "safe read voltage" in printed
    assert json.loads((tmp_path / "found/results.json").read_text())["conductance_range"] == pytest.approx(
        [62.5e-6, 0.01]
    )
    assert "Hysteresis" in (tmp_path / "found/report.html").read_text()
    assert command("check --engine native --out found")[0] == 2


def test_trace_writes_the_given_times(command, tmp_path):
    (tmp_path / "in.csv").write_text("t,v\n0,1\n0.1,1\n")
    line = "trace --set device.window=none --drive in.csv --state 0.3 --out out.csv"
    assert command(line)[0] == 0
    header, *rows = (tmp_path / "out.csv").read_text().splitlines()
    ohms = np.sqrt(11230**2 - 2 * 15.9e3 * 1e4 * 0.1)
    assert header == "t,v,i,x"
    exact = np.array([[0, 1, 1 / 11230, 0.3], [0.1, 1, 1 / ohms, (16e3 - ohms) / 15.9e3]])
    assert np.loadtxt(rows, delimiter=",") == pytest.approx(exact, rel=1e-6)
    assert command(line)[0] == 2
    assert command(f"{line} --overwrite --engine native --state 0.9")[0] == 3
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == rows


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        ("t,v\n0,1\n1,1\n1,0\n", "", "line 4"),
        ("t,v\n0,1\n1,nan\n2,0\n", "", "line 3"),
        ("t,u\n0,1\n1,1\n", "", "no column 'v'"),
        ("t,v\n0,1\n", "", "two points"),
        ("t,v\n0,1\n1,1\n", "--state 1.5", "--state"),
        ("t,v\n0,1\n1,1\n", "--state nan", "--state"),
    ],
)
def test_a_bad_drive_is_named(command, tmp_path, text, options, named):
    (tmp_path / "in.csv").write_text(text)
    status, printed = command(f"trace --drive in.csv {options}")
    assert status == 2 and named in printed


def test_fit_and_export_from_the_command_line(command, tmp_path):
    (tmp_path / "<b>cells.csv").write_text("\n".join(map(str, np.random.default_rng(0).lognormal(9, 0.1, 200))))
    status, printed = command("fit <b>cells.csv --out fitted")
    assert status == 0 and "variation.spread" in printed
    assert "<b>" not in (tmp_path / "fitted/report.html").read_text()
    assert command("fit <b>cells.csv --age 1h --model hp")[0] == 2
    assert command("export --set device.model=vteam --out device.va")[0] == 0
    assert "module memristor_vteam" in (tmp_path / "device.va").read_text()
