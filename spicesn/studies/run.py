"""The main job: the same life on the ideal ESN and on the circuit, and how they compare."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from spicesn.base.types import Floats, Progress
from spicesn.chip import Chip, build_chip
from spicesn.design import Design
from spicesn.engines.ideal import IdealEngine
from spicesn.engines.ngspice import record_waveforms, trace_device
from spicesn.esn import baselines
from spicesn.esn.forecasting import Forecasts, forecast, train
from spicesn.esn.scores import Score
from spicesn.spice.deck import Resolution
from spicesn.spice.ngspice import Ngspice
from spicesn.store.results import Convergence, Results, Seconds, SignalFacts
from spicesn.store.run import Run
from spicesn.studies.convergence import perform_converged
from spicesn.studies.doctor import versions
from spicesn.studies.hysteresis import hysteresis_loops
from spicesn.studies.netlist import experiment_netlist
from spicesn.studies.protocol import Experiment, Outcome
from spicesn.studies.spec import judge
from spicesn.studies.witness import Witness

STORED_STEPS = 1000
WAVEFORM_STEPS = 5


@dataclass(frozen=True)
class CircuitRun:
    """What a circuit engine adds to an `Outcome`: its checks, and the traces that only it can draw."""

    outcome: Outcome
    witness: Witness
    waveforms: Floats
    hysteresis: Floats
    convergence: Convergence | None = None


def run_design(design: Design, progress: Progress) -> Run:
    experiment = Experiment.of(design)
    chip = build_chip(design, experiment.network)
    with Ngspice() as ngspice:
        ideal = experiment.perform(IdealEngine(experiment.network), None, experiment.reporter(progress, "ideal ESN"))
        circuit = _on_ngspice(ngspice, experiment, chip, ideal, progress)
        log, tools = ngspice.log(), {"ngspice": str(ngspice.version)}
    progress("baselines", 0)
    references = _baselines(experiment)
    arrays = _arrays(experiment, chip, ideal, circuit, references)
    task, score = experiment.task, Score.of(circuit.outcome.forecasts, experiment.task)
    results = Results(
        engine=design.engine,
        steps=experiment.steps,
        devices=len(chip.layout),
        state_error_max=arrays["state_error"].max(),
        seconds=Seconds(ideal=ideal.seconds, circuit=circuit.outcome.seconds),
        ideal=Score.of(ideal.forecasts, task),
        circuit=score,
        transferred=Score.of(circuit.outcome.transferred, task),
        baselines={name: Score.of(forecasts, task) for name, forecasts in references.items()},
        signal=SignalFacts(title=task.title, dt=task.schedule.dt, lyapunov_steps=task.lyapunov_steps),
        noise_volts=design.reservoir.noise * chip.read_voltage,
        conductance_change_max=abs(arrays["end_conductance"] / arrays["start_conductance"] - 1).max(),
        convergence=circuit.convergence,
        spec=judge(design.spec, score),
        versions=versions() | tools,
    )
    complete = design.model_copy(update={"signal": task.schedule})
    return Run(complete, results, arrays, experiment_netlist(experiment, chip), log)


def _on_ngspice(ngspice: Ngspice, experiment: Experiment, chip: Chip, ideal: Outcome, progress: Progress) -> CircuitRun:
    outcome, witness, convergence = perform_converged(ngspice, experiment, chip, ideal.readout, progress)
    inputs = witness.inputs[:WAVEFORM_STEPS]
    noise = experiment.noise().take(len(inputs))
    waveforms = record_waveforms(ngspice, chip, inputs, noise, Resolution(convergence.level))
    loops = hysteresis_loops(partial(trace_device, ngspice), chip.device)
    return CircuitRun(outcome, witness, waveforms, loops, convergence)


def _baselines(experiment: Experiment) -> dict[str, Forecasts]:
    task, network = experiment.task, experiment.network
    life = experiment.begin(IdealEngine(replace(network, weights=0 * network.weights)))
    no_crossbar = forecast(life, task, train(life, task, experiment.design.readout.ridge)[0])
    return {"no_crossbar": no_crossbar, "linear": baselines.linear(task), "persistence": baselines.persistence(task)}


def _arrays(
    experiment: Experiment, chip: Chip, ideal: Outcome, circuit: CircuitRun, references: dict[str, Forecasts]
) -> dict[str, np.ndarray]:
    network, outcome, end = experiment.network, circuit.outcome, circuit.witness.state.devices
    weights, stored = network.weights.tocoo(), min(STORED_STEPS, len(ideal.states))
    rounds = {"ideal": ideal.forecasts, "circuit": outcome.forecasts, "transferred": outcome.transferred, **references}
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
        "device_row": chip.layout.row,
        "device_column": chip.layout.column,
        "target_conductance": chip.target_conductance,
        "start_conductance": chip.device.conductance(chip.programmed),
        "end_conductance": chip.device.conductance(end),
        "end_device_states": end,
        "waveforms": circuit.waveforms,
        "hysteresis": circuit.hysteresis,
    }
