"""Figures of forecasts and states."""

import numpy as np
from matplotlib.figure import Figure

from spicesn.base.types import Floats
from spicesn.report.page import BLUE, GOLD, GREEN, GREY, ORANGE, PINK, panels, picture
from spicesn.studies.run.folder import Run
from spicesn.studies.run.summary import scores
from spicesn.tasks.scores import VALID_ERROR, nrmse_by_step

COLOURS = {
    "ideal": BLUE,
    "circuit": ORANGE,
    "transferred": PINK,
    "no_crossbar": GREEN,
    "linear": GOLD,
    "persistence": GREY,
}


def _by_channel(run: Run, name: str) -> Floats:
    return np.atleast_3d(run.arrays[name])


@picture
def forecasts(run: Run) -> Figure:
    """The circuit's worst, middle and best start, so that none is picked for its looks."""
    ranked = np.argsort(run.results.circuit.valid_steps, kind="stable")
    picks = {ranked[0]: "worst", ranked[-1]: "best", ranked[len(ranked) // 2]: "middle"}
    truth, free_running = _by_channel(run, "truth")[..., 0], run.results.signal.free_running
    steps = np.arange(1, truth.shape[1] + 1)
    figure, axes = panels(len(picks), 1, 0.7 + 1.55 * len(picks), sharex=True, squeeze=False)
    for axis, start in zip(axes[:, 0], [start for start in ranked if start in picks], strict=True):
        axis.plot(steps, truth[start], color="0.72", linewidth=3.2, label="Truth")
        counts = []
        for name, style in (("ideal", "-"), ("circuit", "--")):
            title, score = scores(run.results)[name]
            axis.plot(
                steps, _by_channel(run, f"{name}_forecasts")[start, :, 0], style, color=COLOURS[name], label=title
            )
            if free_running:
                axis.axvline(score.valid_steps[start] + 0.5, color=COLOURS[name], linestyle=style, linewidth=1)
            counts.append(f"{name} {'≥ ' * (score.valid_steps[start] == len(steps))}{score.valid_steps[start]}")
        ranking = f", the circuit's {picks[start]}. Valid steps: {', '.join(counts)}"
        axis.set_title(f"Start {start + 1}{ranking * free_running}")
        axis.set(ylim=(truth.min() - 0.5, truth.max() + 0.5), xlim=(0, len(steps) + 1), ylabel="signal (σ)")
    axes[-1, 0].set_xlabel("steps ahead" if free_running else "step")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


@picture
def errors(run: Run) -> Figure:
    figure, (by_step, by_start) = panels(1, 2, 3.5, width_ratios=[3, 2])
    truth, scored = _by_channel(run, "truth"), scores(run.results)
    for place, (name, (title, score)) in enumerate(scored.items()):
        error = nrmse_by_step(_by_channel(run, f"{name}_forecasts"), truth)
        style = "--" if name == "circuit" else "-"
        by_step.semilogy(
            np.arange(1, len(error) + 1),
            np.maximum(error, 1e-16),
            style,
            color=COLOURS[name],
            lw=1,
            zorder=9 - place + 2 * (name == "circuit"),
        )
        heights = place + np.linspace(-0.2, 0.2, len(score.valid_steps))
        by_start.plot(score.valid_steps, heights, "o", color=COLOURS[name], markersize=4, alpha=0.8, label=title)
        by_start.vlines(score.median_valid_steps, place - 0.36, place + 0.36, color="black")
    if any(score.valid_at_end for _, score in scored.values()):
        by_start.axvline(truth.shape[1], color=GREY, linestyle=":", linewidth=1)
        by_start.text(truth.shape[1], len(scored) - 0.55, "forecasts end ", ha="right", va="bottom", color=GREY)
    by_step.axhline(VALID_ERROR, color="black", linestyle=":", linewidth=1)
    by_step.set(title="Error by forecast step, over all starts", xlabel="steps ahead", ylabel="NRMSE")
    by_step.set_ylim(min(by_step.dataLim.ymin / 2, 0.01), 10)
    by_start.set(title="Each start; the bar is the median", xlabel="valid steps", ylim=(len(scored) - 0.5, -0.5))
    by_start.set_yticks(range(len(scored)), [title for title, _ in scored.values()])
    for label, name in zip(by_start.get_yticklabels(), scored, strict=True):
        label.set_color(COLOURS[name])
    return figure


@picture
def states(run: Run) -> Figure:
    figure, (traces, growth) = panels(1, 2, 3.0)
    ideal, circuit, error = (run.arrays[name] for name in ("ideal_states", "circuit_states", "state_error"))
    steps = np.arange(len(ideal))[-80:]
    worst = abs(circuit - ideal).max(axis=0).argmax()
    neurons = sorted({worst, *np.argsort(ideal.std(axis=0))[-2:]})
    traces.plot(steps, ideal[steps][:, neurons], color=BLUE)
    traces.plot(steps, circuit[steps][:, neurons], ".", color=ORANGE, markersize=4)
    traces.set(
        title=f"Ideal (line) and circuit (dots): neurons {', '.join(map(str, neurons))}",
        xlabel="step",
        ylabel="state x",
    )
    growth.semilogy(np.maximum(error, 1e-16), color=ORANGE, linewidth=0.6)
    growth.set_ylim(bottom=max(error[1:].min(), 1e-16) / 3)  # the first step has no crossbar current, so no error
    growth.set(
        title="Largest difference over all neurons", xlabel="step of washout and training", ylabel="|circuit − ideal|"
    )
    return figure
