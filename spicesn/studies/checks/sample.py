"""The check inside every native run: ngspice replays as much of it as a few seconds allow."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np

from spicesn.chip import Chip
from spicesn.engines.native.engine import NativeEngine
from spicesn.spice.ngspice import Ngspice
from spicesn.store.checks import Agreement
from spicesn.studies.checks.tile_replay import record, replay, require_same
from spicesn.studies.checks.witness import Excerpt
from spicesn.studies.estimate import deck_seconds, duration
from spicesn.studies.protocol import Experiment

SAMPLE_SECONDS = 1.5  # of ngspice, for each excerpt of a run
WORTH_A_WORKER = 0.5  # seconds, of one excerpt
LONGEST_SAMPLE = 30.0  # seconds, for one tile; past that a run is left unverified


def check_excerpts(ngspice: Ngspice, experiment: Experiment, chip: Chip, excerpts: list[Excerpt]) -> Agreement | str:
    """Other tiles are replayed in each excerpt. Returns the reason if it cannot."""
    tiles, steps = chip.layout.tiles(), len(excerpts[0].stretch.inputs)
    seconds = np.array([deck_seconds(chip.design, len(cells), steps, ngspice.has_klu) for cells in tiles])
    if seconds.min() > LONGEST_SAMPLE:
        return (
            f"ngspice would need about {duration(seconds.min())} for even one tile."
            " Lower array.tile, or run `spicesn verify` on the run's folder and wait."
        )
    order = np.random.default_rng(0).permutation(np.flatnonzero(seconds <= LONGEST_SAMPLE))
    count = max(1, int(np.searchsorted(np.cumsum(seconds[order]), SAMPLE_SECONDS)))
    checked, jobs = np.zeros(len(chip.layout), bool), []
    for number, excerpt in enumerate(excerpts[: 1 if seconds.min() > 3 * SAMPLE_SECONDS else None]):
        chosen = [tiles[k] for k in np.roll(order, -number * count)[:count]]
        engine, stretch = NativeEngine(chip, excerpt.before, probed=True), excerpt.stretch
        recording = record(engine, chip, chosen, stretch.inputs, stretch.noise)
        require_same(recording.states, stretch.states, "states")
        jobs.append(
            partial(replay, chip=chip, tiles=chosen, recording=recording, devices=excerpt.before.devices.copy())
        )
        checked[np.concatenate(chosen)] = True
    agreements = (
        _at_once(ngspice, jobs) if seconds[order[:count]].sum() > WORTH_A_WORKER else [job(ngspice) for job in jobs]
    )
    return Agreement.of_all(agreements).covering(int(checked.sum()), len(chip.layout), experiment.steps)


def _at_once(ngspice: Ngspice, jobs: Sequence[Callable[[Ngspice], Agreement]]) -> list[Agreement]:
    """Each job but the first gets a worker of its own. On Ctrl-C those close first, which ends their threads."""
    with ThreadPoolExecutor() as pool, ExitStack() as workers:
        others = [pool.submit(job, workers.enter_context(Ngspice())) for job in jobs[1:]]
        return [jobs[0](ngspice), *(other.result() for other in others)]
