"""The summary of a run."""

from collections.abc import Iterator

from spicesn.base.units import format_quantity
from spicesn.design.caveats import caveats
from spicesn.experiment.comparison import AS_GOOD, Trial, crossbar_doubt
from spicesn.report.summary import Summary, TextTable, Tone, percent, qualified, requirement_sentence
from spicesn.studies.run.corrections import corrections
from spicesn.studies.run.folder import Run
from spicesn.studies.run.results import Results
from spicesn.tasks.scores import FEW_STEPS, Score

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
    headline, tone = _verdict(results)
    agreement = run.verification or results.agreement
    circuit, without = ([Trial(score=score)] for score in (results.circuit, results.baselines["no_crossbar"]))
    doubt = crossbar_doubt(circuit, without, results.signal.free_running)
    outdated = ["OUTDATED: spicesn has been corrected since this run, so run it again."] * bool(corrections(run))
    limits = [*outdated, *caveats(run.design).values()]
    headline, tone = qualified(headline, tone, limits, doubt, unverified=bool(results.unverified and not agreement))
    if agreement and not agreement.agrees:
        headline, tone = f"DO NOT TRUST THIS RUN. {headline}", "bad"
    table = _forecast_table(results) if results.signal.free_running else _inference_table(results)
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


def _forecast_table(results: Results) -> TextTable:
    header = ["", "median valid steps", "Lyapunov times", "range", "valid at end", "one-step NRMSE"]
    return TextTable(header, [_row(*scored) for scored in scores(results).values()])


def _inference_table(results: Results) -> TextTable:
    recalls = results.circuit.memory_capacity is not None
    rows = [
        [title, f"{score.one_step_nrmse:.3g}", *([f"{score.memory_capacity:.1f}"] if recalls else [])]
        for title, score in scores(results).values()
    ]
    return TextTable(["", "NRMSE", "memory capacity"] if recalls else ["", "NRMSE"], rows)


def _inference_verdict(results: Results) -> tuple[str, Tone]:
    circuit, ideal = results.circuit, results.ideal
    if circuit.memory_capacity is not None and ideal.memory_capacity is not None:
        figure = f"a memory capacity of {circuit.memory_capacity:.1f}, against {ideal.memory_capacity:.1f}"
        as_good = circuit.memory_capacity >= AS_GOOD * ideal.memory_capacity
    else:
        figure = (
            f"an NRMSE of {circuit.one_step_nrmse:.3g} on {results.signal.title}, against {ideal.one_step_nrmse:.3g}"
        )
        as_good = AS_GOOD * circuit.one_step_nrmse <= ideal.one_step_nrmse
    if not results.meets_spec:
        return f"The circuit misses its spec, with {figure} for the ideal ESN.", "bad"
    return f"The circuit has {figure} for the ideal ESN.", "good" if as_good else "warn"


def _verdict(results: Results) -> tuple[str, Tone]:
    if not results.signal.free_running:
        return _inference_verdict(results)
    circuit, ideal = results.circuit.median_valid_steps, results.ideal.median_valid_steps
    linear = results.baselines["linear"].median_valid_steps
    figures = f"a median of {results.circuit.steps_text} valid steps against {results.ideal.steps_text}"
    signal = results.signal.title
    if not results.meets_spec:
        return f"The circuit misses its spec on {signal}, with {figures} for the ideal ESN.", "bad"
    ours, theirs, plain = (s.one_step_nrmse for s in (results.circuit, results.ideal, results.baselines["linear"]))
    one_step = (
        f"One step ahead, the circuit's NRMSE is {ours:.3g}, against {theirs:.3g} for the ideal ESN and {plain:.3g} for"
        " a linear autoregression."
    )
    if results.circuit.cut_short and results.ideal.cut_short:
        return (
            f"Circuit and ideal ESN both stay valid on {signal} to the end of most forecasts, so valid steps cannot"
            f" tell them apart: {figures}. {one_step}",
            "good" if AS_GOOD * ours <= theirs else "warn",
        )
    if max(circuit, ideal, linear) < FEW_STEPS:
        headline = f"No forecast of {signal} stays valid for {FEW_STEPS} steps in the median. {one_step}"
        return headline, "warn" if ours < plain else "bad"
    if circuit <= linear and not results.circuit.cut_short:
        return (
            f"The circuit forecasts {signal} no better than a linear autoregression"
            f" ({results.baselines['linear'].steps_text} steps): {figures} for the ideal ESN.",
            "bad",
        )
    if circuit >= AS_GOOD * ideal and not results.ideal.cut_short:
        return f"The circuit forecasts {signal} about as well as the ideal ESN: {figures}.", "good"
    bound = "at most " if results.ideal.cut_short else "at least " if results.circuit.cut_short else ""
    share = f"{bound}{percent(circuit / ideal)}"
    return f"The circuit reaches {share} of the ideal ESN's forecast of {signal}: {figures}.", "warn"


def _row(title: str, score: Score) -> list[str]:
    bound = "≥ " * score.cut_short
    return [
        title,
        f"{bound}{score.median_valid_steps:g}",
        "–" if score.median_lyapunov_times is None else f"{bound}{score.median_lyapunov_times:.2f}",
        f"{min(score.valid_steps)}–{max(score.valid_steps)}{'+' * bool(score.valid_at_end)}",
        f"{score.valid_at_end} of {len(score.valid_steps)}",
        f"{score.one_step_nrmse:.2e}",
    ]
