"""What each non-ideality costs: alone on an ideal circuit, and when it is left out of the full one."""

from functools import partial
from typing import Literal

from spicesn.base.errors import SimulationError
from spicesn.base.record import Record
from spicesn.design import Design, load_design
from spicesn.design.effects import Effect, effects
from spicesn.experiment import conduct, statistics, trials
from spicesn.experiment.cases import Runner
from spicesn.experiment.comparison import Loss, Trial, loss, pooled
from spicesn.experiment.length import lengthening, require_long_enough, with_length
from spicesn.experiment.passing import judge
from spicesn.experiment.results import Figures, Study, StudyResults
from spicesn.experiment.statistics import Interval
from spicesn.experiment.trials import Case
from spicesn.tasks.making import task_type
from spicesn.tasks.metrics import VALID_STEPS, Metric

READ_DISTURB = Effect("read disturb", {"variation.read_disturb": False}, "the device's own equations")
NOTICEABLE = 1.02  # a factor on the NRMSE
NO_COST = {"valid_steps": Interval(0, 0, 0), "nrmse_factor": Interval(NOTICEABLE, NOTICEABLE, NOTICEABLE)}

Measure = Literal["valid_steps", "nrmse_factor"]


class Item(Record, frozen=True):
    effect: str
    settings: str
    alone: Loss | None  # None unless every die could be simulated, with the effect and without
    left_out: Loss | None
    overall: Loss | None  # the mean of the two, which ranks effects that mask one another fairly


class Advice(Record, frozen=True):
    """What the dies have shown, and no more."""

    finding: Literal["winner", "tie", "unresolved", "harmless", "breaks", "unmeasured"]
    effects: list[str] = []  # noqa: RUF012 (pydantic copies it)
    measure: Measure = "nrmse_factor"
    dies_needed: int | None = None  # to settle a tie; None if a thousand would not


class BudgetResults(StudyResults, frozen=True):
    dies: int
    ideal_esn: Figures
    ideal_esn_at_length: Figures | None  # with forecasts long enough, where the user's own length cut it short
    ideal_circuit: Figures
    full_circuit: Figures
    items: list[Item]  # the costliest first
    ranked_by: Measure
    advice: Advice
    failures: list[str]


def error_budget(design: Design, dies: int, runner: Runner) -> Study[BudgetResults]:
    """Die k has the same variation, signal and noise in every variant."""
    conduct.require_count("--dies", dies, 2)
    with conduct.begin(runner, "budget", design, (3 + 2 * len(_present(design))) * dies):
        return lengthening(partial(_budget, dies=dies, runner=runner), design)


def _present(design: Design) -> list[Effect]:
    return [effect for effect in effects(design) if effect.settings] + [READ_DISTURB] * design.variation.read_disturb


def _budget(design: Design, dies: int, runner: Runner) -> Study[BudgetResults]:
    present = _present(design)
    left_out = {"full circuit": [], "ideal circuit": present}
    for effect in present:
        left_out[f"only {effect.title}"] = [other for other in present if other is not effect]
        left_out[f"without {effect.title}"] = [effect]
    cases = {name: _cases(design, off, dies) for name, off in left_out.items()}

    by_name = {"ideal ESN": _ideal_esn(design, dies, runner)}
    done = trials.try_all(runner, "budget", [case for group in cases.values() for case in group])
    by_name |= {name: done[number * dies :][:dies] for number, name in enumerate(cases)}
    ideal, full = pooled(by_name["ideal ESN"]), pooled(by_name["full circuit"])
    require_long_enough(design, full)
    working = [case for case, trial in zip(cases["full circuit"], by_name["full circuit"], strict=True) if trial.score]
    if not working:
        raise SimulationError(f"No die of the full circuit could be simulated. {full.failures[0]}")

    task, at_length = task_type(design.signal), None
    if ideal.cut_short and task.free_running and not design.signal.lengthen:
        unbound = with_length(design, design.signal.forecast_steps)
        at_length = pooled(lengthening(partial(_ideal_esn, dies=dies, runner=runner), unbound))
    metric = task.ranking_metric([ideal, full])
    items, measure = _ranked([_item(effect, by_name) for effect in present], metric)
    every = [(name, design.die + k, trial) for name, group in by_name.items() for k, trial in enumerate(group)]
    results = BudgetResults(
        **conduct.common_results(runner, "budget", design, working[:1]),
        **conduct.doubts(runner, cases["full circuit"], by_name["full circuit"]),
        decided_by=metric.name,
        dies=dies,
        ideal_esn=ideal,
        ideal_esn_at_length=at_length,
        ideal_circuit=pooled(by_name["ideal circuit"]),
        full_circuit=full,
        items=items,
        ranked_by=measure,
        advice=_breakage(items, by_name) or advise(items, measure, dies),
        failures=[f"{name}, die {die}: {trial.failure}" for name, die, trial in every if trial.failure],
        spec=judge(design.spec, full),
    )
    rows = [{"variant": name, "die": die, **trials.trial_columns(trial)} for name, die, trial in every]
    return Study(design, results, rows)


def _cases(design: Design, off: list[Effect], dies: int, ideal: bool = False) -> list[Case]:
    keys = {key: value for effect in off for key, value in effect.off.items()}
    return [Case(load_design(design, keys | {"die": design.die + k}), ideal, repeat=k) for k in range(dies)]


def _ideal_esn(design: Design, dies: int, runner: Runner) -> list[Trial]:
    done = trials.try_all(runner, "ideal ESN", _cases(design, [], dies, ideal=True))
    require_long_enough(design, pooled(done), most_at_end=0)  # costs are means, which any forecast cut short lowers
    return done


def _item(effect: Effect, by_name: dict[str, list[Trial]]) -> Item:
    alone = by_name["ideal circuit"], by_name[f"only {effect.title}"]
    left_out = by_name[f"without {effect.title}"], by_name["full circuit"]
    costs = {"alone": loss(alone), "left_out": loss(left_out), "overall": loss(alone, left_out)}
    return Item(effect=effect.title, settings=effect.settings, **costs)


def _ranked(items: list[Item], metric: Metric) -> tuple[list[Item], Measure]:
    """All by one measure: valid steps if some loss of them is beyond doubt; else the NRMSE, which scatters far less."""
    steps_lost = any(item.overall.valid_steps.low > 0 for item in items if item.overall)
    measure: Measure = "valid_steps" if metric is VALID_STEPS and steps_lost else "nrmse_factor"
    unmeasured = [item for item in items if not item.overall]
    measured = sorted((item for item in items if item.overall), key=lambda item: -_cost(item, measure).value)
    return unmeasured + measured, measure


def _cost(item: Item, measure: Measure) -> Interval:
    return getattr(item.overall, measure)


def _breakage(items: list[Item], by_name: dict[str, list[Trial]]) -> Advice | None:
    """Where dies did not finish, no cost is worked out from those that did."""

    def finishes(name: str) -> bool:
        return all(trial.score for trial in by_name[name])

    if all(item.overall for item in items):
        return None
    cures = [item.effect for item in items if finishes(f"without {item.effect}")]
    if cures and not finishes("full circuit"):
        return Advice(finding="breaks", effects=cures)
    return Advice(finding="unmeasured", effects=[item.effect for item in items if not item.overall])


def advise(ranked: list[Item], measure: Measure, dies: int) -> Advice:
    """The top effect wins only if its interval lies above every other's, and above no cost, in one of the measures."""
    if not ranked or (measure == "nrmse_factor" and all(_cost(item, measure).high < NOTICEABLE for item in ranked)):
        return Advice(finding="harmless")
    top, *others = ranked

    def rivals(by: Measure) -> list[Interval]:
        intervals = [NO_COST[by], *(_cost(item, by) for item in others)]
        return [interval for interval in intervals if interval.high >= _cost(top, by).low]

    measures: list[Measure] = [measure, "nrmse_factor"]
    if rivals("nrmse_factor") and any(item.overall and item.overall.lower_bound for item in others):
        measures, measure = ["nrmse_factor"], "nrmse_factor"  # a rival's cost in steps has no upper end
    if decisive := [by for by in measures if not rivals(by)]:
        return Advice(finding="winner", effects=[top.effect], measure=decisive[0])
    needs = [[statistics.cases_to_separate(_cost(top, by), rival, dies) for rival in rivals(by)] for by in measures]
    needed = min((max(filter(None, counts)) for counts in needs if all(counts)), default=None)
    tied = [item.effect for item in others if _cost(item, measure).high >= _cost(top, measure).low]
    costly = any(_cost(item, measure).low > NO_COST[measure].value for item in ranked)
    finding: Literal["tie", "unresolved"] = "tie" if tied and costly else "unresolved"
    return Advice(finding=finding, effects=[top.effect, *tied], measure=measure, dies_needed=needed)
