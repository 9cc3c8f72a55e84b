"""The report of a run."""

from spicesn.design import design_text
from spicesn.esn.scores import VALID_ERROR
from spicesn.report import circuit_figures, forecast_figures
from spicesn.report.page import render
from spicesn.report.summary import run_summary
from spicesn.store.run import Run


def run_page(run: Run) -> str:
    figures = {
        "forecasts": forecast_figures.forecasts(run),
        "errors": forecast_figures.errors(run),
        "states": forecast_figures.states(run),
        "conductances": circuit_figures.conductances(run),
        "hysteresis": circuit_figures.hysteresis(run.arrays["hysteresis"]),
        "waveforms": circuit_figures.waveforms(run),
    }
    return render(
        "run.html",
        summary=run_summary(run),
        design=run.design,
        design_text=design_text(run.design),
        results=run.results,
        versions=run.results.versions,
        figures=figures,
        valid_error=VALID_ERROR,
        largest_w_out=abs(run.arrays["circuit_w_out"][:, :-1]).max(),
    )
