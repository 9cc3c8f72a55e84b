import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import spicesn
from spicesn.engines.native.engine import NativeEngine
from spicesn.engines.ngspice.engine import NgspiceEngine
from spicesn.experiment.protocol import Experiment
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice

os.environ["XDG_CACHE_HOME"] = (CACHE := tempfile.TemporaryDirectory()).name  # so that parts are really measured

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

TINY = {
    "reservoir.neurons": 8,
    "reservoir.density": 0.4,
    "reservoir.spectral_radius": 0.9,
    "reservoir.input_weights": "uniform",
    "reservoir.bias": 1,
    "readout.taps": 2,
    "signal.washout": 20,
    "signal.train_steps": 100,
    "signal.forecasts": 2,
    "signal.forecast_steps": 15,
    "signal.resync_steps": 15,
}


def tiny(keys=None):
    """A design that ngspice runs in a fraction of a second."""
    return spicesn.load_design("quickstart", TINY | (keys or {}))


def hfo2_chip(keys=None):
    """A designer's own chip, with a fitted device and most non-idealities."""
    return spicesn.load_design(Path(__file__).with_name("hfo2-chip.toml"), keys)


def as_options(keys):
    return [text for key, value in keys.items() for text in ("--set", f"{key}={value}")]


def command(*arguments):
    return [sys.executable, "-m", "spicesn", *map(str, arguments)]


def cli(*arguments, cwd=None, env=None):
    """Run the command line as a user does. No outcome may show a traceback."""
    done = subprocess.run(command(*arguments), cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


class Bench:
    """One design's chip under a fixed input, on any engine."""

    def __init__(self, design, steps=25):
        self.experiment = Experiment.ideal(design)
        self.network, self.chip = self.experiment.network, self.experiment.build_chip()
        self.inputs = 1.3 * np.sin(0.5 * np.arange(1, steps + 1))[:, None]
        self.noise = self.experiment.noise().take(steps)

    def states(self, engine):
        self.engine, states = engine, np.empty_like(self.noise)
        engine.run(self.inputs, self.noise, states)
        return states

    def ideal(self):
        return self.states(self.experiment.fast_engine())

    def native(self):
        return self.states(NativeEngine(self.chip, self.chip.power_on))

    def ngspice(self, ngspice, level=0):
        return self.states(NgspiceEngine(ngspice, self.chip, self.chip.power_on, Resolution(level)))


@pytest.fixture(scope="session")
def ngspice():
    with Ngspice() as simulator:
        yield simulator
