"""The report of a yield study."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spicesn.base.units import duration
from spicesn.experiment.passing import DEFAULT_SHARE
from spicesn.report import study
from spicesn.report.page import BLUE, ORANGE, panels, picture
from spicesn.report.study import Chapter, interval_text
from spicesn.report.summary import Summary, TextTable
from spicesn.studies.chip_yield.ageing import DIES, WEAR_STEPS, Decay
from spicesn.studies.chip_yield.study import YieldResults
from spicesn.tasks.metrics import VALID_STEPS

OWN, SHARED = "W_out trained on each chip", "One W_out for all"


def summary(results: YieldResults) -> Summary:
    criterion = results.criterion
    needs = []
    if criterion.min_valid_steps is not None:
        needs.append(f"a median of at least {criterion.min_valid_steps:g} valid steps")
    if criterion.max_nrmse:
        needs.append(f"a one-step NRMSE of at most {criterion.max_nrmse:g}")
    failed = f"{len(results.failures):,} dies could not be simulated, and count as failed."
    sentences = [
        f"A die passes with {' and '.join(needs)}." + _default(results) * results.criterion_is_default,
        *_yield_in_doubt(results),
        *([failed] if results.failures else []),
        f"The worst die is {results.worst_die} and a typical one is {results.typical_die}:"
        f" add --set die={results.worst_die} to `spicesn run` or `spicesn netlist` for that die alone.",
        *_retraining(results),
    ]
    rows = [
        [title, f"{passed:,} of {results.chips:,}", interval_text(share, ".1%"), *_percentiles(results, suffix)]
        for title, passed, share, suffix in (
            (OWN, results.passed, results.share, ""),
            (SHARED, results.passed_shared, results.share_shared, "_shared"),
        )
    ]
    table = TextTable(["", "passed", "yield (95%)", f"{results.metric.title}: 5th percentile", "50th", "95th"], rows)
    headline = (
        f"The yield is {interval_text(results.share, '.1%')} with W_out trained on each chip, and"
        f" {results.share_shared.value:.1%} if all chips share one W_out."
    )
    return study.summarise(results, headline, "good" if results.share.value >= 0.9 else "warn", sentences, table)


def _default(results: YieldResults) -> str:
    ideal = results.ideal
    if results.metric is VALID_STEPS:
        return (
            f" The design has no [spec], so that is {DEFAULT_SHARE:.0%} of the ideal ESN's median,"
            f" {VALID_STEPS.number(ideal)}."
        )
    why = f" Valid steps cannot tell chips apart here: the ideal ESN has {VALID_STEPS.number(ideal)}." * (
        VALID_STEPS in results.metrics
    )
    return (
        f" The design has no [spec], so that is the ideal ESN's {ideal.one_step_nrmse:.3g} over {DEFAULT_SHARE:g},"
        f" or halfway from there to a dead chip's if that is less.{why}"
    )


def _yield_in_doubt(results: YieldResults) -> list[str]:
    return [
        f"These {results.chips:,} dies do not settle that: spec.min_yield lies inside the interval. Raise --chips."
        for requirement in results.spec
        if requirement.key == "min_yield" and results.share.low < requirement.limit < results.share.high
    ]


def sections(results: YieldResults) -> list[Chapter]:
    dies = (
        "Every die has the same network, signal and noise, and its own variation. The shared W_out is trained on the"
        " nominal chip, which has the design's wires and periphery but no variation. Intervals are exact binomial ones,"
        " for this signal."
        " ngspice checks the worst die and a typical one."
    )
    decay = (
        f"The first {min(DIES, results.chips)} dies, on the native engine. Reads are clock periods under true"
        f" input, reached by letting the devices move faster for {WEAR_STEPS:,} periods. Each point's own run adds"
        " its reads to those shown."
    )
    return [
        Chapter("The dies", dies, _distribution(results)),
        Chapter(
            "How often to retrain",
            " ".join([*_retraining(results), decay if results.decays else ""]),
            _decays(results) if results.decays else None,
        ),
        *study.failures_section([f"die {die}: {cause}" for die, cause in results.failures.items()]),
    ]


def _values(results: YieldResults, suffix: str) -> np.ndarray:
    values = getattr(results, results.metric.name + suffix)
    return np.array([value for value in values if value is not None])


def _percentiles(results: YieldResults, suffix: str) -> list[str]:
    """Of all the dies: one that failed is the worst."""
    finished = _values(results, suffix)
    values = np.append(finished, [-results.metric.sign * np.inf] * len(results.failures))
    exact_below = (
        finished[_cut_short(results, suffix)].min(initial=np.inf) if results.metric.ends_with_forecast else np.inf
    )
    return [
        "failed" if np.isinf(value) else f"{'≥ ' * bool(value >= exact_below)}{value:.4g}"
        for value in np.percentile(values, [5, 50, 95], method="inverted_cdf")
    ]


def _cut_short(results: YieldResults, suffix: str) -> list[bool]:
    """For each die that finished."""
    flags = getattr(results, f"cut_short{suffix}")
    return [cut for k, cut in enumerate(flags) if results.first_die + k not in results.failures]


def _amount(decay: Decay, amount: float) -> str:
    if not amount:
        return "0"
    return duration(amount) if decay.cause == "age" else f"1e{round(np.log10(amount))} reads"


def _retraining(results: YieldResults) -> list[str]:
    if results.decays is None:
        return ["Decay with age and reads needs the native engine, which does not model this design."]
    sentences = [] if results.states_drift else ["Decay with age is not modelled: the design states no drift."]
    if not any(decay.cause == "reads" for decay in results.decays):
        sentences.append(
            "Reading does not move these devices in this design."
            if results.knows_every_state
            else "Decay with reads is not modelled: the device has several states, or a hidden one."
        )
    for decay in results.decays:
        amounts = [stage.amount for stage in decay.stages]
        if decay.holds_until is None:
            sentences.append(f"With {decay.cause}: these dies miss the criterion even when fresh.")
        elif decay.holds_until == amounts[-1]:
            sentences.append(
                f"With {decay.cause}: the first W_out still passes after {_amount(decay, amounts[-1])}, the"
                " most that was simulated."
            )
        else:
            fails = _amount(decay, amounts[amounts.index(decay.holds_until) + 1])
            every = f"every {_amount(decay, decay.holds_until)}" if decay.holds_until else "sooner"
            sentences.append(f"With {decay.cause}: the first W_out fails by {fails}, so retrain {every}.")
    return sentences


@picture
def _distribution(results: YieldResults) -> Figure:
    figure, (counts, shares) = panels(1, 2, 3.2, sharex=True)
    own, shared = _values(results, ""), _values(results, "_shared")
    bins = np.histogram_bin_edges(np.append(own, shared), 40)
    for values, title, colour in ((own, OWN, BLUE), (shared, SHARED, ORANGE)):
        counts.hist(values, bins, color=colour, alpha=0.7, label=title)
        best_first = np.sort(values)[:: -results.metric.sign]
        shares.step(
            np.append(best_first[0], best_first),
            100 * np.arange(len(values) + 1) / results.chips,
            where="post",
            color=colour,
        )
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))
    bounded = f" (forecasts end at {results.ideal.forecast_steps:,})" * (
        results.metric.ends_with_forecast and any(results.cut_short)
    )
    for axis, label in ((counts, "dies"), (shares, "yield if that were the spec (%)")):
        axis.set(xlabel=results.metric.title + bounded, ylabel=label)
        if (limit := results.criterion.limit(results.metric)) is not None:
            axis.axvline(limit, color="black", linestyle=":", linewidth=1)
    figure.legend(loc="outside upper right", ncols=2)
    return figure


@picture
def _decays(results: YieldResults) -> Figure:
    decays = results.decays or []
    figure, axes = panels(1, len(decays), 3.3, squeeze=False, sharey=True)
    for axis, decay in zip(axes[0], decays, strict=True):
        places = np.arange(len(decay.stages))
        for name, title, colour in (
            ("retrained", "W_out trained again", BLUE),
            ("stale", "W_out as first trained", ORANGE),
        ):
            figures = [getattr(stage, name) for stage in decay.stages]
            study.plot_figures(axis, places, figures, results.metric, color=colour, label=title)
        axis.set_xticks(
            places, [_amount(decay, stage.amount).removesuffix(" reads") for stage in decay.stages], rotation=30
        )
        axis.set_xlabel(f"{decay.cause} since training")
        if (limit := results.criterion.limit(results.metric)) is not None:
            axis.axhline(limit, color="black", linestyle=":", linewidth=1)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure
