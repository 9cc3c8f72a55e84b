"""The main job: the same life on the ideal ESN and on the circuit, and how they compare."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from spicesn.base.errors import NgspiceMissingError
from spicesn.base.types import Floats, Progress
from spicesn.chip import Chip
from spicesn.chip.energy import periphery_joules
from spicesn.chip.fluctuations import amplifier_noise, hold_noise
from spicesn.design import Design
from spicesn.engines.native.static import StaticArray
from spicesn.esn import baselines
from spicesn.esn.forecasting import Forecasts
from spicesn.esn.scores import Score
from spicesn.spice.ngspice import Ngspice
from spicesn.store.results import Energy, Programming, Results, Seconds, SignalFacts
from spicesn.store.run import Run
from spicesn.studies.circuit import CircuitRun, perform_checked, traces, user_blocks
from spicesn.studies.doctor import versions
from spicesn.studies.estimate import estimate
from spicesn.studies.netlist import experiment_netlist
from spicesn.studies.protocol import Experiment, Outcome
from spicesn.studies.spec import judge

STORED_STEPS = 1000


@contextmanager
def ngspice_for(design: Design) -> Iterator[Ngspice | None]:
    """The native engine can run without it."""
    try:
        ngspice = Ngspice()
    except NgspiceMissingError:
        if design.engine == "ngspice":
            raise
        ngspice = None
    try:
        yield ngspice
    finally:
        if ngspice:
            ngspice.close()


def run_design(design: Design, progress: Progress) -> Run:
    estimate(design, klu=True)  # refuse at once what no ngspice could do
    with ngspice_for(design) as ngspice:
        progress(f"preparing; this run needs {estimate(design, bool(ngspice and ngspice.has_klu))}", 0)
        ideal = Experiment.ideal(design)
        task, chip = ideal.task, ideal.build_chip()
        experiment = ideal.on(chip)
        reference = ideal.perform(observers=[ideal.reporter(progress, "ideal ESN")], transfer="own")
        circuit = perform_checked(ngspice, experiment, chip, reference.readout, progress)
        drawn = traces(ngspice, experiment, chip, circuit)
        log, tools = (ngspice.log(), {"ngspice": str(ngspice.version)}) if ngspice else ("", {})
    progress("baselines", 0)
    others = {"no_crossbar": ideal.without_crossbar().perform().forecasts, "linear": baselines.linear(task)}
    if task.free_running:
        others["persistence"] = baselines.persistence(task)
    assert circuit.outcome.transferred
    rounds = {
        "ideal": reference.forecasts,
        "circuit": circuit.outcome.forecasts,
        "transferred": circuit.outcome.transferred,
    }
    arrays = _network_arrays(ideal, reference, circuit, rounds | others) | _device_arrays(chip, circuit) | drawn
    score, consumption = experiment.score(rounds["circuit"]), circuit.witness.engine.consumption
    results = Results(
        engine=design.engine,
        steps=ideal.steps,
        devices=len(chip.layout),
        state_error_max=arrays["state_error"].max(),
        seconds=Seconds(ideal=reference.seconds, circuit=circuit.outcome.seconds),
        ideal=ideal.score(rounds["ideal"]),
        circuit=score,
        transferred=ideal.score(rounds["transferred"]),
        baselines={name: Score.of(forecasts, task) for name, forecasts in others.items()},
        signal=SignalFacts.of(task),
        noise_volts=design.reservoir.noise * chip.read_voltage,
        hold_noise_volts=hold_noise(chip),
        amplifier_noise_volts=float(np.sqrt(np.mean(amplifier_noise(chip) ** 2))),
        wire_loss_max=arrays["wire_loss"].max(),
        conductance_change_max=_relative_change(arrays["start_conductance"], arrays["end_conductance"]),
        convergence=circuit.convergence,
        agreement=circuit.agreement,
        unverified=circuit.unverified,
        energy=Energy(
            array_joules=consumption.joules_a_step,
            peak_amps=consumption.peak_amps,
            estimated_joules=periphery_joules(chip, circuit.outcome.readout.weights.size),
        ),
        programming=_programming(chip),
        subcircuits=user_blocks(chip),
        spec=judge(design.spec, score),
        versions=versions() | tools,
    )
    complete = design.model_copy(update={"signal": task.schedule})
    return Run(complete, results, arrays, experiment_netlist(experiment, chip), log)


def _programming(chip: Chip) -> Programming | None:
    pulses, failed = chip.cells.pulses, chip.cells.failed
    summary = Programming(cells=len(pulses), failed=failed.sum(), pulses=pulses.sum(), most_pulses=pulses.max())
    return summary if chip.design.programming.pulsed else None


def _relative_change(start: Floats, end: Floats) -> float:
    return float((abs(end - start) / np.maximum(start, 1e-6 * start.max())).max())


def _network_arrays(
    experiment: Experiment, ideal: Outcome, circuit: CircuitRun, rounds: dict[str, Forecasts]
) -> dict[str, np.ndarray]:
    network, outcome = experiment.network, circuit.outcome
    weights, stored = network.weights.tocoo(), min(STORED_STEPS, len(ideal.states))
    by_channel = {
        "w_in": network.w_in,
        "inputs": experiment.task.inputs[:stored],
        "applied_inputs": circuit.witness.inputs,
        "truth": experiment.task.truth,
        **{f"{name}_forecasts": forecasts.outputs for name, forecasts in rounds.items()},
    }
    return {
        "w_row": weights.row,
        "w_col": weights.col,
        "w_value": weights.data,
        "bias": network.bias,
        **{name: values[..., 0] if values.shape[-1] == 1 else values for name, values in by_channel.items()},
        "ideal_states": ideal.states[:stored].copy(),
        "circuit_states": outcome.states[:stored].copy(),
        "state_error": np.array([abs(a - b).max() for a, b in zip(outcome.states, ideal.states, strict=True)]),
        "ideal_w_out": ideal.readout.weights,
        "circuit_w_out": outcome.readout.weights,
    }


def _device_arrays(chip: Chip, circuit: CircuitRun) -> dict[str, np.ndarray]:
    layout, start, end = chip.layout, chip.conductance(chip.cells.states), circuit.witness.state.devices
    loss = np.zeros(len(layout))
    if chip.design.has_wires or chip.design.periphery.driver_resistance:
        ohms = 1 / np.maximum(start, 1e-30) + chip.cells.series
        array = StaticArray(layout, ohms, chip.design.periphery.driver_resistance)
        loss = 1 - ohms * array.currents(np.ones((1, layout.shape[0])), np.arange(len(layout)), len(layout))[0]
    return {
        "device_row": layout.row,
        "device_column": layout.column,
        "target_conductance": chip.cells.target,
        "start_conductance": start,
        "end_conductance": chip.conductance(end),
        "end_device_states": end,
        "wire_loss": loss,
        "pulses": chip.cells.pulses,
        "programming_failed": chip.cells.failed,
    }
