"""The presets' forecasts in circuit, on seeds that no tuning has seen."""

from collections.abc import Iterator

import numpy as np
from measuring import Row

import spicesn
from spicesn.experiment import trials
from spicesn.experiment.cases import Runner
from spicesn.experiment.comparison import pooled

SEEDS = range(8)  # tuning uses 1000 and up
TARGETS = {"quickstart": 165, "quickstart-chen": 30, "rossler": 330, "chen": 100, "realistic": None}


def presets() -> Iterator[Row]:
    with Runner() as runner:
        for preset, target in TARGETS.items():
            done = trials.try_all(
                runner, preset, [trials.Case(spicesn.load_design(preset, {"seed": seed})) for seed in SEEDS]
            )
            medians, pool = [trial.score.median_valid_steps for trial in done], pooled(done)
            median, design = np.median(medians), spicesn.load_design(preset)
            lyapunov = median * done[0].score.median_lyapunov_times / medians[0]
            figures = (
                f"**{median:g}** ({lyapunov:.1f} Lyapunov times); seeds from {min(medians):g} to {max(medians):g};"
                f" {pool.valid_at_end} of {pool.forecasts} valid at their end"
            )
            job = f"`{preset}`, dt {design.signal.dt:g}, {design.engine} engine"
            yield Row(job, figures, str(target or ""), target and bool(median >= target))
