"""Whether a fitted model describes a sweep."""

from typing import NamedTuple

import numpy as np

from spicesn.base.types import Floats
from spicesn.lab.fitting.residuals import correlation
from spicesn.lab.fitting.sweeps import Sweep
from spicesn.lab.results import Verdict

CLOSE, ROUGH = 0.01, 0.05  # the largest misfit of a model that fits, and of one that roughly does
READ_ERROR = 1.25  # the factor by which such a model may miss the conductance that a reservoir reads


class Judgement(NamedTuple):
    """These are fields of `FitResults`."""

    verdict: Verdict
    residual: float
    misfit: float
    read_ohms: float | None
    model_read_ohms: float | None


def judge(sweep: Sweep, fitted: Floats, noise: Floats, read_voltage: float) -> Judgement:
    errors = fitted - sweep.amps
    signal = sweep.amps - sweep.amps.mean() if sweep.sensed else sweep.amps
    residual = float(np.sqrt(np.mean(errors**2) / np.mean(signal**2)))
    only_noise = correlation(errors / noise) < 4 / np.sqrt(len(errors))
    misfit = 0.0 if only_noise else residual * np.sqrt(correlation(errors))
    measured, modelled, missed = _read(sweep, fitted, read_voltage)
    verdict: Verdict = "fits" if misfit <= CLOSE else "approximate"
    if not _has_memory(sweep, noise, errors / noise):
        verdict = "no switching"
    elif misfit > ROUGH or missed:
        verdict = "does not fit"
    return Judgement(verdict, residual, misfit, measured, modelled)


def _has_memory(sweep: Sweep, noise: Floats, weighted: Floats) -> bool:
    """Whether the current is more than a function of the voltage, as far as the noise lets one tell."""
    degree = min(15, len(noise) // 10, len(np.unique(sweep.volts.round(3))) - 1)
    basis = np.polynomial.chebyshev.chebvander(sweep.volts / abs(sweep.volts).max(), degree) / noise[:, None]
    static = basis @ np.linalg.lstsq(basis, sweep.amps / noise)[0] - sweep.amps / noise
    left = np.mean(static**2)
    explained = left > 1e-4 and np.mean(weighted**2) < 0.8 * left
    return bool(explained or (left > 0.25 and correlation(static) > 0.8))


def _read(sweep: Sweep, fitted: Floats, read_voltage: float) -> tuple[float | None, float | None, bool]:
    """The measured and the modelled ohms up to the read voltage, and whether they clearly differ.

    Large currents decide the fit, but small ones are what a reservoir sees.
    """
    low = abs(sweep.volts) <= 1.001 * read_voltage
    if low.sum() < 6 or np.ptp(sweep.volts[low]) < read_voltage / 2:
        return None, None, False
    (modelled, _), volts = np.polyfit(sweep.volts[low], fitted[low], 1), sweep.volts[low]
    (excess, _), covariance = np.polyfit(volts, (fitted - sweep.amps)[low], 1, cov=True)
    measured, doubt = modelled - excess, np.sqrt(covariance[0, 0])
    missed = abs(excess) > 5 * doubt and not modelled / READ_ERROR < measured < modelled * READ_ERROR
    scatter = np.sqrt(np.polyfit(volts, sweep.amps[low], 1, cov=True)[1][0, 0])
    if measured < 3 * scatter:
        return None, None, bool(missed)
    return float(1 / measured), float(1 / modelled) if modelled > 0 else None, bool(missed)
