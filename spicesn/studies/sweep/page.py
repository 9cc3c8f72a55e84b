"""The report of a sweep."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from spicesn.experiment.results import FINISHED, Requirement
from spicesn.report import study
from spicesn.report.page import panels, picture
from spicesn.report.study import Chapter, value_text
from spicesn.report.summary import Summary, TextTable
from spicesn.studies.sweep.study import Point, SweepResults
from spicesn.tasks.metrics import VALID_STEPS

MOST_ROWS = 40  # in the summary
MOST_TIED = 3  # that a sentence names


def summary(results: SweepResults) -> Summary:
    points, judged = results.points, results.points[0].passed is not None
    passing = sum(bool(point.passed) for point in points)
    best_text = _best(results)
    headline = f"The spec holds at {passing} of {len(points)} points." if judged else best_text
    sentences = [*[best_text] * judged, *study.nrmse_decides(results)]
    if limit := results.limit:
        holds, fails = (
            f"{results.keys[0]} = {value_text(value, results.units[0])}" for value in (limit.holds_at, limit.fails_at)
        )
        if limit.holds_at is None or limit.fails_at is None:
            headline = (
                f"The spec {'fails' if limit.holds_at is None else 'holds'} at both ends of the range of"
                f" {results.keys[0]}."
            )
        else:
            headline = f"The spec holds at {holds} and fails at {fails}."
            sentences.append("Near a limit the scatter of chaotic forecasts decides: read it with the intervals.")
    if failed := sum(len(point.figures.failures) for point in points):
        sentences.append(f"{failed} cases could not be simulated; the report lists them.")
    rows = [_row(results, point) for point in points[:MOST_ROWS]]
    if len(points) > MOST_ROWS:
        rows.append(["more in results.csv"])
    header = [*results.keys, *study.figure_cells(points[0].figures, results.metrics)]
    table = TextTable([*header, "spec: margin"] if judged else header, rows)
    return study.summarise(results, headline, "warn" if judged and passing < len(points) else "good", sentences, table)


def _best(results: SweepResults) -> str:
    best, *tied = (results.points[number] for number in results.best)
    figure = results.metric.text(best.figures)
    if not tied:
        return f"The best point is {_place(results, best)}, with {figure}."
    named = "; ".join(_place(results, point) for point in tied[:MOST_TIED])
    others = f"; and {len(tied) - MOST_TIED} more" * (len(tied) > MOST_TIED)
    return (
        f"No point is clearly the best: {_place(results, best)}, with {figure}, is tied with {named}{others}."
        f" {study.how_many_would_tell(results, results.dies_needed)}"
    )


def sections(results: SweepResults) -> list[Chapter]:
    method = (
        f"Each point pools {results.dies} dies, with the same variation, signals and noise at every"
        f" point.{' Bands are 95% intervals.' * (VALID_STEPS in results.metrics)}"
    )
    failures = [f"{_place(results, point)}: {cause}" for point in results.points for cause in point.figures.failures]
    crosses = "" if results.points[0].passed is None else " A cross marks a point that misses the spec."
    maps = [Chapter("Map", crosses, _map(results))] if len(results.keys) == 2 else []
    return [*maps, Chapter("Curves", method + crosses, _curves(results)), *study.failures_section(failures)]


def _place(results: SweepResults, point: Point) -> str:
    return ", ".join(
        f"{key} = {value_text(*typed)}" for key, *typed in zip(results.keys, point.values, results.units, strict=True)
    )


def _row(results: SweepResults, point: Point) -> list[str]:
    margins = ", ".join(_margin(requirement) for requirement in point.spec)
    verdict = [] if point.passed is None else [f"{'met' if point.passed else 'MISSED'}: {margins}"]
    return [
        *map(value_text, point.values, results.units),
        *study.figure_cells(point.figures, results.metrics).values(),
        *verdict,
    ]


def _margin(requirement: Requirement) -> str:
    if requirement.key == FINISHED:
        return f"{-requirement.margin:g} failed"
    return f"{'≥ ' * requirement.lower_bound}{requirement.margin:+.3g}"


def _labels(results: SweepResults, which: int) -> list[str]:
    return [value_text(value, results.units[which]).replace("$", r"\$") for value in results.axes[which]]


def _along(axis: Any, results: SweepResults) -> Any:
    """Numbers go where they belong, on a log scale if they span decades; anything else is evenly spaced."""
    values = results.axes[0]
    axis.set_xlabel(f"{results.keys[0]} ({results.units[0]})" if results.units[0] else results.keys[0])
    if all(type(value) in (int, float) for value in values):
        axis.set_xscale("log" if min(values) > 0 and max(values) > 20 * min(values) else "linear")
        return np.array(values)
    axis.set_xticks(range(len(values)), _labels(results, 0))
    return np.arange(len(values))


@picture
def _curves(results: SweepResults) -> Figure:
    figure, axes = panels(1, len(results.metrics), 3.4, squeeze=False)
    curves = len(results.points) // len(results.axes[0])
    for axis, metric in zip(axes[0], results.metrics, strict=True):
        places = _along(axis, results)
        order = np.argsort(places)
        for curve, label in enumerate(_labels(results, 1) if len(results.keys) == 2 else [None]):
            points = [results.points[curve::curves][k] for k in order]
            study.plot_figures(axis, places[order], [point.figures for point in points], metric, label=label)
            missed = np.array([point.passed is False for point in points])
            axis.plot(places[order][missed], np.array(axis.lines[-1].get_ydata())[missed], "kx")
        for limit in {each.limit for point in results.points for each in point.spec if each.key == metric.spec_key}:
            axis.axhline(limit, color="black", linestyle=":", linewidth=1)
    if len(results.keys) == 2 and curves <= 12:
        figure.legend(*axes[0, 0].get_legend_handles_labels(), title=results.keys[1], loc="outside right upper")
    return figure


@picture
def _map(results: SweepResults) -> Figure:
    shape = (len(results.axes[0]), len(results.axes[1]))
    figure, axis = panels(1, 1, min(8, 1.6 + 0.45 * shape[1]))
    metric = results.metric
    values = np.array([metric.of(point.figures) for point in results.points], float).reshape(shape)
    image = axis.imshow(
        values.T, origin="lower", aspect="auto", cmap="YlGn" if metric.sign > 0 else "YlGn_r", alpha=0.75
    )
    for (across, up), point in zip(np.ndindex(shape), results.points, strict=True):
        bound = "≥ " * metric.is_bound(point.figures)
        number = "failed" if np.isnan(values[across, up]) else f"{bound}{values[across, up]:.3g}"
        mark = {None: "", True: "✓ ", False: "✗ "}[point.passed]
        axis.text(
            across,
            up,
            mark + number if shape[0] <= 14 else mark,
            ha="center",
            va="center",
            color="#b00000" if point.passed is False else "black",
        )
    axis.set_xticks(range(shape[0]), _labels(results, 0), rotation=90 if shape[0] > 10 else 0)
    axis.set_yticks(range(shape[1]), _labels(results, 1))
    axis.set(xlabel=results.keys[0], ylabel=results.keys[1])
    figure.colorbar(image, label=metric.title)
    return figure
