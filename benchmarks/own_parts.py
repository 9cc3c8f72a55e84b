"""A designer's own parts: the native engine, with its measured models, beside ngspice with the parts themselves."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from engines import circuit, closed_loop
from measuring import Row, alternate, command, seconds

from spicesn.engines.ngspice.engine import NgspiceEngine
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice

PARTS = Path(__file__).with_name("parts")
MEMRISTOR = {"device": {"model": "subcircuit", "file": PARTS / "memristor.sub"}}
OPAMP = {"opamp": {"file": PARTS / "opamp.sub", "pins": ["in+", "in-", 2.5, -2.5, "out"]}}
DESIGNS = {
    "a memristor, 64 neurons": ("quickstart", MEMRISTOR),
    "a transistor neuron, 24 neurons": ("transistor-neuron", {}),
    "a memristor, an op-amp and that neuron, 24 neurons": ("transistor-neuron", MEMRISTOR | OPAMP),
}
STEPS = 40
CONVERGED = 5  # the level of resolution at which states are compared


def own_steps() -> Iterator[Row]:
    for title, (preset, keys) in DESIGNS.items():
        experiment = circuit(preset, keys)
        chip, inputs = experiment.chip, np.sin(0.3 * np.arange(STEPS))[:, None]
        native, real, quiet = np.zeros((3, STEPS, chip.network.neurons))
        experiment.fast_engine().run(inputs, quiet, native)
        with Ngspice() as ngspice:
            NgspiceEngine(ngspice, chip, chip.power_on, Resolution(CONVERGED)).run(inputs, quiet, real)
            engine = NgspiceEngine(ngspice, chip, chip.power_on, Resolution())
            fast, slow = alternate(closed_loop(experiment, 2000), closed_loop(experiment, STEPS, engine), rounds=3)
        figures = f"{seconds(fast)} against {seconds(slow)}: **{slow / fast:,.0f}×**"
        apart = f"states differ by {abs(native - real).max():.0e}"
        yield Row(f"A native step against ngspice's, with {title}", f"{figures}; {apart}", "100×", slow >= 100 * fast)


def own_yield() -> Iterator[Row]:
    words = "yield transistor-neuron --engine native --chips 100"
    command(*words.replace("100", "2").split())  # so that the code is compiled
    with tempfile.TemporaryDirectory() as empty:
        time, _ = command(*words.split(), env=os.environ | {"XDG_CACHE_HOME": empty})
    yield Row(f"`spicesn {words}`, measuring included", seconds(time), "60 s", time < 60)
