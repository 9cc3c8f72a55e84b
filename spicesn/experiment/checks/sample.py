"""The check inside every native run: ngspice replays as much of it as a few seconds allow."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

import numpy as np

from spicesn.base.types import Ints
from spicesn.base.units import duration
from spicesn.chip import Chip
from spicesn.engines.native.engine import NativeEngine
from spicesn.experiment.checks.findings import Agreement
from spicesn.experiment.checks.recorder import Excerpt
from spicesn.experiment.checks.recording import record
from spicesn.experiment.checks.refinement import FINEST_LEVEL, HARD_DRIVEN_LEVEL, UnsettledError
from spicesn.experiment.checks.replay_cost import deck_seconds
from spicesn.experiment.checks.slice_replay import replay_slices, slices_in
from spicesn.experiment.checks.tile_replay import first_level, replay, require_same
from spicesn.experiment.protocol import Experiment
from spicesn.spice.ngspice import Ngspice

SAMPLE_SECONDS = 1.5  # of ngspice, for each excerpt of a run
SLICE_SECONDS = 0.2  # for its slices
WORTH_A_WORKER = 0.5  # seconds, of one excerpt
LONGEST_SAMPLE = 30.0  # seconds, for one tile; past that a run is left unverified
USUAL_REFINEMENTS = 3  # levels, where devices are driven hard

Job = Callable[[Ngspice], Agreement]


def check_excerpts(ngspice: Ngspice, experiment: Experiment, chip: Chip, excerpts: list[Excerpt]) -> Agreement | str:
    """Other tiles and slices are replayed in each excerpt. Returns the reason if it cannot."""
    tiles, steps = chip.layout.tiles(), len(excerpts[0].stretch.inputs)
    cost = partial(deck_seconds, chip, klu=ngspice.has_klu)
    seconds = np.array([cost(len(cells), steps) for cells in tiles])
    if seconds.min() > LONGEST_SAMPLE:
        return (
            f"ngspice would need about {duration(seconds.min())} for even one tile."
            " Lower array.tile, or run `spicesn verify` on the run's folder and wait."
        )
    order = np.random.default_rng(0).permutation(np.flatnonzero(seconds <= LONGEST_SAMPLE))
    checked, jobs, done, longest = np.zeros(len(chip.layout), bool), [], 0, 0.0
    for number, excerpt in enumerate(excerpts[: 1 if seconds.min() > 3 * SAMPLE_SECONDS else None]):
        # Devices that move fast need short time steps, so fewer tiles fit.
        move = abs(excerpt.after.devices - excerpt.before.devices).max() / steps
        level = first_level(move)
        level += USUAL_REFINEMENTS if level >= HARD_DRIVEN_LEVEL else 0
        turn = np.roll(order, -done)
        elapsed = np.cumsum([cost(len(tiles[k]), steps * 2**level) for k in turn])
        count = max(1, int(np.searchsorted(elapsed, SAMPLE_SECONDS)))
        chosen, done, longest = [tiles[k] for k in turn[:count]], done + count, max(longest, elapsed[count - 1])
        neurons = slices_in(chip, SLICE_SECONDS, steps, turn=number)
        jobs.append(_job(chip, excerpt, chosen, neurons, _finest_level(cost, max(map(len, chosen)), steps)))
        checked[np.concatenate(chosen)] = True
    agreements = []
    try:
        with closing(_at_once(ngspice, jobs) if longest > WORTH_A_WORKER else (job(ngspice) for job in jobs)) as found:
            for agreement in found:
                agreements.append(agreement)
                if not agreement.agrees:
                    break
    except UnsettledError as error:
        return str(error)
    return Agreement.of_all(agreements).covering(int(checked.sum()), len(chip.layout), experiment.steps)


def _finest_level(cost: Callable[[int, int], float], cells: int, steps: int) -> int:
    affordable = (level for level in range(FINEST_LEVEL + 1) if cost(cells, steps * 2**level) <= LONGEST_SAMPLE)
    return max(affordable, default=0)


def _job(chip: Chip, excerpt: Excerpt, tiles: list[Ints], neurons: Ints, finest: int) -> Job:
    engine, stretch = NativeEngine(chip, excerpt.before, probed=True), excerpt.stretch
    recording = record(engine, chip, tiles, neurons, stretch.inputs, stretch.noise)
    require_same(recording.states, stretch.states, "states")

    def job(ngspice: Ngspice) -> Agreement:
        agreement = replay(ngspice, chip, tiles, recording, excerpt.before.devices.copy(), finest)
        return agreement.with_slices([replay_slices(ngspice, chip, neurons, recording)])

    return job


def _at_once(ngspice: Ngspice, jobs: Sequence[Job]) -> Generator[Agreement, None, None]:
    """Each job but the first gets a worker of its own. On Ctrl-C those close first, which ends their threads."""
    with ThreadPoolExecutor() as pool, ExitStack() as workers:
        others = [pool.submit(job, workers.enter_context(Ngspice())) for job in jobs[1:]]
        yield jobs[0](ngspice)
        yield from (other.result() for other in others)
