"""The main job: the same life on the ideal ESN and on the circuit, and how they compare."""

from functools import partial

import numpy as np

from spicesn.base.types import Floats, Progress
from spicesn.chip import Chip
from spicesn.chip.energy import periphery_joules
from spicesn.chip.fluctuations import amplifier_noise, hold_noise
from spicesn.design import Design
from spicesn.experiment.backends import backend_of
from spicesn.experiment.estimate import estimate
from spicesn.experiment.exported_deck import experiment_netlist
from spicesn.experiment.length import lengthening, require_long_enough
from spicesn.experiment.passing import judge
from spicesn.experiment.protocol import Experiment
from spicesn.experiment.tools import versions
from spicesn.lab.hysteresis import hysteresis_loops
from spicesn.studies.run.arrays import device_arrays, network_arrays
from spicesn.studies.run.folder import Run
from spicesn.studies.run.results import Energy, Programming, Results, Seconds, SignalFacts
from spicesn.tasks import baselines
from spicesn.tasks.making import task_type

WAVEFORM_STEPS = 5


def run_design(design: Design, progress: Progress) -> Run:
    estimate(design, klu=True)  # refuse at once what no ngspice could do
    task_type(design.signal).require_judgeable(design.spec)
    return lengthening(partial(_run, progress=progress), design)


def _run(design: Design, progress: Progress) -> Run:
    backend = backend_of(design)
    with backend.ngspice() as ngspice:
        progress(f"preparing; this run needs {estimate(design, bool(ngspice and ngspice.has_klu))}", 0)
        ideal = Experiment.ideal(design)
        task, chip = ideal.task, ideal.build_chip()
        backend.prepare(chip)
        experiment = ideal.on(chip)
        reference = ideal.perform(observers=[ideal.reporter(progress, "ideal ESN")], transfer="own")
        require_long_enough(design, ideal.score(reference.forecasts))
        circuit = backend.perform_checked(ngspice, experiment, reference.readout, progress)
        score = experiment.score(circuit.outcome.forecasts)
        require_long_enough(design, score)
        inputs = circuit.recorder.inputs[:WAVEFORM_STEPS]
        drawn = {
            "waveforms": backend.waveforms(ngspice, chip, circuit, inputs, experiment.noise().take(len(inputs))),
            "hysteresis": hysteresis_loops(partial(backend.trace_device, ngspice), chip.device),
        }
        log, tools = ngspice.log() if ngspice else "", versions(ngspice)
    progress("baselines", 0)
    others = {"no_crossbar": ideal.without_crossbar().perform().forecasts}
    others |= {name: baselines.BY_NAME[name](task) for name in task.baselines}
    assert circuit.outcome.transferred
    rounds = {
        "ideal": reference.forecasts,
        "circuit": circuit.outcome.forecasts,
        "transferred": circuit.outcome.transferred,
    }
    arrays = network_arrays(ideal, reference, circuit, rounds | others) | device_arrays(chip, circuit) | drawn
    consumption = circuit.recorder.engine.consumption
    results = Results(
        engine=design.engine,
        steps=ideal.steps,
        devices=len(chip.layout),
        state_error_max=arrays["state_error"].max(),
        seconds=Seconds(ideal=reference.seconds, circuit=circuit.outcome.seconds),
        ideal=ideal.score(rounds["ideal"]),
        circuit=score,
        transferred=ideal.score(rounds["transferred"]),
        baselines={name: task.score(forecasts) for name, forecasts in others.items()},
        signal=SignalFacts.of(task),
        noise_volts=design.reservoir.noise * chip.read_voltage,
        hold_noise_volts=hold_noise(chip),
        amplifier_noise_volts=float(np.sqrt(np.mean(amplifier_noise(chip) ** 2))),
        wire_loss_max=arrays["wire_loss"].max(),
        conductance_change_max=_conductance_change(arrays),
        cells_at_range_end=chip.cells.limited[: chip.cells.weights].sum(),
        convergence=circuit.convergence,
        agreement=circuit.agreement,
        unverified=circuit.unverified,
        pulse_agreement=circuit.pulse_agreement,
        energy=Energy(
            array_joules=consumption.joules_a_step,
            peak_amps=consumption.peak_amps,
            estimated_joules=periphery_joules(chip, design.energy, circuit.outcome.readout.weights.size),
        ),
        programming=_programming(chip) if design.programming.pulsed else None,
        subcircuits=[origin for origin in (chip.device.origin, *chip.slice.origins) if origin],
        spec=judge(design.spec, score),
        versions=tools,
    )
    complete = design.model_copy(update={"signal": task.schedule})
    return Run(complete, results, arrays, experiment_netlist(experiment, chip), log)


def _programming(chip: Chip) -> Programming:
    pulses, failed = chip.cells.pulses, chip.cells.failed
    return Programming(cells=len(pulses), failed=failed.sum(), pulses=pulses.sum(), most_pulses=pulses.max())


def _conductance_change(arrays: dict[str, Floats]) -> float:
    target, start, end = (arrays[f"{name}_conductance"] for name in ("target", "start", "end"))
    return float((abs(end - start) / np.maximum(start, 1e-6 * target.max())).max())  # a cell may be open
