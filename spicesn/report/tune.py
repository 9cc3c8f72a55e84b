"""The report of a search."""

import numpy as np
from matplotlib.figure import Figure

from spicesn.report import study
from spicesn.report.page import BLUE, GREY, ORANGE, panels, picture
from spicesn.report.study import Section, value_text
from spicesn.report.summary import Summary, Table
from spicesn.studies.tune import TuneResults


def summary(results: TuneResults) -> Summary:
    name, what = (
        ("median_valid_steps", "median of valid steps") if results.free_running else ("one_step_nrmse", "NRMSE")
    )
    before, after = (value_text(getattr(figures, name)) for figures in (results.before, results.after))
    changed = any(old != new for old, new in results.changes.values())
    headline = f"On unseen seeds, tuning takes the {what} from {before} to {after}."
    if not changed:
        headline = f"No candidate beat the design as it is, whose {what} is {before} on unseen seeds."
    seeds = [f"{used[0]}–{used[-1]}" for used in (results.tuning_seeds, results.test_seeds)]
    sentences = [
        f"{results.candidates} candidates were scored on validation data with seeds {seeds[0]}. These figures are from"
        f" seeds {seeds[1]}, whose networks and starts the search never saw.",
        "design.toml, beside the report, is the tuned design.",
    ]
    levels = (("Before", results.before), ("After", results.after))
    rows = [[title, *study.figure_cells(figures, results.free_running)] for title, figures in levels]
    table = Table(["", *study.figure_header(results.free_running)], rows)
    return study.summarise(results, headline, "warn" if results.after.failures else "good", sentences, table)


def sections(results: TuneResults) -> list[Section]:
    rows = [[key, value_text(old), value_text(new)] for key, (old, new) in results.changes.items()]
    method = (
        "Optuna's TPE sampler maximises the merit: for a forecast, the mean of ln(5 + valid steps), less a"
        " quarter of ln(one-step NRMSE). The best few"
        " candidates then meet the original design on further seeds."
    )
    return [
        Section("The keys searched", table=Table(["key", "before", "after"], rows)),
        Section("The search", method, _history(results)),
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
    seeds.set(title="On unseen seeds", xlabel="seed", ylabel="median valid steps" if results.free_running else "NRMSE")
    seeds.set_ylim(bottom=0)
    seeds.legend()
    return figure
