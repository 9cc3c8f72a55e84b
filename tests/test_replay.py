"""ngspice refines its own time step before it accuses the native engine, and still catches a wrong one."""

import os
import signal

import numpy as np
import pytest
from conftest import Bench, tiny

import spicesn
from spicesn.engines.native import programming
from spicesn.engines.native.engine import NativeEngine
from spicesn.experiment.checks import sample, tile_replay
from spicesn.experiment.checks.recording import record
from spicesn.experiment.checks.refinement import UnsettledError
from spicesn.experiment.checks.tile_replay import replay, replay_from_power_on
from spicesn.experiment.trials import Case
from spicesn.spice.ngspice import Ngspice

SMALL = {
    "signal.washout": 20,
    "signal.train_steps": 200,
    "signal.forecasts": 2,
    "signal.forecast_steps": 20,
    "signal.resync_steps": 10,
    "reservoir.neurons": 12,
    "reservoir.density": 0.25,
}
HARD_DRIVEN = {
    "quickstart, 1 ms": {"clock.period": "1 ms"},
    "quickstart, 3 ms": {"clock.period": "3 ms"},
    "HP, 100 ms": SMALL | {"clock.period": 0.1},
    "HP, 1 s": SMALL | {"clock.period": 1},
    "Joglekar": SMALL | {"clock.period": 0.1, "device.window": "joglekar"},
    "Prodromakis": SMALL | {"clock.period": 0.1, "device.window": "prodromakis"},
    "Yakopcic": SMALL | {"clock.period": 1e-3, "device.model": "yakopcic", "clock.read_voltage": 0.2},
    "VTEAM": SMALL | {"clock.period": 1e-3, "device.model": "vteam", "clock.read_voltage": 0.6},
}
PULSED = {"programming.method": "pulses"}


def checked(design):
    case = Case(design)
    return case.perform_checked()


@pytest.mark.parametrize("name", HARD_DRIVEN)
def test_slow_clocks_and_hard_driven_devices_get_a_verified_result(name):
    agreement = checked(spicesn.load_design("quickstart", HARD_DRIVEN[name] | {"engine": "native"})).agreement
    assert max(agreement.current_error, agreement.state_error) <= 1e-4


def test_cells_that_are_driven_open_behind_wires_get_a_verified_result():
    device = {"device.model": "yakopcic", "clock.period": 1.5e-4, "clock.read_voltage": 0.2}
    wires = {"array.row_wire": 0.5, "array.column_wire": 0.5, "periphery.amplifier_gain": 1000}
    network = {"seed": 185, "reservoir.neurons": 10, "reservoir.spectral_radius": 0.81, "engine": "native"}
    faults = {"variation.stuck_on": 0.01, "variation.stuck_off": 0.05}
    run = checked(spicesn.load_design("quickstart", SMALL | PULSED | device | wires | network | faults))
    assert run.recorder.state.devices.min() < 1e-9 and run.agreement.agrees


@pytest.fixture(scope="module")
def slow():
    return Bench(tiny({"clock.period": 0.3}), steps=40)


def recordings(bench, acceleration=1.0, window=10):
    chip = bench.chip
    engine = NativeEngine(chip, chip.power_on, probed=True, acceleration=acceleration)
    for first in range(0, len(bench.inputs), window):
        part = slice(first, first + window)
        yield record(engine, chip, chip.layout.tiles(), np.arange(0), bench.inputs[part], bench.noise[part])


def replay_whole(ngspice, bench, acceleration=1.0, **options):
    (recording,) = recordings(bench, acceleration, window=len(bench.inputs))
    return replay(ngspice, bench.chip, bench.chip.layout.tiles(), recording, bench.chip.cells.states.copy(), **options)


@pytest.fixture
def levels(monkeypatch):
    """Those at which ngspice is started."""
    seen, start = [], Ngspice.start

    def noted(self, deck, resolution):
        seen.append(resolution.level)
        start(self, deck, resolution)

    monkeypatch.setattr(Ngspice, "start", noted)
    return seen


@pytest.mark.parametrize(("period", "acceleration", "attempts"), [(1e-6, 100, 2), (0.1, 1.001, 3)])
def test_devices_that_move_too_fast_are_caught_in_a_few_attempts(ngspice, levels, period, acceleration, attempts):
    finding = replay_whole(ngspice, Bench(tiny({"clock.period": period}), steps=40), acceleration)
    assert "DISAGREES" in finding.sentence() and len(levels) == attempts


@pytest.mark.parametrize("acceleration", [1, 1.001])
def test_a_replay_from_power_on_refines_from_power_on(ngspice, levels, slow, acceleration):
    finding = replay_from_power_on(ngspice, slow.chip, slow.chip.layout.tiles(), lambda: recordings(slow, acceleration))
    assert len(set(levels)) > 1 and finding.agrees == (acceleration == 1)
    assert not finding.agrees or finding.device_steps == 40 * len(slow.chip.layout)


def test_a_replay_that_does_not_converge_accuses_nobody(ngspice, slow, monkeypatch):
    monkeypatch.setattr(tile_replay, "first_level", lambda move: 2)
    with pytest.raises(UnsettledError, match=r"own replay did not converge.*still changing"):
        replay_whole(ngspice, slow, finest=3)
    monkeypatch.setattr(sample, "FINEST_LEVEL", 3)
    run = spicesn.run(tiny({"engine": "native", "clock.period": 0.1}))
    assert run.results.agreement is None and "own replay did not converge" in run.results.unverified
    assert run.summary().headline.startswith("UNVERIFIED")


def test_a_killed_worker_is_not_taken_for_a_replay_that_does_not_converge(slow):
    with Ngspice() as ngspice, pytest.raises(spicesn.SimulationError, match="crashed") as caught:
        os.kill(ngspice._process.pid, signal.SIGKILL)
        replay_whole(ngspice, slow)
    assert not isinstance(caught.value, UnsettledError)


@pytest.mark.parametrize(
    "keys",
    [
        {"engine": "ngspice"},
        {"engine": "native", "device.model": "vteam"},
        {"engine": "native", "device.model": "yakopcic", "array.unused": "passive", "programming.max_pulses": 20},
    ],
)
def test_ngspice_confirms_a_sample_of_the_pulses(keys):
    finding = checked(tiny(PULSED | keys)).pulse_agreement
    assert finding.pulses >= 5 and not finding.unsettled and 0 < finding.error <= 1e-4


@pytest.mark.parametrize("engine", ["native", "ngspice"])
def test_pulses_that_are_a_percent_too_long_are_caught(engine, monkeypatch):
    trace_law = programming.trace_law
    monkeypatch.setattr(programming, "trace_law", lambda law, times, *rest: trace_law(law, 1.01 * times, *rest))
    with pytest.raises(spicesn.SimulationError, match=r"DISAGREES with write-and-verify on a pulse of -?1 V"):
        spicesn.run(tiny(PULSED | {"engine": engine}))


def test_the_report_says_who_wrote_and_who_checked_the_pulses():
    run = spicesn.run(tiny(PULSED | {"engine": "native"}))
    assert "always runs on the native engine" in run.page() and run.results.pulse_agreement.sentence() in run.page()


def test_a_slow_clock_is_verified_in_full():
    run = spicesn.run(tiny({"engine": "native", "clock.period": 0.1, "signal.train_steps": 20}))
    assert spicesn.verify(run, full=True, workers=1).coverage == 1
