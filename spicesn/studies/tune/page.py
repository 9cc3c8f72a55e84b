"""The report of a search."""

import numpy as np
from matplotlib.figure import Figure

from spicesn.base.types import Tone
from spicesn.report import study
from spicesn.report.page import BLUE, GREY, ORANGE, panels, picture
from spicesn.report.study import Chapter, interval_text, value_text
from spicesn.report.summary import Summary, TextTable
from spicesn.studies.tune.study import TuneResults
from spicesn.tasks.metrics import VALID_STEPS


def summary(results: TuneResults) -> Summary:
    before, after = (results.metric.text(figures) for figures in (results.before, results.after))
    finding, tone = _finding(results)
    headline = f"On unseen seeds the tuned design has {after}, and the original {before}. {finding}"
    if not any(old != new for old, new in results.changes.values()):
        headline, tone = f"No candidate beat the design as it is, which has {before} on unseen seeds.", "good"
    if failed := len(results.after.failures):
        headline, tone = f"{failed} of {results.after.cases} unseen seeds could not be simulated. {headline}", "bad"
    seeds = [f"{used[0]}–{used[-1]}" for used in (results.tuning_seeds, results.test_seeds)]
    sentences = [
        f"{results.candidates} candidates were scored on validation data with seeds {seeds[0]}. These figures are from"
        f" seeds {seeds[1]}, whose networks and starts the search never saw.",
        "design.toml, beside the report, is the tuned design.",
        *study.nrmse_decides(results),
    ]
    table = study.figures_table({"Before": results.before, "After": results.after}, results.metrics)
    return study.summarise(results, headline, tone, sentences, table)


def _finding(results: TuneResults) -> tuple[str, Tone]:
    if not results.gain:
        return "The gain is unknown, since not every seed finished.", "warn"
    if results.metric is VALID_STEPS:
        change, none = results.gain.valid_steps, 0
        bounded = ", as far as the forecasts ran" * results.gain.lower_bound
        size = f"the mean changes by {interval_text(change)} steps{bounded}"
    else:
        change, none = results.gain.nrmse_factor, 1
        size = f"the NRMSE is divided by {interval_text(change, '.2f')}"
    if change.low > none:
        return f"That is a gain: {size}.", "good"
    if change.high < none:
        return f"That is a loss, so keep the original: {size}.", "bad"
    return f"These seeds cannot tell the two apart: {size}.", "warn"


def sections(results: TuneResults) -> list[Chapter]:
    rows = [[key, value_text(old), value_text(new)] for key, (old, new) in results.changes.items()]
    method = (
        "Optuna's TPE sampler maximises the merit: for a forecast, the mean of ln(5 + valid steps), less a"
        " quarter of ln(one-step NRMSE). The best few"
        " candidates then meet the original design on further seeds."
    )
    return [
        Chapter("The keys searched", table=TextTable(["key", "before", "after"], rows)),
        Chapter("The search", method, _history(results)),
        *study.failures_section(results.before.failures + results.after.failures),
    ]


@picture
def _history(results: TuneResults) -> Figure:
    figure, (search, seeds) = panels(1, 2, 3.1)
    merits = np.array(results.merits, float)
    search.plot(merits, "o", color=GREY, markersize=3)
    search.step(range(len(merits)), np.fmax.accumulate(merits), where="post", color=BLUE)
    search.set(title="On validation data", xlabel="candidate", ylabel="merit")
    for values, title, colour in ((results.before_by_seed, "before", GREY), (results.after_by_seed, "after", ORANGE)):
        seeds.plot(results.test_seeds, np.array(values, float), "o", color=colour, label=title)
    seeds.set(title="On unseen seeds", xlabel="seed", ylabel=results.metric.title)
    seeds.set_ylim(bottom=0)
    seeds.legend()
    return figure
