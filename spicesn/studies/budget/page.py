"""The report of an error budget."""

import numpy as np
from matplotlib.figure import Figure

from spicesn.base.types import Tone
from spicesn.experiment.comparison import Loss
from spicesn.report import study
from spicesn.report.page import BLUE, ORANGE, panels, picture
from spicesn.report.study import Chapter, interval_text
from spicesn.report.summary import Summary, TextTable
from spicesn.studies.budget.study import BudgetResults, Measure
from spicesn.tasks.metrics import VALID_STEPS

MEASURES = {"valid_steps": "valid steps", "nrmse_factor": "NRMSE"}
COLUMNS = {"valid_steps": "steps", "nrmse_factor": "NRMSE factor"}


def summary(results: BudgetResults) -> Summary:
    measure, *others = _measures(results)
    rows = [
        [
            item.effect,
            *(_cost_text(cost, measure) for cost in (item.alone, item.left_out, item.overall)),
            *(_cost_text(item.overall, other) for other in others),
        ]
        for item in results.items
    ]
    what = COLUMNS[measure]
    table = TextTable(
        ["", f"{what} it costs alone", f"{what} won if left out", "their mean", *(COLUMNS[other] for other in others)],
        rows,
    )

    ideal, full = results.ideal_esn, results.full_circuit
    headline = f"The full circuit has {results.metric.text(full)}, and the ideal ESN {results.metric.text(ideal)}."
    if full.failures:
        headline = f"{len(full.failures)} of {full.cases} dies could not be simulated. {headline}"
    failed = f"{len(results.failures)} cases could not be simulated; the report lists them."
    sentences = [*[failed] * bool(results.failures), *study.nrmse_decides(results), *_bounds(results), _advice(results)]
    tone: Tone = "bad" if full.failures else "good" if results.advice.finding == "harmless" else "warn"
    return study.summarise(results, headline, tone, sentences, table)


def _measures(results: BudgetResults) -> list[Measure]:
    return ["valid_steps", "nrmse_factor"] if results.metric is VALID_STEPS else ["nrmse_factor"]


def _cost_text(cost: Loss | None, measure: Measure) -> str:
    if not cost:
        return "failed"
    if measure == "nrmse_factor":
        return interval_text(cost.nrmse_factor, ".2f")
    return interval_text(cost.valid_steps, lower_bound=cost.lower_bound)


def _bounds(results: BudgetResults) -> list[str]:
    costs = [cost for item in results.items for cost in (item.alone, item.left_out) if cost]
    if not (results.metric is VALID_STEPS and any(cost.lower_bound for cost in costs)):
        return []
    sentences = [
        f"Some forecasts were still valid at their end, {results.full_circuit.forecast_steps:,} steps, so a cost marked"
        " ≥ is only a lower bound."
    ]
    if longer := results.ideal_esn_at_length:
        sentences.append(
            f"In longer forecasts the ideal ESN has {VALID_STEPS.text(longer)}:"
            " add --set signal.lengthen=true to measure the costs in full."
        )
    return sentences


def sections(results: BudgetResults) -> list[Chapter]:
    levels = {
        "Ideal ESN": results.ideal_esn,
        "Ideal circuit": results.ideal_circuit,
        "Full circuit": results.full_circuit,
    }
    method = (
        "Each effect is switched on alone in an ideal circuit, and off in the full one, on the same"
        f" {results.dies} dies, signals and noise, with W_out trained each time. Costs are paired differences of"
        " mean valid steps, and factors on the NRMSE, with 95% intervals. Effects are ranked by the mean of the two"
        f" costs in {MEASURES[results.ranked_by]}, and one is named only if its interval lies above all the others."
    )
    settings = TextTable(["effect", "settings"], [[item.effect, item.settings] for item in results.items])
    return [
        Chapter("What each effect costs", method, _bars(results) if results.items else None),
        Chapter("From ideal to full", table=study.figures_table(levels, results.metrics)),
        Chapter("The effects", table=settings),
        *study.failures_section(results.failures),
        Chapter("What to fix first", _advice(results)),
    ]


def _advice(results: BudgetResults) -> str:
    advice = results.advice
    named, more = _listed(advice.effects), study.how_many_would_tell(results, advice.dies_needed)
    match advice.finding:
        case "winner":
            return _winner(results)
        case "tie":
            return f"These {results.dies} dies cannot tell which to fix first: {named} are tied. {more}"
        case "unresolved":
            return f"These {results.dies} dies cannot tell the cost of any effect from none. {more}"
        case "breaks":
            return f"Fix {' or '.join(advice.effects)} first: without it, every die can be simulated."
        case "unmeasured":
            return f"No effect is named: the cost of {named} is unknown, since some dies could not be simulated."
    return "Nothing needs fixing: no effect costs a valid step that these dies can see, or 2% in NRMSE."


def _winner(results: BudgetResults) -> str:
    top = results.items[0]
    assert top.overall and top.alone and top.left_out
    fix = f"Fix {top.effect} first ({top.settings}):"
    if results.advice.measure == "nrmse_factor":
        tied = " In valid steps, these dies cannot tell it from the next." * (results.metric is VALID_STEPS)
        return f"{fix} it multiplies the NRMSE by {top.overall.nrmse_factor.value:.2f}.{tied}"
    alone, won = (f"{'at least ' * cost.lower_bound}{cost.valid_steps.value:.0f}" for cost in (top.alone, top.left_out))
    back = f"wins back {won}" if top.left_out.valid_steps.low > 0 else "may win back little until others are fixed too"
    return f"{fix} alone it costs {alone} valid steps, and removing it {back}."


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


@picture
def _bars(results: BudgetResults) -> Figure:
    count, measures = len(results.items), _measures(results)
    figure, axes = panels(1, len(measures), 1.3 + 0.32 * count, sharey=True, squeeze=False)
    scales = {
        "valid_steps": ("valid steps" + ", at least" * bool(_bounds(results)), 0),
        "nrmse_factor": ("factor on the NRMSE", 1),
    }
    for axis, measure in zip(axes[0], measures, strict=True):
        label, neutral = scales[measure]
        for shift, name, title, colour in (
            (-0.19, "alone", "costs alone", BLUE),
            (0.19, "left_out", "won if left out", ORANGE),
        ):
            costs: list[Loss | None] = [getattr(item, name) for item in results.items]
            value, low, high = np.array([getattr(cost, measure) if cost else (np.nan,) * 3 for cost in costs]).T
            whiskers = {"xerr": np.maximum([value - low, high - value], 0), "error_kw": {"linewidth": 0.8}}
            axis.barh(np.arange(count) + shift, value - neutral, 0.38, neutral, color=colour, label=title, **whiskers)
        axis.axvline(neutral, color="black", linewidth=0.8)
        axis.set_xlabel(label)
    axes[0, 0].set_yticks(range(count), [item.effect for item in results.items])
    axes[0, 0].set_ylim(count - 0.5, -0.5)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure
