"""The summary of a run."""

from collections.abc import Iterator

from spicesn.base.units import format_quantity, percent
from spicesn.design.caveats import caveats
from spicesn.experiment.comparison import Trial, crossbar_doubt
from spicesn.report.summary import Summary, TextTable, qualified, requirement_sentence
from spicesn.studies.run.corrections import corrections
from spicesn.studies.run.folder import Run
from spicesn.studies.run.results import Results
from spicesn.tasks.making import task_type
from spicesn.tasks.scores import Score
from spicesn.tasks.task import Contest

BASELINE_TITLES = {"no_crossbar": "Ideal ESN, W = 0", "linear": "Linear autoregression", "persistence": "Persistence"}


def scores(results: Results) -> dict[str, tuple[str, Score]]:
    """Each round of forecasts, by its name in the stored arrays: its title and its score."""
    return {
        "ideal": ("Ideal ESN", results.ideal),
        "circuit": (f"Circuit ({results.engine})", results.circuit),
        "transferred": ("Circuit, ideal ESN's W_out", results.transferred),
        **{name: (BASELINE_TITLES[name], score) for name, score in results.baselines.items()},
    }


def run_summary(run: Run) -> Summary:
    results = run.results
    task = task_type(run.design.signal)
    headline, tone = task.verdict(
        Contest(results.signal.title, results.circuit, results.ideal, results.baselines["linear"], results.meets_spec)
    )
    agreement = run.verification or results.agreement
    circuit, without = ([Trial(score=score)] for score in (results.circuit, results.baselines["no_crossbar"]))
    doubt = crossbar_doubt(circuit, without, task)
    outdated = ["OUTDATED: spicesn has been corrected since this run, so run it again."] * bool(corrections(run))
    limits = [*outdated, *caveats(run.design).values()]
    headline, tone = qualified(headline, tone, limits, doubt, unverified=bool(results.unverified and not agreement))
    if agreement and not agreement.agrees:
        headline, tone = f"DO NOT TRUST THIS RUN. {headline}", "bad"
    table = TextTable.of({title: task.cells(score) for title, score in scores(results).values()})
    return Summary(headline, tone, list(_sentences(run)), table)


def _sentences(run: Run) -> Iterator[str]:
    results = run.results
    if agreement := run.verification or results.agreement:
        yield agreement.sentence()
    elif results.unverified:
        yield f"ngspice has not checked this run: {results.unverified}"
    yield from corrections(run)
    yield from map(requirement_sentence, results.spec)
    yield from results.signal.notes
    error_volts = format_quantity(results.state_error_max * run.design.clock.read_voltage, "V", 2)
    yield f"Circuit states differ from the ideal ones by at most {results.state_error_max:.2g} ({error_volts})."
    circuit_noise = [(results.hold_noise_volts, "of kT/C"), (results.amplifier_noise_volts, "from the amplifiers")]
    added = " and ".join(f"{format_quantity(volts, 'V')} {name}" for volts, name in circuit_noise if volts)
    own_noise = (
        f"The network's noise is {run.design.reservoir.noise:g} ({format_quantity(results.noise_volts, 'V')} rms)"
    )
    yield f"{own_noise}; the circuit adds {added}." if added else f"{own_noise}."
    change = results.conductance_change_max
    moved = f"a conductance by at most {percent(change)}" if change > 1e-12 else "no conductance"
    yield f"Reading changed {moved} in {results.steps:,} clock periods."
    if results.wire_loss_max:
        yield f"Wires and drivers take at most {percent(results.wire_loss_max)} of a cell's voltage."
    if written := results.programming:
        yield (
            f"Write-and-verify took {written.pulses:,} pulses, at most {written.most_pulses} on a cell;"
            f" {written.failed:,} of {written.cells:,} cells ended outside its tolerance."
        )
    if results.pulse_agreement:
        yield results.pulse_agreement.sentence()
    if results.cells_at_range_end:
        yield (
            f"Programming error or drift reached an end of the device's range in {results.cells_at_range_end:,} of"
            f" {len(run.arrays['pulses']):,} cells. Beyond it, the change is a factor on the cell's current."
        )
    if results.signal.free_running and results.circuit.valid_at_end:
        yield (
            f"The circuit was still valid at the end of {results.circuit.valid_at_end} of its"
            f" {len(results.circuit.valid_steps)} forecasts, where the valid steps are only a lower bound."
            " Raise signal.forecast_steps to see more."
        )
