"""The pages of `device check` and `device fit`."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from scipy import stats

from spicesn.base.types import Floats
from spicesn.design import design_text
from spicesn.lab.fitted_design import device_section, variation_section
from spicesn.lab.results import DeviceCheck, DeviceFit, VariationFit
from spicesn.lab.summaries import check_summary, fit_summary, variation_summary
from spicesn.report.circuit_figures import hysteresis
from spicesn.report.page import BLUE, GREY, ORANGE, panels, picture, render


def check_page(check: DeviceCheck) -> str:
    return render(
        "device_check.html",
        summary=check_summary(check),
        design=check.design,
        design_text=design_text(check.design),
        results=check.results,
        versions=check.results.versions,
        loops=hysteresis(check.loops),
    )


def fit_page(fit: DeviceFit | VariationFit) -> str:
    if isinstance(fit, DeviceFit):
        parts = {"summary": fit_summary(fit), "section": device_section(fit), "plot": _sweep(fit.curves)}
    else:
        parts = {"summary": variation_summary(fit), "section": variation_section(fit), "plot": _scatter(fit)}
    return render(
        "device_fit.html",
        **parts,
        sweep=isinstance(fit, DeviceFit),
        file=fit.results.file,
        versions=fit.results.versions,
        design=None,
        design_text="",
    )


@picture
def _sweep(curves: Floats) -> Figure:
    figure, ((loop, logarithmic), (course, residual)) = panels(2, 2, 6.2)
    times, volts, measured, fitted = curves.T
    timed = not np.isnan(times).any()
    along = times if timed else np.arange(1, len(times) + 1)
    for axis, across, shown in ((loop, volts, np.positive), (logarithmic, volts, np.abs), (course, along, np.positive)):
        axis.plot(across, shown(measured), ".", color=GREY, ms=3, label="measured")
        axis.plot(across, shown(fitted), color=BLUE, lw=1, label="model")
    loop.set(title="Current against voltage", xlabel="volts across the device")
    loop.legend()
    sizes = abs(measured[measured != 0])
    logarithmic.set(title="Its size", xlabel="volts across the device", yscale="log")
    logarithmic.set_ylim(np.quantile(sizes, 0.005) / 2, 2 * sizes.max())
    residual.axhline(0, color=GREY, lw=0.8)
    residual.plot(along, fitted - measured, color=ORANGE, lw=0.8)
    course.set(title="Current", xlabel="seconds" if timed else "row")
    residual.set(title="Residual: model minus measured", xlabel="seconds" if timed else "row")
    for axis in (loop, course, residual):
        axis.yaxis.set_major_formatter(EngFormatter("A"))
    return figure


@picture
def _scatter(fit: VariationFit) -> Figure:
    figure, axes = panels(len(fit.changes), 2, 3.0 * len(fit.changes), squeeze=False)
    normal = stats.norm.ppf((np.arange(len(fit.ohms)) + 0.5) / len(fit.ohms))
    for (quantiles, against), (name, change) in zip(axes, fit.changes.items(), strict=True):
        quantiles.plot(normal, np.sort(change), ".", color=GREY, ms=3, label="measured")
        quantiles.plot(normal, change.mean() + change.std() * normal, color=BLUE, label="model")
        quantiles.set(title=name.capitalize(), xlabel="normal quantile (σ)", ylabel="error of ln(conductance)")
        quantiles.legend()
        against.semilogx(fit.ohms, change, ".", color=GREY, ms=3)
        against.set(title="Each cell", xlabel="resistance (ohm)")
    return figure
