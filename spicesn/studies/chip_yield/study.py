"""Monte Carlo over the dies of one network."""

import math
from functools import partial

from spicesn.base.errors import SimulationError
from spicesn.chip.parts import device_of
from spicesn.design import Design, load_design
from spicesn.design.effects import DIE_KEYS, value_of
from spicesn.experiment import conduct, statistics, trials
from spicesn.experiment.cases import Runner, retried
from spicesn.experiment.comparison import Trial, pooled
from spicesn.experiment.length import lengthening, require_long_enough
from spicesn.experiment.passing import default_criterion, judge, passes
from spicesn.experiment.results import Requirement, Study, StudyResults
from spicesn.experiment.statistics import Interval
from spicesn.experiment.trials import Case
from spicesn.spice.bench import UnmodelledError
from spicesn.studies.chip_yield.ageing import Decay, decays
from spicesn.tasks import baselines
from spicesn.tasks.keys import Spec
from spicesn.tasks.metrics import Metric
from spicesn.tasks.scores import Score

ALL_ALIKE = "These dies are all alike, but for their noise: the design states no variation from die to die."
DEAD_PASSES = "This spec would pass a dead chip, whose output never changes."


class YieldResults(StudyResults, frozen=True):
    chips: int
    first_die: int
    criterion: Spec
    criterion_is_default: bool
    passed: int  # with W_out trained on each chip
    passed_shared: int  # with one W_out, trained on the nominal chip
    share: Interval
    share_shared: Interval
    median_valid_steps: list[float | None]  # one a die; None where its simulation failed
    median_valid_steps_shared: list[float | None]
    one_step_nrmse: list[float | None]
    one_step_nrmse_shared: list[float | None]
    cut_short: list[bool]  # whether each median is only a lower bound
    cut_short_shared: list[bool]
    failures: dict[int, str]  # by die
    worst_die: int
    typical_die: int
    ideal: Score
    states_drift: bool
    knows_every_state: bool  # of the device. If not, its model may hold still what long reading would move
    decays: list[Decay] | None  # None where the native engine cannot model the design


def chip_yield(design: Design, chips: int, runner: Runner) -> Study[YieldResults]:
    conduct.require_count("--chips", chips)
    with conduct.begin(runner, "yield", design, chips):
        return lengthening(partial(_chip_yield, chips=chips, runner=runner), design)


def _chip_yield(design: Design, chips: int, runner: Runner) -> Study[YieldResults]:
    runner.progress("the nominal chip", 0)
    ideal, outcome = Case(design, ideal=True).perform()
    reference, dead = ideal.score(outcome.forecasts), ideal.task.score(baselines.dead(ideal.task))
    require_long_enough(design, reference)
    stated = bool(design.spec.metrics)
    criterion = design.spec if stated else default_criterion(reference, dead, ideal.task)
    metric = criterion.metrics[0]

    shared = retried(Case(load_design(design, dict.fromkeys(DIE_KEYS, 0))).perform)[1].readout
    cases = [Case(design.model_copy(update={"die": design.die + k}), shared=shared) for k in range(chips)]
    done = trials.try_all(runner, "dies", cases)
    own, borrowed = [trial.score for trial in done], [trial.shared for trial in done]
    if not any(own):
        raise SimulationError(f"No die could be simulated. Die {design.die}: {done[0].failure}")
    require_long_enough(design, pooled(done))
    passed, passed_shared = ([passes(criterion, score) for score in scores] for scores in (own, borrowed))

    ranked = sorted(range(chips), key=lambda k: (passed[k], *_standing(done[k], metric)))
    worst, typical = ranked[0], ranked[chips // 2]
    working = [k for k in ranked if own[k]]
    checked = [working[0], typical if own[typical] else working[len(working) // 2]]
    common = conduct.common_results(runner, "yield", design, [cases[k] for k in checked])
    doubts = conduct.doubts(runner, [cases[checked[1]]], [done[checked[1]]])
    doubts["caveats"] += [DEAD_PASSES] * passes(criterion, dead)
    doubts["caveats"] += [ALL_ALIKE] * (not any(value_of(design, key) for key in DIE_KEYS))
    try:
        ageing = decays(design, chips, criterion, runner)
    except UnmodelledError:  # dies can still be counted in ngspice
        ageing = None

    share, spec = statistics.of_share(sum(passed), chips), judge(design.spec, own[typical])
    if least := design.spec.min_yield:
        spec = [Requirement(key="min_yield", limit=least, value=share.value, margin=share.value - least)]
    results = YieldResults(
        **common,
        **doubts,
        decided_by=metric.name,
        spec=spec,
        chips=chips,
        first_die=design.die,
        criterion=criterion,
        criterion_is_default=not stated,
        passed=sum(passed),
        passed_shared=sum(passed_shared),
        share=share,
        share_shared=statistics.of_share(sum(passed_shared), chips),
        median_valid_steps=[score.median_valid_steps if score else None for score in own],
        median_valid_steps_shared=[score.median_valid_steps if score else None for score in borrowed],
        one_step_nrmse=[score.one_step_nrmse if score else None for score in own],
        one_step_nrmse_shared=[score.one_step_nrmse if score else None for score in borrowed],
        cut_short=[bool(score and score.cut_short) for score in own],
        cut_short_shared=[bool(score and score.cut_short) for score in borrowed],
        failures={design.die + k: trial.failure for k, trial in enumerate(done) if trial.failure},
        worst_die=design.die + worst,
        typical_die=design.die + typical,
        ideal=reference,
        states_drift=bool(design.variation.drift or design.variation.drift_spread),
        knows_every_state=device_of(design).restorable,
        decays=ageing,
    )
    rows = [
        {
            "die": design.die + k,
            "passed": passed[k],
            "passed_shared": passed_shared[k],
            "median_valid_steps_shared": results.median_valid_steps_shared[k],
            "one_step_nrmse_shared": results.one_step_nrmse_shared[k],
            **trials.trial_columns(trial),
            "median_is_lower_bound_shared": results.cut_short_shared[k],
        }
        for k, trial in enumerate(done)
    ]
    return Study(design, results, rows)


def _standing(trial: Trial, metric: Metric) -> tuple[float, float]:
    """Higher is better, and a die that did not finish is the worst."""
    if not trial.score:
        return -math.inf, -math.inf
    return metric.sign * (metric.of(trial.score) or 0), -trial.score.one_step_nrmse
