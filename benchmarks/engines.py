"""One step of each engine, and `Crossbar`, beside their peers."""

import logging
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
import textbook_deck
from measuring import Row, alternate, seconds, timed

import spicesn
from spicesn.engines.ngspice.engine import NgspiceEngine
from spicesn.esn.readout import Readout
from spicesn.esn.stepping import Engine
from spicesn.experiment.protocol import Experiment
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice

NO_WIRES = {"array.row_wire": 0, "array.column_wire": 0}


def circuit(preset: str, keys: dict) -> Experiment:
    ideal = Experiment.ideal(spicesn.load_design(preset, {"seed": 41} | keys))
    return ideal.on(ideal.build_chip())


def closed_loop(experiment: Experiment, steps: int, engine: Engine | None = None) -> Callable[[], float]:
    """A timer of one step, with its noise and its readout. The readout turns the states into a lively input."""
    stepper, neurons = experiment.begin(engine or experiment.fast_engine()), experiment.network.neurons
    weights = np.random.default_rng(0).normal(0, 1 / np.sqrt(neurons), (1, stepper.taps * neurons + 1))
    readout = Readout(weights, stepper.taps, np.zeros(neurons))
    return lambda: timed(lambda: stepper.forecast(readout, steps)) / steps


def ngspice_against_textbook() -> Iterator[Row]:
    for neurons in (64, 128):
        # The baseline's own network, on which it is quickest: radius 0.9, and inputs and biases within 1.
        keys = {"neurons": neurons, "density": 4 / neurons, "spectral_radius": 0.9, "input_scale": 1, "bias": 1}
        experiment = circuit(
            "quickstart", {"reservoir": keys | {"self_loops": False, "input_weights": "uniform", "leak": 0.8}}
        )
        chip, inputs = experiment.chip, np.sin(0.3 * np.arange(60))[:, None]
        ideal, ours, quiet = np.empty((60, neurons)), np.empty((60, neurons)), np.zeros((60, neurons))
        Experiment.ideal(experiment.design).fast_engine().run(inputs, quiet, ideal)
        with Ngspice() as ngspice:
            engine = NgspiceEngine(ngspice, chip, chip.power_on, Resolution())
            engine.run(inputs, quiet, ours)
            theirs = []

            def textbook(chip=chip, inputs=inputs, theirs=theirs) -> float:
                step, theirs[:] = textbook_deck.simulate(chip, inputs[:, 0])
                return step

            fast, slow = alternate(closed_loop(experiment, 300, engine), textbook, rounds=4)
        errors = f"state error {abs(ours - ideal).max():.0e} against {abs(theirs - ideal).max():.0e}"
        figures = f"{seconds(fast)} against {seconds(slow)}: **{slow / fast:.0f}×**; {errors}"
        yield Row(f"ngspice engine against the textbook deck, {neurons} neurons", figures, "50×", slow >= 50 * fast)


def against_reservoirpy() -> Iterator[Row]:
    from reservoirpy.nodes import Reservoir

    wired, plain = circuit("rossler", {"readout.taps": 1}), circuit("rossler", NO_WIRES | {"readout.taps": 1})
    network, sample = wired.network, np.array([0.3])
    peer = Reservoir(W=network.weights, Win=network.w_in, bias=network.bias, lr=network.leak)
    ours = {
        "Ideal engine": (Experiment.ideal(plain.design), 2),
        "Native engine, ideal wires": (plain, 1),
        "Native engine, 0.5 Ω wires": (wired, 0.1),
    }
    timers = [closed_loop(experiment, 2000) for experiment, _ in ours.values()]
    theirs, *times = alternate(
        lambda: timed(lambda: [peer.step(sample) for _ in range(2000)]) / 2000, *timers, rounds=7
    )
    for (name, (_, target)), step in zip(ours.items(), times, strict=True):
        figures = f"{seconds(step)} against {seconds(theirs)}: **{theirs / step:.2f}×**"
        yield Row(f"{name}, against reservoirpy's ideal ESN", figures, f"{target}×", theirs >= target * step)


def scaling() -> Iterator[Row]:
    sizes = [circuit("rossler", {"reservoir.neurons": n, "reservoir.density": 20 / n}) for n in (1000, 10_000)]
    memory = []
    for experiment in sizes:
        experiment.fast_engine()  # load the compiled code first
        tracemalloc.start()
        closed_loop(experiment, 32)()
        memory.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    small, large = alternate(closed_loop(sizes[0], 1000), closed_loop(sizes[1], 300))
    figures = (
        f"{seconds(large)}: {large / small:.1f}× the time; {memory[1] / 1e6:.0f} MB:"
        f" {memory[1] / memory[0]:.1f}× the memory"
    )
    yield Row(
        "Native engine, 10,000 neurons against 1,000",
        figures,
        "15× at most",
        max(large / small, memory[1] / memory[0]) <= 15,
    )

    realistic = spicesn.load_design("realistic").model_dump()
    keys = {section: realistic[section] for section in ("periphery", "variation")} | {"clock.period": "500 ns"}
    alone, everything = alternate(closed_loop(sizes[0], 500), closed_loop(circuit("rossler", keys), 500))
    figures = f"{seconds(everything)} against {seconds(alone)}: {everything / alone:.1f}× the time"
    yield Row("Native engine, every non-ideality against wires alone", figures, "3× at most", everything <= 3 * alone)


def against_badcrossbar() -> Iterator[Row]:
    import badcrossbar

    logging.disable()
    rng = np.random.default_rng(41)
    ohms = rng.uniform(3e3, 5e3, (256, 256))
    for examples, target in ((1, 20), (1000, 2)):
        volts, answers = rng.uniform(0, 0.2, (examples, 256)), {}

        def ours(volts=volts, answers=answers) -> None:
            answers["ours"] = spicesn.Crossbar(ohms, row_wire=1, column_wire=1).currents(volts)

        def theirs(volts=volts, answers=answers) -> None:
            answers["theirs"] = badcrossbar.compute(
                volts.T, ohms, 1.0, node_voltages=False, all_currents=False
            ).currents.output

        fast, slow = alternate(lambda: timed(ours), lambda: timed(theirs), rounds=3 if examples == 1 else 1)
        apart = abs(answers["ours"] / answers["theirs"] - 1).max()
        figures = f"{seconds(fast)} against {seconds(slow)}: **{slow / fast:.0f}×**; they differ by {apart:.0e}"
        yield Row(
            f"`Crossbar` against badcrossbar, 256 × 256, a batch of {examples:,}",
            figures,
            f"{target}×",
            slow >= target * fast,
        )
