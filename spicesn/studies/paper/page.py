"""The report that sets the paper's claims beside our results."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from spicesn.report import circuit_figures, study
from spicesn.report.page import BLUE, GREEN, ORANGE, panels, picture
from spicesn.report.study import Chapter, interval_text
from spicesn.report.summary import Summary, TextTable
from spicesn.studies.paper.readings import CHOICES, LONG_STEP, SINGLE_VALUES, SYSTEMS, System
from spicesn.studies.paper.results import Claim, Curves, PaperResults

STYLES = {"ideal": "-", "circuit": "--"}


def summary(results: PaperResults) -> Summary:
    gains = [c for c in results.claims if c.claim.startswith("steps gained") and c.figures != "eq. 1"]
    verdicts = {claim.verdict for claim in gains}
    finding = (
        "is reproduced"
        if verdicts == {"reproduced"}
        else "is partly reproduced"
        if "reproduced" in verdicts
        else "is not reproduced"
    )
    sentences = [
        f"{system.title}: the paper has {system.classical_steps} → {system.memristor_steps} valid steps; our"
        " medians are "
        + " and ".join(
            f"{_median(results, system, 'classical', side):g} →"
            f" {_median(results, system, system.levels, side):g} ({side})"
            for side in STYLES
        )
        + "."
        for system in SYSTEMS
    ]
    counts = Counter(reading.verdict for reading in results.readings)
    sentences.append(
        f"Over {len(results.readings) // len(SYSTEMS)} readings of the paper on two systems, the verdict on"
        " that gain is: " + ", ".join(f"{verdict} {count}" for verdict, count in counts.most_common()) + "."
    )
    sentences.append(
        f"Each figure pools {results.seeds} seeds of {results.starts} starts."
        + (" That is a quick look only." if results.seeds < 8 else "")
    )
    return study.summarise(
        results, f"The paper's gain from two-level weights {finding}.", "warn", sentences, _claims(results, "ideal")
    )


def sections(results: PaperResults) -> list[Chapter]:
    method = (
        "The table above is for the ideal ESN, and this one for the circuit. Intervals are 95% bootstrap"
        " ones over seeds and"
        " starts; the spread is the 10th to 90th percentile of single forecasts. A gain is “reproduced” if its interval"
        " is above zero and reaches the paper's; an NRMSE claim, if the ratio's interval is below 1."
    )
    readings = [
        [
            r.reading,
            r.system,
            *(study.steps_cell(median, r.length) for median in (r.classical, r.memristor)),
            "unknown" if r.verdict == "undecided" else interval_text(r.gain, "g"),
            r.verdict,
        ]
        for r in results.readings
    ]
    return [
        Chapter("The claims in circuit", method, table=_claims(results, "circuit")),
        Chapter(
            "Where the paper is silent", table=TextTable(["", "our reading"], [list(choice) for choice in CHOICES])
        ),
        Chapter(
            "Under other readings",
            "Median valid steps of the ideal ESN, with one choice changed at a time.",
            table=TextTable(["reading", "system", "classical", "memristor", "gain (95%)", "verdict"], readings),
        ),
        Chapter(
            "Figure 2: the memristor's characteristic",
            "The HP model with the Biolek window.",
            circuit_figures.hysteresis(np.array(results.hysteresis)),
        ),
        Chapter("Figure 3: the simplified memristor", "Eq. 1, as the device that the circuit uses.", _switch(results)),
        *(
            Chapter(
                f"Figures {system.figures[0]} and {system.figures[1]}: forecasts of {system.title}",
                "Left: the first seed's first start. Right: every forecast, and the paper's one figure.",
                _forecasts(results, system),
            )
            for system in SYSTEMS
        ),
        Chapter("Figures 9 and 10: the first ten steps", picture=_first_steps(results)),
        Chapter(
            "Figures 11 and 12: a single weight value",
            "After scaling to the spectral radius the nine values are one matrix, so they give one result."
            f" By step {LONG_STEP} a forecast"
            " has long failed: an NRMSE near 1.4 is that of an unrelated trajectory, and a larger one has"
            " left the attractor.",
            _single_values(results),
        ),
    ]


def _curves(results: PaperResults, system: System, network: str, side: str) -> Curves:
    return next(c for c in results.curves if (c.system, c.network, c.side) == (system.title, network, side))


def _median(results: PaperResults, system: System, network: str, side: str) -> float:
    return float(np.median(_curves(results, system, network, side).valid_steps))


def _claims(results: PaperResults, side: str) -> TextTable:
    def row(claim: Claim) -> list[str]:
        return [
            f"{claim.system}: {claim.claim}",
            claim.figures,
            "below 1" if claim.paper is None else f"{claim.paper:g}",
            interval_text(claim.ours, ".3g"),
            "{:.0f}–{:.0f}".format(*claim.spread) if claim.spread else "",
            claim.verdict,
        ]

    header = ["claim", "figure", "paper", f"{side}: median (95%)", "spread", "verdict"]
    return TextTable(header, [row(claim) for claim in results.claims if claim.side == side])


@picture
def _switch(results: PaperResults) -> Figure:
    figure, (resistance, current) = panels(1, 2, 2.5)
    volts, ohms = np.array(results.switch).T
    for axis, values, unit, title in ((resistance, ohms, "Ω", "Memristance"), (current, volts / ohms, "A", "Current")):
        axis.plot(volts, values)
        axis.set(title=title)
        axis.xaxis.set_major_formatter(EngFormatter("V"))
        axis.locator_params(axis="x", nbins=4)
        axis.yaxis.set_major_formatter(EngFormatter(unit))
    return figure


@picture
def _forecasts(results: PaperResults, system: System) -> Figure:
    figure, axes = panels(2, 2, 4.2, width_ratios=[3, 1], sharex="col")
    networks = {"classical": system.classical_steps, system.levels: system.memristor_steps}
    for (trace, spread), (network, claimed) in zip(axes, networks.items(), strict=True):
        by_side = [_curves(results, system, network, side) for side in STYLES]
        steps, truth = np.arange(1, len(by_side[0].truth) + 1), by_side[0].truth
        trace.plot(steps, truth, color="0.72", linewidth=3, label="Truth")
        for curves, colour in zip(by_side, (BLUE, ORANGE), strict=True):
            trace.plot(steps, curves.forecast, STYLES[curves.side], color=colour, label=curves.side.capitalize())
            spread.hist(curves.valid_steps, 20, histtype="step", linestyle=STYLES[curves.side], color=colour)
        valid = ", ".join(f"{curves.side} {curves.forecast_valid_steps}" for curves in by_side)
        trace.set(
            title=f"{network.capitalize()}. Valid steps: {valid}",
            ylim=(min(truth) - 1, max(truth) + 1),
            ylabel="signal (σ)",
        )
        spread.axvline(claimed, color="black", linestyle=":", label="The paper's figure")
    axes[1, 0].set_xlabel("steps ahead")
    axes[1, 1].set_xlabel("valid steps")
    figure.legend(handles=[*axes[0, 0].lines, *axes[0, 1].lines], loc="outside upper right", ncols=4)
    return figure


@picture
def _first_steps(results: PaperResults) -> Figure:
    figure, axes = panels(1, 2, 3.0)
    for axis, system in zip(axes, SYSTEMS, strict=True):
        for network, colour in (("classical", BLUE), (system.nrmse_levels, ORANGE)):
            for side, style in STYLES.items():
                nrmse = _curves(results, system, network, side).first_nrmse
                axis.semilogy(range(1, 11), nrmse, style, color=colour, label=f"{network}, {side}")
        axis.set(title=system.title, xlabel="steps ahead", ylabel="NRMSE")
        axis.legend()
    return figure


@picture
def _single_values(results: PaperResults) -> Figure:
    figure, axes = panels(1, 2, 3.2)
    for axis, system in zip(axes, SYSTEMS, strict=True):
        for network, colour in (("classical", BLUE), ("single", ORANGE)):
            for side, style in STYLES.items():
                nrmse = [_curves(results, system, network, side).long_nrmse] * len(SINGLE_VALUES)
                axis.semilogy(SINGLE_VALUES, nrmse, style, color=colour, label=f"{network}, {side}")
        if unscaled := results.unscaled_nrmse.get(system.title):
            axis.semilogy(SINGLE_VALUES, unscaled, "o-", color=GREEN, markersize=4, label="single, unscaled, ideal")
        axis.set(title=system.title, xlabel="weight", ylabel=f"NRMSE at step {LONG_STEP}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=5)
    return figure
