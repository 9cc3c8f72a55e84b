"""A design over one or two keys, and the limit of a key at which its spec still holds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from spicesn.base.errors import InputError, SimulationError
from spicesn.design import Design, load_design
from spicesn.design.effects import unit_of_key, value_of
from spicesn.store.record import Record
from spicesn.store.results import Requirement
from spicesn.store.studies import Figures, Study, StudyResults
from spicesn.studies import trials
from spicesn.studies.cases import Runner, check_case_count
from spicesn.studies.estimate import estimate
from spicesn.studies.spec import judge
from spicesn.studies.sweep_values import number_of, values_of
from spicesn.studies.trials import Case, Trial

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
    trials.require_count("--dies", dies)
    check_case_count(math.prod(map(len, typed)) * dies)
    designs = [load_design(design, dict(zip(keys, values, strict=True))) for values in itertools.product(*typed)]
    along = [designs[:: len(designs) // len(typed[0])], designs[: len(typed[-1])]][: len(keys)]
    axes = [[value_of(variant, key) for variant in variants] for key, variants in zip(keys, along, strict=True)]
    with trials.begin(runner, "sweep", design, len(designs) * dies, designs):
        sweep = _Sweep(design, keys, dies, runner)
        sweep.measure("sweep", designs)
        return sweep.finish(axes, None)


def find_limit(design: Design, key: str, ends: Sequence[Any] | str, dies: int, runner: Runner) -> Study[SweepResults]:
    """Bisect between two values ('LOW:HIGH'), in ratio where both are positive."""
    key, ends = key.strip().lower(), ends.split(":") if isinstance(ends, str) else ends
    if not design.spec.judges_a_run:
        raise InputError("A limit needs a spec: set spec.min_valid_steps or spec.max_nrmse.")
    if len(ends) != 2:
        raise InputError(f"--limit {key} needs two ends, as in clock.period=10n:1m.")
    trials.require_count("--dies", dies)
    values = [number_of(design, key, end) for end in ends]
    with trials.begin(runner, "sweep", design, (2 + LIMIT_HALVINGS) * dies):
        sweep = _Sweep(design, [key], dies, runner)
        points = sweep.measure("the two ends", [load_design(design, {key: value}) for value in values])
        by_verdict = {point.passed: value for point, value in zip(points, values, strict=True)}
        for halving in range(LIMIT_HALVINGS * (len(by_verdict) == 2)):
            a, b = by_verdict.values()
            middle = math.sqrt(a * b) if min(a, b) > 0 else (a + b) / 2
            middle = round(middle) if isinstance(a, int) else float(f"{middle:.4g}")
            if middle in (a, b):
                break
            (point,) = sweep.measure(f"halving {halving + 1}", [load_design(design, {key: middle})])
            by_verdict[point.passed] = middle
        sweep.points.sort(key=lambda point: point.values)
        limit = Limit(holds_at=by_verdict.get(True), fails_at=by_verdict.get(False))
        return sweep.finish([[point.values[0] for point in sweep.points]], limit)


class _Sweep:
    def __init__(self, design: Design, keys: list[str], dies: int, runner: Runner) -> None:
        self._design, self._keys, self._dies, self._runner = design, keys, dies, runner
        self.points: list[Point] = []
        self._done: list[tuple[Case, Trial]] = []

    def measure(self, stage: str, designs: list[Design]) -> list[Point]:
        """Die k has the same variation, signal and noise at every point."""
        for design in designs:
            estimate(design, klu=True)
        dies = range(self._dies)
        cases = [Case(design.model_copy(update={"die": design.die + k}), repeat=k) for design in designs for k in dies]
        done = trials.try_all(self._runner, stage, cases)
        self._done += zip(cases, done, strict=True)
        for number, design in enumerate(designs):
            figures = trials.pooled(done[number * self._dies :][: self._dies])
            spec = judge(design.spec, figures)
            passed = not figures.failures and all(requirement.margin >= 0 for requirement in spec)
            values = [value_of(design, key) for key in self._keys]
            self.points.append(
                Point(values=values, figures=figures, spec=spec, passed=passed if design.spec.judges_a_run else None)
            )
        return self.points[-len(designs) :]

    def finish(self, axes: list[list[Any]], limit: Limit | None) -> Study[SweepResults]:
        working = [case for case, trial in self._done if trial.score]
        if not working:
            self._done[0][0].require_buildable()  # so that bad input is reported as that
            raise SimulationError(f"No point of the sweep could be simulated. {self.points[0].figures.failures[0]}")
        results = SweepResults(
            **trials.common_results(self._runner, "sweep", self._design, [working[0], working[-1]]),
            keys=self._keys,
            units=[unit_of_key(working[0].design, key) for key in self._keys],
            axes=axes,
            dies=self._dies,
            points=self.points,
            limit=limit,
        )
        rows = [
            {key: value_of(case.design, key) for key in (*self._keys, "die")} | trials.trial_columns(trial)
            for case, trial in self._done
        ]
        return Study(self._design, results, rows)
