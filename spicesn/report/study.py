"""The page of a study: a summary, then sections of text, a figure and a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spicesn.base.types import Tone
from spicesn.base.units import format_quantity
from spicesn.design import design_text
from spicesn.experiment.results import Figures, Study, StudyResults
from spicesn.experiment.statistics import MOST_CASES, Interval
from spicesn.report.page import render
from spicesn.report.summary import Summary, TextTable, qualified, requirement_sentence
from spicesn.tasks.metrics import NRMSE, VALID_STEPS, Metric

MOST_FAILURES = 20  # listed on a page; results.csv has them all


@dataclass(frozen=True)
class Chapter:
    title: str
    text: str = ""
    picture: str | None = None
    table: TextTable | None = None


def study_page(study: Study[Any], summary: Summary, sections: list[Chapter]) -> str:
    return render(
        "study.html",
        summary=summary,
        sections=sections,
        results=study.results,
        design=study.design,
        design_text=study.design and design_text(study.design),
        versions=study.results.versions,
    )


def summarise(results: StudyResults, headline: str, tone: Tone, sentences: list[str], table: TextTable) -> Summary:
    """Add what every study must say: its spec, its caveats, and ngspice's word on it."""
    checks = []
    if results.agreement:
        agreement = results.agreement
        in_slices = f", {agreement.slice_error:.1e} in a neuron's slice" if agreement.slices else ""
        checks = [
            f"Native engine. ngspice {agreement.ngspice} replayed samples of some cases, and agrees within"
            f" {agreement.current_error:.1e} in column current{in_slices} and {agreement.state_error:.1e} in state."
        ]
    elif results.unverified:
        checks = [f"ngspice has not checked the native engine: {results.unverified}"]
    unverified = bool(results.unverified and not results.agreement)
    tone = tone if results.meets_spec else "bad"
    headline, tone = qualified(headline, tone, results.caveats, results.crossbar_doubt, unverified)
    return Summary(headline, tone, [*map(requirement_sentence, results.spec), *checks, *sentences], table)


def nrmse_decides(results: StudyResults) -> list[str]:
    """A sentence, where a reader would expect valid steps to."""
    why = "Valid steps cannot tell these cases apart, since forecasts fail at once or last to their end: NRMSE decides."
    return [why] if VALID_STEPS in results.metrics and results.metric is not VALID_STEPS else []


def how_many_would_tell(results: StudyResults, dies_needed: int | None) -> str:
    if dies_needed is None:
        return f"Even {MOST_CASES:,} dies would hardly tell."
    windows = ", with signal.forecasts raised in proportion" * results.shared_windows
    return f"About {dies_needed} dies would tell{windows}."


def steps_cell(steps: float, length: int) -> str:
    return f"{'≥ ' * (steps >= length)}{steps:g}"


def failures_section(failures: list[str]) -> list[Chapter]:
    text = f"{len(failures):,} could not be simulated. Each counts as the worst in a median, and misses any spec."
    causes = TextTable(["cause"], [[cause] for cause in failures[:MOST_FAILURES]])
    return [Chapter("Failures", text, table=causes)] if failures else []


def interval_text(interval: Interval, style: str = ".0f", lower_bound: bool = False) -> str:
    value, low, high = (f"{end:z{style}}" for end in interval)
    return f"≥ {value} ({low} to ≥ {high})" if lower_bound else f"{value} ({low} to {high})"


def figure_cells(figures: Figures, metrics: Sequence[Metric]) -> dict[str, str]:
    """A row of a study's table, by the titles of its columns."""
    cells = {metric.title: "failed" if metric.of(figures) is None else metric.number(figures) for metric in metrics}
    if VALID_STEPS not in metrics:
        return cells
    median, at_end = "failed", "–"
    if interval := figures.valid_steps_interval:
        low, high = (steps_cell(end, figures.forecast_steps) for end in interval[1:])
        median = f"{'≥ ' * figures.cut_short}{interval.value:g} ({low} to {high})"
        at_end = f"{figures.valid_at_end} of {figures.forecasts}"
    return {"median valid steps (95%)": median, "valid at end": at_end, "one-step NRMSE": cells[NRMSE.title]}


def figures_table(levels: dict[str, Figures], metrics: Sequence[Metric]) -> TextTable:
    return TextTable.of({title: figure_cells(figures, metrics) for title, figures in levels.items()})


def value_text(value: Any, unit: str = "") -> str:
    if isinstance(value, float):
        return format_quantity(value, unit, 4) if unit in ("s", "V", "ohm", "S", "F", "Hz", "m") else f"{value:.4g}"
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def plot_figures(axis: Any, places: Any, figures: list[Figures], metric: Metric, **style: Any) -> None:
    """The median of valid steps with its interval; or else the metric alone. An arrowhead marks a lower bound."""
    if metric is not VALID_STEPS:
        axis.plot(places, np.array([metric.of(each) for each in figures], float), "o-", markersize=4, **style)
        axis.set(ylabel=metric.title, yscale="log" if metric is NRMSE else "linear")
        return
    value, low, high = np.array([each.valid_steps_interval or (np.nan,) * 3 for each in figures], float).T
    (line,) = axis.plot(places, value, "o-", markersize=4, **style)
    axis.fill_between(places, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    bounds = np.array([each.cut_short for each in figures])
    axis.scatter(np.asarray(places)[bounds], value[bounds], s=70, marker="^", color=line.get_color())
    axis.set_ylabel("median valid steps" + " (▲: at least)" * bool(bounds.any()))
