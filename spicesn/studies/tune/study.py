"""A search for the reservoir and readout that forecast best under the design's own noise and hardware."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spicesn.base.errors import InputError, SimulationError
from spicesn.design import Design, load_design
from spicesn.design.effects import value_of
from spicesn.experiment import conduct, trials
from spicesn.experiment.cases import Runner
from spicesn.experiment.comparison import Loss, Trial, loss, pooled
from spicesn.experiment.length import lengthening, require_long_enough
from spicesn.experiment.passing import judge
from spicesn.experiment.results import Figures, Study, StudyResults
from spicesn.experiment.trials import Case
from spicesn.tasks.making import task_type

BATCH = 4  # candidates between two updates of the sampler: fixed, so that the number of workers changes nothing
FINALISTS = 4
FINAL_SEEDS = 8
TEST_SEEDS = 8
FIRST_TUNING_SEED = 1000  # after the design's own
ELECTRICAL_KEYS = ("clock.period", "clock.read_voltage")


class TuneResults(StudyResults, frozen=True):
    candidates: int
    tuning_seeds: list[int]
    test_seeds: list[int]
    changes: dict[str, tuple[Any, Any]]  # before and after
    merits: list[float | None]  # of each candidate, on validation data; None where it failed
    before: Figures  # these two on the test seeds
    after: Figures
    gain: Loss | None  # what going back to the original design would lose; None unless every seed finished
    before_by_seed: list[float | None]  # the median of valid steps, or the NRMSE
    after_by_seed: list[float | None]


def tune_design(design: Design, candidates: int, seeds: int, also: Sequence[str], runner: Runner) -> Study[TuneResults]:
    """The study's design is the tuned one."""
    try:
        import optuna
    except ImportError:
        raise InputError('`tune` needs Optuna: install spicesn with its extra, as in pip install ".[tune]".') from None
    conduct.require_count("--trials", candidates)
    conduct.require_count("--seeds", seeds)
    space = _space(design, [key.strip().lower() for key in also], optuna.distributions)
    tuning_seeds = [design.seed + FIRST_TUNING_SEED + k for k in range(seeds + FINAL_SEEDS)]
    test_seeds = [design.seed + k for k in range(TEST_SEEDS)]

    def merits(stage: str, settings: list[dict[str, Any]], on_seeds: list[int]) -> list[float | None]:
        cases = [
            Case(load_design(design, keys | {"seed": seed}), validation=True) for keys in settings for seed in on_seeds
        ]
        values = np.array([trial.merit for trial in trials.try_all(runner, stage, cases)], float).reshape(
            len(settings), -1
        )
        return [None if np.isnan(mean) else float(mean) for mean in values.mean(axis=1)]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    search = optuna.create_study(
        direction="maximize", sampler=optuna.samplers.TPESampler(seed=design.seed % 2**32, multivariate=True)
    )
    start = {key: value_of(design, key) for key in space}
    search.enqueue_trial({key: _within(value, space[key]) for key, value in start.items() if value != "auto"})
    tried: list[tuple[dict[str, Any], float | None]] = []
    with conduct.begin(runner, "tune", design, candidates * seeds + (FINALISTS + 1) * FINAL_SEEDS + 2 * TEST_SEEDS):
        whole = runner.progress
        for first in range(0, candidates, BATCH):
            runner.progress = lambda stage, done, first=first: whole(stage, min(1, (first + BATCH * done) / candidates))  # type: ignore[misc]
            asked = [search.ask(space) for _ in range(min(BATCH, candidates - first))]
            settings = [{key: _rounded(value) for key, value in trial.params.items()} for trial in asked]
            for trial, keys, value in zip(
                asked, settings, merits("search", settings, tuning_seeds[:seeds]), strict=True
            ):
                search.tell(trial, -1e3 if value is None else value)
                tried.append((keys, value))
        runner.progress = whole
        # The best of many noisy scores is partly luck, so the best few meet the original on fresh seeds.
        ranked = sorted((pair for pair in tried if pair[1] is not None), key=lambda pair: -(pair[1] or 0))
        finalists = [{}, *(keys for keys, _ in ranked[:FINALISTS])]
        final = np.array(merits("finalists", finalists, tuning_seeds[seeds:]), float)
        if np.isnan(final).all():
            raise SimulationError("No candidate could be simulated on every seed. `spicesn run` shows why.")
        tuned = load_design(design, finalists[int(np.nanargmax(final))])

        def test(after: Design) -> tuple[Design, list[Case], list[Trial]]:
            before = design.model_copy(update={"signal": after.signal})
            cases = [Case(each.model_copy(update={"seed": seed})) for each in (before, after) for seed in test_seeds]
            done = trials.try_all(runner, "unseen seeds", cases)
            for side in (done[:TEST_SEEDS], done[TEST_SEEDS:]):
                require_long_enough(after, pooled(side))
            return after, cases, done

        tuned, tests, done = lengthening(test, tuned)
        working = [case for case, trial in zip(tests, done, strict=True) if trial.score]
        if not any(trial.score for trial in done[TEST_SEEDS:]):
            raise SimulationError(f"The tuned design could be simulated on no unseen seed. {done[-1].failure}")
        common = conduct.common_results(runner, "tune", design, working[-1:])
        doubts = conduct.doubts(runner, tests[TEST_SEEDS:], done[TEST_SEEDS:])

    before, after = pooled(done[:TEST_SEEDS]), pooled(done[TEST_SEEDS:])
    metric = task_type(design.signal).ranking_metric([before, after])
    by_seed = [metric.of(trial.score) for trial in done]
    results = TuneResults(
        **common,
        **doubts,
        decided_by=metric.name,
        spec=judge(design.spec, after),
        candidates=candidates,
        tuning_seeds=tuning_seeds,
        test_seeds=test_seeds,
        changes={key: (value, value_of(tuned, key)) for key, value in start.items()},
        merits=[value for _, value in tried],
        before=before,
        after=after,
        gain=loss((done[TEST_SEEDS:], done[:TEST_SEEDS])),
        before_by_seed=by_seed[:TEST_SEEDS],
        after_by_seed=by_seed[TEST_SEEDS:],
    )
    return Study(
        tuned,
        results,
        [
            {"candidate": k, **{key: keys[key] for key in space}, "merit": value}
            for k, (keys, value) in enumerate(tried)
        ],
    )


def _space(design: Design, also: list[str], kinds: Any) -> dict[str, Any]:
    """Taps are hardware, so the design's number is the most that is tried."""
    space = {
        "reservoir.spectral_radius": kinds.FloatDistribution(0.2, 2.5, log=True),
        "reservoir.input_scale": kinds.FloatDistribution(0.03, 10, log=True),
        "reservoir.bias": kinds.FloatDistribution(0.01, 20, log=True),
        "reservoir.leak": kinds.FloatDistribution(0.1, 1),
        "reservoir.input_weights": kinds.CategoricalDistribution(["uniform", "binary"]),
        "reservoir.self_loops": kinds.CategoricalDistribution([False, True]),
        "readout.taps": kinds.IntDistribution(1, design.readout.taps),
        "readout.ridge": kinds.FloatDistribution(1e-10, 100, log=True),
    }
    if design.reservoir.spectral_radius == "unscaled":
        del space["reservoir.spectral_radius"]
    periphery = design.periphery
    for key in also:
        if key not in ELECTRICAL_KEYS:
            raise InputError(f"--also {key}: `tune` can add only {' and '.join(ELECTRICAL_KEYS)} to its search.")
        if not (design.has_bandwidth and (periphery.amplifier_noise or periphery.hold_capacitance)):
            raise InputError(
                f"--also {key} needs noise in volts and a bandwidth, or else lower is free and the answer meaningless."
                " Set periphery.amplifier_bandwidth, and periphery.hold_capacitance or periphery.amplifier_noise."
            )
        reach, value = 30 if key == "clock.period" else 4, value_of(design, key)
        space[key] = kinds.FloatDistribution(
            max(value / reach, 1e-12 if key == "clock.period" else 1e-4), min(value * reach, 100), log=True
        )
    return space


def _within(value: Any, distribution: Any) -> Any:
    return min(max(value, distribution.low), distribution.high) if hasattr(distribution, "low") else value


def _rounded(value: Any) -> Any:
    return float(f"{value:.3g}") if isinstance(value, float) else value
