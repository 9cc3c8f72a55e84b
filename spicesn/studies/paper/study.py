"""Running the paper's experiments."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from spicesn.base.record import Record
from spicesn.base.types import Floats
from spicesn.chip.parts import device_of
from spicesn.design import Design
from spicesn.engines.native.trace import trace_device
from spicesn.experiment import conduct
from spicesn.experiment.cases import Runner
from spicesn.experiment.protocol import Experiment
from spicesn.experiment.results import Study
from spicesn.experiment.trials import Case
from spicesn.lab.hysteresis import hysteresis_loops
from spicesn.studies.paper import claims
from spicesn.studies.paper.readings import (
    CHOSEN,
    LONG_STEP,
    LOOSE_ERROR,
    NETWORKS,
    READINGS,
    SINGLE_VALUES,
    SYSTEMS,
    Keys,
    Reading,
    System,
    paper_design,
)
from spicesn.studies.paper.results import Curves, PaperResults, ReadingResult, Side
from spicesn.tasks.scores import valid_steps

SIDES: tuple[Side, ...] = ("ideal", "circuit")
UNSCALED = Reading("", {"reservoir.spectral_radius": "unscaled"})


class SeedForecasts(Record, frozen=True):
    """Lists of one entry a start; and the first start, whole."""

    valid_steps: list[int]
    loose_valid_steps: list[int]
    first_errors: list[list[float]]
    long_errors: list[float]
    truth: list[float]
    forecast: list[float]
    length: int


def live(case: Case) -> SeedForecasts:
    experiment = case.experiment()
    outputs, truth = _separate_forecasts(experiment), experiment.task.truth
    steps, errors = valid_steps(outputs, truth), (outputs - truth)[..., 0]
    return SeedForecasts(
        length=truth.shape[1],
        valid_steps=steps.tolist(),
        loose_valid_steps=valid_steps(outputs, truth, LOOSE_ERROR).tolist(),
        first_errors=errors[:, :10].tolist(),
        long_errors=errors[:, LONG_STEP - 1].tolist(),
        truth=truth[0, :LONG_STEP, 0].round(4).tolist(),
        forecast=outputs[0, :LONG_STEP, 0].round(4).tolist(),
    )


def _separate_forecasts(experiment: Experiment) -> Floats:
    """Each from power-on and the washout: positive weights latch, so a forecast that ran away would spoil the next."""
    task, outputs = experiment.task, []
    regression = task.train(experiment.begin(experiment.fast_engine()), experiment.design.readout)[0]
    readout = regression.solve(experiment.ridge)
    for number, start in enumerate(task.starts, 1):
        life = replace(experiment, repeat=number).begin(experiment.fast_engine())  # with noise of its own
        life.drive(task.inputs[: task.schedule.washout])
        outputs.append(replace(task, starts=(start,)).test(life, readout).outputs[0])
    return np.array(outputs)


def repeat_paper(quick: bool, runner: Runner) -> Study[PaperResults]:
    seeds, starts = (3, 8) if quick else (8, 16)
    readings = [reading for reading in READINGS if reading.quick or not quick]
    groups: dict[tuple[Hashable, ...], list[Case]] = {}

    def add(
        name: tuple[Hashable, ...], system: System, network: Keys, side: Side = "ideal", reading: Reading = CHOSEN
    ) -> None:
        designs = [paper_design(system, network, seed, starts, reading) for seed in range(seeds)]
        groups[system.title, *name] = [Case(design, ideal=side == "ideal") for design in designs]

    for system in SYSTEMS:
        for side in SIDES:
            for name, network in NETWORKS.items():
                add((side, name), system, network, side)
        for reading in readings:
            add((reading.title, "classical"), system, NETWORKS["classical"], reading=reading)
            add((reading.title, "memristor"), system, NETWORKS[reading.network or system.levels], reading=reading)
        for value in () if quick else SINGLE_VALUES:
            add(("unscaled", value), system, {"reservoir.levels": [value]}, reading=UNSCALED)

    with runner.open("paper"):
        # Seed by seed, so that each worker draws a network and a signal once.
        done = runner.map(
            "forecasts", live, [(group[k],) for k in range(seeds) for group in groups.values()], SeedForecasts
        )
        sampled = ["switching"] if quick else ["switching", "classical"]
        checked = [groups[SYSTEMS[0].title, "circuit", name][0] for name in sampled]
        common = conduct.common_results(runner, "paper", checked[0].design, checked)
    lives = {name: done[number :: len(groups)] for number, name in enumerate(groups)}
    samples = {name: _sample(group) for name, group in lives.items()}
    results = PaperResults(
        **common,
        seeds=seeds,
        starts=starts,
        claims=[
            claim
            for system in SYSTEMS
            for side in SIDES
            for claim in claims.claims(system, side, {name: samples[system.title, side, name] for name in NETWORKS})
        ],
        readings=[
            _reading(
                system, reading, *(samples[system.title, reading.title, name] for name in ("classical", "memristor"))
            )
            for reading in readings
            for system in SYSTEMS
        ],
        curves=[
            _curves(system.title, name, side, lives[system.title, side, name])
            for system in SYSTEMS
            for side in SIDES
            for name in NETWORKS
        ],
        unscaled_nrmse={
            system.title: [
                float(claims.rms(samples[system.title, "unscaled", value].long_errors)) for value in SINGLE_VALUES
            ]
            for system in SYSTEMS
            if not quick
        },
        hysteresis=hysteresis_loops(trace_device, device_of(Design())).tolist(),
        switch=_switch(checked[0]),
    )
    rows = [
        {"system": system, "group": group, "network": network, "seed": seed, "start": start, "valid_steps": steps}
        for (system, group, network), by_seed in lives.items()
        for seed, life in enumerate(by_seed)
        for start, steps in enumerate(life.valid_steps)
    ]
    return Study(None, results, rows)


def _sample(lives: list[SeedForecasts]) -> claims.Sample:
    names = ("valid_steps", "loose_valid_steps", "first_errors", "long_errors")
    return claims.Sample(
        **{name: np.array([getattr(life, name) for life in lives], float) for name in names}, length=lives[0].length
    )


def _reading(system: System, reading: Reading, *pair: claims.Sample) -> ReadingResult:
    classical, memristor = (sample.loose_valid_steps if reading.loose else sample.valid_steps for sample in pair)
    gain, verdict = claims.gain(classical, memristor, system, pair[0].length)
    medians = {"classical": float(np.median(classical)), "memristor": float(np.median(memristor))}
    found = {"gain": gain, "verdict": verdict, "length": pair[0].length}
    return ReadingResult.model_validate({"reading": reading.title, "system": system.title, **medians, **found})


def _curves(system: str, network: str, side: Side, lives: list[SeedForecasts]) -> Curves:
    sample, first = _sample(lives), lives[0]
    return Curves(
        system=system,
        network=network,
        side=side,
        valid_steps=[steps for life in lives for steps in life.valid_steps],
        first_nrmse=claims.rms(sample.first_errors, (0, 1)).tolist(),
        long_nrmse=float(claims.rms(sample.long_errors)),
        truth=first.truth,
        forecast=first.forecast,
        forecast_valid_steps=first.valid_steps[0],
    )


def _switch(case: Case) -> list[list[float]]:
    chip = case.experiment().chip
    assert chip
    volts = np.linspace(-1, 1, 200) * chip.read_voltage
    amps = trace_device(chip.device, np.arange(len(volts)) * chip.period, volts, float(chip.cells.states[0]))[:, 0]
    return np.column_stack([volts, volts / amps]).tolist()
