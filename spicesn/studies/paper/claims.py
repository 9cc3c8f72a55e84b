"""Each claim of the paper against our forecasts, with a verdict that follows from the data."""

from dataclasses import dataclass

import numpy as np

from spicesn.base.types import Floats
from spicesn.experiment.statistics import Interval, by_bootstrap
from spicesn.studies.paper.readings import LONG_STEP, System
from spicesn.studies.paper.results import Claim, Side, Verdict


@dataclass(frozen=True)
class Sample:
    """Arrays of (seed, start, ...)."""

    valid_steps: Floats
    loose_valid_steps: Floats
    first_errors: Floats
    long_errors: Floats
    length: int  # of each forecast


def rms(errors: Floats, axis: tuple[int, ...] | None = None) -> Floats:
    return np.sqrt(np.mean(errors**2, axis=axis))


def gain(classical: Floats, memristor: Floats, system: System, length: int) -> tuple[Interval, Verdict]:
    """The difference of the medians of valid steps, in forecasts of `length` steps."""
    interval = by_bootstrap(lambda a, b: np.median(b) - np.median(a), classical, memristor)
    if max(np.median(classical), np.median(memristor)) >= length:  # only a lower bound
        return interval, "undecided"
    if interval.low > 0:
        return (
            interval,
            "reproduced" if interval.high >= system.memristor_steps - system.classical_steps else "a smaller gain",
        )
    return interval, "the opposite" if interval.high < 0 else "no gain"


def claims(system: System, side: Side, samples: dict[str, Sample]) -> list[Claim]:
    classical, (plain, two_level, first_ten, single) = samples["classical"], system.figures
    claimed = system.memristor_steps - system.classical_steps

    def claim(
        figures: object, text: str, paper: float | None, found: tuple[Interval, Verdict], **more: object
    ) -> Claim:
        fields = {"figures": str(figures), "claim": text, "paper": paper, "ours": found[0], "verdict": found[1]}
        return Claim.model_validate({"system": system.title, "side": side, **fields, **more})

    def steps(figure: int, network: str, paper: int) -> Claim:
        ours = samples[network].valid_steps
        low, high = np.percentile(ours, [10, 90])
        verdict: Verdict = (
            "ours are higher" if paper < low else "ours are lower" if paper > high else "within our spread"
        )
        return claim(
            figure, f"valid steps, {network}", paper, (by_bootstrap(np.median, ours), verdict), spread=(low, high)
        )

    def gained(figures: str, network: str) -> Claim:
        found = gain(classical.valid_steps, samples[network].valid_steps, system, classical.length)
        return claim(figures, f"steps gained by {network}", claimed, found)

    def lower_error(figure: int, text: str, ours: Floats, theirs: Floats) -> Claim:
        ratio = by_bootstrap(lambda a, b: float(rms(a) / rms(b)), ours, theirs)
        return claim(
            figure,
            text,
            None,
            (ratio, "reproduced" if ratio.high < 1 else "the opposite" if ratio.low > 1 else "no gain"),
        )

    return [
        steps(plain, "classical", system.classical_steps),
        steps(two_level, system.levels, system.memristor_steps),
        gained(f"{plain}, {two_level}", system.levels),
        gained("eq. 1", "switching"),
        lower_error(
            first_ten,
            f"NRMSE of steps 1–10, {system.nrmse_levels} over classical",
            samples[system.nrmse_levels].first_errors,
            classical.first_errors,
        ),
        lower_error(
            single,
            f"NRMSE at step {LONG_STEP}, single over classical",
            samples["single"].long_errors,
            classical.long_errors,
        ),
    ]
