"""The report of a run."""

from spicesn.base.units import format_quantity
from spicesn.design import design_text
from spicesn.design.effects import effects
from spicesn.report.circuit_figures import hysteresis
from spicesn.report.page import render
from spicesn.report.summary import TextTable
from spicesn.studies.run import circuit_figures, forecast_figures
from spicesn.studies.run.folder import Run
from spicesn.studies.run.results import Energy
from spicesn.studies.run.summary import run_summary
from spicesn.tasks.making import task_type


def run_page(run: Run) -> str:
    figures = {
        "forecasts": forecast_figures.forecasts(run),
        "errors": forecast_figures.errors(run) if run.results.signal.free_running else None,
        "states": forecast_figures.states(run),
        "conductances": circuit_figures.conductances(run),
        "hysteresis": hysteresis(run.arrays["hysteresis"]),
        "waveforms": circuit_figures.waveforms(run),
        "wire_loss": circuit_figures.wire_loss(run) if run.results.wire_loss_max else None,
    }
    return render(
        "run.html",
        summary=run_summary(run),
        design=run.design,
        design_text=design_text(run.design),
        results=run.results,
        versions=run.results.versions,
        figures=figures,
        verification=run.verification,
        effects=effects(run.design),
        energy=_energy_table(run.results.energy),
        explanation=task_type(run.design.signal).explanation(run.design.signal, run.design.readout.taps),
        largest_w_out=abs(run.arrays["circuit_w_out"][:, :-1]).max(),
    )


def _energy_table(energy: Energy) -> TextTable:
    rows = [["array", "simulated", format_quantity(energy.array_joules, "J")]]
    rows += [[name, "estimate", format_quantity(joules, "J")] for name, joules in energy.estimated_joules.items()]
    total = energy.array_joules + sum(energy.estimated_joules.values())
    return TextTable(["", "", "energy a step"], [*rows, ["in all", "estimate", format_quantity(total, "J")]])
