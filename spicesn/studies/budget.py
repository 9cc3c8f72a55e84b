"""What each non-ideality costs: alone on an ideal circuit, and when it is left out of the full one."""

import numpy as np

from spicesn.base.errors import SimulationError
from spicesn.design import Design, load_design
from spicesn.design.effects import Effect, effects
from spicesn.store.record import Record
from spicesn.store.studies import Figures, Interval, Study, StudyResults
from spicesn.studies import statistics, trials
from spicesn.studies.cases import Runner
from spicesn.studies.spec import judge
from spicesn.studies.trials import Case, Trial

READ_DISTURB = Effect("read disturb", {"variation.read_disturb": False}, "the device's own equations")


class Cost(Record, frozen=True):
    """Paired over dies. Positive steps and factors above 1 are harm."""

    valid_steps: Interval  # of the mean over forecasts
    nrmse_factor: Interval


class Item(Record, frozen=True):
    effect: str
    settings: str
    alone: Cost | None  # None where fewer than two dies could be simulated
    left_out: Cost | None
    overall: Cost | None  # the mean of the two, which ranks effects that mask one another fairly


class BudgetResults(StudyResults, frozen=True):
    dies: int
    ideal_esn: Figures
    ideal_circuit: Figures
    full_circuit: Figures
    items: list[Item]  # the costliest first
    failures: list[str]


def error_budget(design: Design, dies: int, runner: Runner) -> Study[BudgetResults]:
    """Die k has the same variation, signal and noise in every variant."""
    trials.require_count("--dies", dies, 2)
    present = [effect for effect in effects(design) if effect.settings]
    if design.variation.read_disturb:
        present.append(READ_DISTURB)
    left_out = {"ideal ESN": [], "full circuit": [], "ideal circuit": present}
    for effect in present:
        left_out[f"only {effect.title}"] = [other for other in present if other is not effect]
        left_out[f"without {effect.title}"] = [effect]
    cases = {
        (name, k): Case(_without(design, off, design.die + k), ideal=name == "ideal ESN", repeat=k)
        for name, off in left_out.items()
        for k in range(dies)
    }
    with trials.begin(runner, "budget", design, len(cases)):
        done = dict(zip(cases, trials.try_all(runner, "budget", list(cases.values())), strict=True))
        by_name = {name: [done[name, k] for k in range(dies)] for name in left_out}
        working = [k for k in range(dies) if done["full circuit", k].score]
        if not working:
            raise SimulationError(f"No die of the full circuit could be simulated. {done['full circuit', 0].failure}")
        common = trials.common_results(runner, "budget", design, [cases["full circuit", working[0]]])
    items = [_item(effect, by_name) for effect in present]
    full = trials.pooled(by_name["full circuit"])
    results = BudgetResults(
        **common,
        dies=dies,
        ideal_esn=trials.pooled(by_name["ideal ESN"]),
        ideal_circuit=trials.pooled(by_name["ideal circuit"]),
        full_circuit=full,
        items=sorted(items, key=lambda item: _harm(item, common["free_running"]), reverse=True),
        failures=[
            f"{name}, die {design.die + k}: {trial.failure}" for (name, k), trial in done.items() if trial.failure
        ],
        spec=judge(design.spec, full),
    )
    rows = [
        {"variant": name, "die": design.die + k, **trials.trial_columns(trial)} for (name, k), trial in done.items()
    ]
    return Study(design, results, rows)


def _without(design: Design, off: list[Effect], die: int) -> Design:
    return load_design(design, {key: value for effect in off for key, value in effect.off.items()} | {"die": die})


def _item(effect: Effect, by_name: dict[str, list[Trial]]) -> Item:
    alone = _losses(by_name["ideal circuit"], by_name[f"only {effect.title}"])
    left_out = _losses(by_name[f"without {effect.title}"], by_name["full circuit"])
    costs = {"alone": _cost(alone), "left_out": _cost(left_out), "overall": _cost((alone + left_out) / 2)}
    return Item(effect=effect.title, settings=effect.settings, **costs)


def _losses(without: list[Trial], with_it: list[Trial]) -> np.ndarray:
    """(die, [valid steps lost, log of the NRMSE's factor]); NaN where a die failed."""
    return np.array(
        [
            (
                np.mean(a.score.valid_steps) - np.mean(b.score.valid_steps),
                np.log(b.score.one_step_nrmse / a.score.one_step_nrmse),
            )
            if a.score and b.score
            else (np.nan, np.nan)
            for a, b in zip(without, with_it, strict=True)
        ]
    )


def _cost(losses: np.ndarray) -> Cost | None:
    steps, log_factor = losses[~np.isnan(losses[:, 0])].T
    if len(steps) < 2:
        return None
    return Cost(valid_steps=statistics.of_mean(steps), nrmse_factor=Interval(*np.exp(statistics.of_mean(log_factor))))


def _harm(item: Item, free_running: bool) -> tuple[float, float]:
    """Valid steps where their loss is beyond doubt; else the NRMSE, which scatters far less."""
    if not item.overall:
        return np.inf, np.inf  # it stops the circuit from working at all
    steps = item.overall.valid_steps
    return steps.value * (free_running and steps.low > 0), item.overall.nrmse_factor.value
