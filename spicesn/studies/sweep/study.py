"""A design over one or two keys, and the limit of a key at which its spec still holds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from spicesn.base.errors import InputError, SimulationError
from spicesn.base.record import Record
from spicesn.design import Design, load_design
from spicesn.design.effects import unit_of_key, value_of
from spicesn.experiment import conduct, statistics, trials
from spicesn.experiment.cases import Runner, check_case_count
from spicesn.experiment.comparison import Trial, pooled
from spicesn.experiment.estimate import estimate
from spicesn.experiment.length import lengthening, require_long_enough
from spicesn.experiment.passing import judge
from spicesn.experiment.results import Figures, Requirement, Study, StudyResults
from spicesn.experiment.statistics import Interval
from spicesn.experiment.trials import Case
from spicesn.studies.sweep.values import number_of, values_of
from spicesn.tasks.making import task_type
from spicesn.tasks.metrics import NRMSE, VALID_STEPS, Metric

LIMIT_HALVINGS = 7


class Point(Record, frozen=True):
    values: list[Any]  # of the keys
    figures: Figures
    spec: list[Requirement]
    passed: bool | None  # None without a spec. A point at which any die fails to simulate does not pass


class Limit(Record, frozen=True):
    holds_at: float | None  # None if the spec fails at both ends
    fails_at: float | None  # None if it holds at both


class SweepResults(StudyResults, frozen=True):
    keys: list[str]
    units: list[str]
    axes: list[list[Any]]
    dies: int
    points: list[Point]  # the last key varies fastest
    limit: Limit | None = None
    best: list[int]  # the point with the best figure, then any whose intervals reach its own
    dies_needed: int | None = None  # to part them; None if a thousand would not

    @property
    def meets_spec(self) -> bool:
        return any(point.passed is not False for point in self.points)


def sweep_keys(
    design: Design, vary: Mapping[str, Sequence[Any] | str], dies: int, runner: Runner
) -> Study[SweepResults]:
    if not 1 <= len(vary) <= 2:
        raise InputError("A sweep takes one or two keys, as in --vary clock.period=10n,100n,1u; or one --limit.")
    keys = [key.strip().lower() for key in vary]
    typed = [values_of(design, key, values) for key, values in zip(keys, vary.values(), strict=True)]
    conduct.require_count("--dies", dies)
    check_case_count(math.prod(map(len, typed)) * dies)

    def variants(base: Design) -> list[Design]:
        return [load_design(base, dict(zip(keys, values, strict=True))) for values in itertools.product(*typed)]

    designs = variants(design)
    along = [designs[:: len(designs) // len(typed[0])], designs[: len(typed[-1])]][: len(keys)]
    axes = [[value_of(variant, key) for variant in line] for key, line in zip(keys, along, strict=True)]

    def job(base: Design) -> Study[SweepResults]:
        sweep = _Sweep(base, keys, dies, runner)
        sweep.measure("sweep", designs if base is design else variants(base))
        return sweep.finish(axes, None)

    with conduct.begin(runner, "sweep", design, len(designs) * dies, designs):
        return lengthening(job, design)


def find_limit(design: Design, key: str, ends: Sequence[Any] | str, dies: int, runner: Runner) -> Study[SweepResults]:
    """Bisect between two values ('LOW:HIGH'), in ratio where both are positive."""
    key, ends = key.strip().lower(), ends.split(":") if isinstance(ends, str) else ends
    if not design.spec.metrics:
        raise InputError("A limit needs a spec: set spec.min_valid_steps or spec.max_nrmse.")
    if len(ends) != 2:
        raise InputError(f"--limit {key} needs two ends, as in clock.period=10n:1m.")
    conduct.require_count("--dies", dies)
    values = [number_of(design, key, end) for end in ends]
    with conduct.begin(runner, "sweep", design, (2 + LIMIT_HALVINGS) * dies):
        return lengthening(partial(_bisect, key=key, ends=values, dies=dies, runner=runner), design)


def _bisect(design: Design, key: str, ends: list[Any], dies: int, runner: Runner) -> Study[SweepResults]:
    sweep = _Sweep(design, [key], dies, runner)
    points = sweep.measure("the two ends", [load_design(design, {key: value}) for value in ends])
    by_verdict = {point.passed: value for point, value in zip(points, ends, strict=True)}
    for halving in range(LIMIT_HALVINGS * (len(by_verdict) == 2)):
        a, b = by_verdict.values()
        middle = math.sqrt(a * b) if min(a, b) > 0 else (a + b) / 2
        middle = round(middle) if isinstance(a, int) else float(f"{middle:.4g}")
        if middle in (a, b):
            break
        (point,) = sweep.measure(f"halving {halving + 1}", [load_design(design, {key: middle})])
        by_verdict[point.passed] = middle
    sweep.measured.sort(key=lambda each: each.point.values)
    limit = Limit(holds_at=by_verdict.get(True), fails_at=by_verdict.get(False))
    return sweep.finish([[each.point.values[0] for each in sweep.measured]], limit)


class _Measured(NamedTuple):
    point: Point
    cases: list[Case]
    done: list[Trial]


class _Sweep:
    def __init__(self, design: Design, keys: list[str], dies: int, runner: Runner) -> None:
        self._design, self._keys, self._dies, self._runner = design, keys, dies, runner
        self.measured: list[_Measured] = []

    def measure(self, stage: str, designs: list[Design]) -> list[Point]:
        """Die k has the same variation, signal and noise at every point."""
        for design in designs:
            estimate(design, klu=True)
            task_type(design.signal).require_judgeable(design.spec)
        dies = range(self._dies)
        cases = [Case(design.model_copy(update={"die": design.die + k}), repeat=k) for design in designs for k in dies]
        done = trials.try_all(self._runner, stage, cases)
        for number, design in enumerate(designs):
            own = slice(number * self._dies, (number + 1) * self._dies)
            figures = pooled(done[own])
            require_long_enough(design, figures)
            spec = judge(design.spec, figures)
            passed = all(requirement.met for requirement in spec) if spec else None
            values = [value_of(design, key) for key in self._keys]
            point = Point(values=values, figures=figures, spec=spec, passed=passed)
            self.measured.append(_Measured(point, cases[own], done[own]))
        return [each.point for each in self.measured[-len(designs) :]]

    def finish(self, axes: list[list[Any]], limit: Limit | None) -> Study[SweepResults]:
        points = [each.point for each in self.measured]
        every = [pair for each in self.measured for pair in zip(each.cases, each.done, strict=True)]
        working = [case for case, trial in every if trial.score]
        if not working:
            every[0][0].require_buildable()  # so that bad input is reported as that
            raise SimulationError(f"No point of the sweep could be simulated. {points[0].figures.failures[0]}")
        figures = [point.figures for point in points]
        telling = {task_type(case.design.signal).ranking_metric(figures) for case in working}
        metric = telling.pop() if len(telling) == 1 else NRMSE  # every task has that
        best, dies_needed = best_points(figures, metric)

        # The verdict rests on the points that pass, most of all the one at a limit; without a spec, on the best.
        passing = [each for each in self.measured if each.point.passed]
        at_limit = [
            each for each in passing if limit and limit.fails_at is not None and each.point.values == [limit.holds_at]
        ]
        decisive = at_limit[0] if at_limit else self.measured[best[0]]
        relied_on = [each.cases[0].design for each in at_limit or passing]
        results = SweepResults(
            **conduct.common_results(self._runner, "sweep", self._design, [working[0], working[-1]]),
            **conduct.doubts(self._runner, decisive.cases, decisive.done, relied_on),
            decided_by=metric.name,
            keys=self._keys,
            units=[unit_of_key(working[0].design, key) for key in self._keys],
            axes=axes,
            dies=self._dies,
            points=points,
            limit=limit,
            best=best,
            dies_needed=dies_needed,
        )
        rows = [
            {key: value_of(case.design, key) for key in (*self._keys, "die")} | trials.trial_columns(trial)
            for case, trial in every
        ]
        return Study(self._design, results, rows)


def best_points(figures: list[Figures], metric: Metric) -> tuple[list[int], int | None]:
    """The best, and those tied with it; and how many dies would part them."""
    merits = {number: merit for number, each in enumerate(figures) if (merit := _merit(each, metric))}
    if not merits:
        return [min(range(len(figures)), key=lambda number: len(figures[number].failures))], None
    top, *others = sorted(
        merits, key=lambda number: (-merits[number].value, figures[number].one_step_nrmse or math.inf)
    )
    tied = [number for number in others if merits[number].high >= merits[top].low]
    needs = [statistics.cases_to_separate(merits[top], merits[number], figures[top].cases) for number in tied]
    return [top, *tied], max(filter(None, needs)) if needs and all(needs) else None


def _merit(figures: Figures, metric: Metric) -> Interval | None:
    """Higher is better."""
    if metric is VALID_STEPS:
        return figures.valid_steps_interval
    if not figures.nrmse_interval:
        return None
    value, low, high = figures.nrmse_interval
    return Interval(-math.log(value), -math.log(high), -math.log(low))
