"""A device's check or fit in a few sentences and one table."""

from spicesn.base.types import Tone
from spicesn.base.units import format_quantity as si
from spicesn.base.units import percent
from spicesn.devices import MODELS, Device
from spicesn.lab.fitted_design import standing
from spicesn.lab.results import HIGHEST_READ, DeviceCheck, DeviceFit, FittedValue, Overdrive, Scatter, VariationFit
from spicesn.report.summary import Summary, TextTable

_PREFIXED = ("ohm", "V", "A", "S", "m")


def check_summary(check: DeviceCheck) -> Summary:
    results, clock = check.results, check.design.clock
    reads, read = results.reads_to_one_percent, si(clock.read_voltage, "V")
    tone: Tone = "good"
    if reads is None:
        headline = f"A whole day of reading at {read} does not move a weight by 1%."
    else:
        headline = f"At {read}, a weight can be off by 1% after {_count(reads)} reads of {si(clock.period, 's')}."
        if reads < results.run_reads:
            headline, tone = f"{headline} A run has {results.run_reads:,}.", "warn"
    if not results.bounded:
        headline, tone = f"The device does not stay within its range. {headline}", "bad"
    lowest, highest = results.conductance_range
    top = si(1 / lowest, "ohm") if lowest > 1e-12 * highest else "an open circuit"
    bend = abs(results.nonlinearity)
    sentences = [
        f"The safe read voltage is {_safe(results.safe_read_voltage)}: there a weight stays within 1% for"
        f" {results.run_reads:,} reads, even if its row never changes sign.",
        f"The resistance ranges from {si(1 / highest, 'ohm')} to {top}."
        + (f" At {read} the current is {percent(bend)} from linear." if bend > 1e-4 else ""),
        *(_overdrive(end, isinstance(check.design.device, Device)) for end in results.overdrives),
        f"Under a {si(abs(check.loops[0, :, 1]).max(), 'V')} sine the loop's width, against the peak current, is "
        + ", ".join(
            f"{'unknown' if opening is None else percent(round(opening, 5))} at {si(hertz, 'Hz')}"
            for hertz, opening in zip(results.loop_hertz, results.loop_openings, strict=True)
        )
        + ".",
        f"Simulated by the {results.engine} engine.",
    ]
    rows = [
        [si(case.conductance, "S"), si(case.volts, "V"), _count(case.reads), _safe(case.safe_volts)]
        for case in results.disturbs
    ]
    return Summary(
        headline, tone, sentences, TextTable(["weight", "row at", "reads until 1% off", "safe voltage"], rows)
    )


def _count(reads: float | None) -> str:
    return "not in a day" if reads is None else f"{float(f'{reads:.3g}'):,.12g}" if reads < 1e9 else f"{reads:.3g}"


def _safe(volts: float | None) -> str:
    return f"above {si(HIGHEST_READ, 'V')}" if volts is None else si(volts, "V")


def _overdrive(end: Overdrive, has_equations: bool) -> str:
    if end.seconds is None:
        return f"Up to {end.volts:+g} V, nothing changes the conductance by 1%."
    start = f"{end.volts:+g} V {end.direction} the conductance, by 1% in {si(end.seconds, 's')}"
    if end.conductance is None:
        remedy = "Give" if has_equations else "Widen device.initial_range if the model holds there; else give"
        return f"{start}; held there, {end.failure}. {remedy} the device a window."
    state = "" if end.state is None else f", with its state at {end.state:.4g}"
    return f"{start}; held there, it ends at {si(round(end.conductance, 15), 'S')}{state}."


def fit_summary(fit: DeviceFit) -> Summary:
    results = fit.results
    model, misfit = f"The {results.model} model", f"{percent(results.misfit)} of the rms current"
    verdicts: dict[str, tuple[str, Tone]] = {
        "fits": (f"{model} fits this sweep.", "good"),
        "approximate": (f"{model} fits this sweep only roughly: it is off by {misfit}.", "warn"),
        "no switching": ("This sweep shows no switching above its noise, so it determines no memristor.", "bad"),
        "does not fit": (f"{model} does not fit this sweep. Do not rely on these values.", "bad"),
    }
    headline, tone = verdicts[results.verdict]
    sentences = [
        f"Over {results.points:,} points the residual is {percent(results.residual)} of the rms current; "
        + (
            f"{percent(results.misfit)} follows a pattern, and is not point-to-point noise."
            if results.misfit
            else "all of it is noise."
        )
    ]
    if results.read_ohms:
        modelled = f"; the model gives {si(results.model_read_ohms, 'ohm')}" if results.model_read_ohms else ""
        sentences.append(f"At read voltages the measured resistance is {si(results.read_ohms, 'ohm')}{modelled}.")
    adjusted = {name: found for name, found in results.parameters.items() if found.status != "held"}
    if free := [name for name, found in adjusted.items() if found.status == "undetermined"]:
        sentences.append(f"The data do not determine {', '.join(free)}: the values written are one choice of many.")
    if fit.device.measured_range:
        lowest, highest = (si(ohms, "ohm") for ohms in fit.device.measured_range)
        sentences.append(f"The sweep took the model from {lowest} to {highest}, and weights will stay within that.")
    stated = ("model", "measured_range", *adjusted)
    if held := [name for name, value in fit.device if value is not None and name not in stated]:
        sentences.append(f"Held fixed: {', '.join(held)}.")
    if results.verdict == "no switching":
        sentences.append("Measure again with more volts or a slower sweep.")
    elif results.reversed and results.verdict != "does not fit":
        sentences.append("The model's positive terminal is the measurement's negative one.")
    if results.verdict in ("approximate", "does not fit"):
        others = " or ".join(name for name in MODELS if name not in (results.model, "subcircuit"))
        sentences.append(f"Try --model {others}, or use a SPICE subcircuit of the device.")
    rows = [
        [name, _value(found), standing(found)] for name, found in (results.parameters | results.combinations).items()
    ]
    return Summary(headline, tone, [*sentences, *results.notes], TextTable(["", "value", ""], rows))


def _value(found: FittedValue) -> str:
    return si(found.value, found.unit, 4) if found.unit in _PREFIXED else f"{found.value:.4g} {found.unit}".strip()


def variation_summary(fit: VariationFit) -> Summary:
    results = fit.results
    heavy = [name for name, scatter in results.scatters.items() if scatter.heavy_tails]
    headline = f"Variation from {results.cells:,} cells."
    if heavy:
        headline += f" The tails of their {' and '.join(heavy)} are heavier than the log-normal model's."
    sentences = [_scatter(name, scatter) for name, scatter in results.scatters.items()]
    if heavy:
        sentences.append("The values match the variance, so they overstate a typical cell and miss the extremes.")
    rows = [[f"variation.{name}", f"{value:g}"] for name, value in results.variation.items()]
    return Summary(headline, "warn" if heavy else "good", [*sentences, *results.notes], TextTable(["", "value"], rows))


def _scatter(name: str, scatter: Scatter) -> str:
    measured, modelled = (", ".join(map(percent, sizes.values())) for sizes in (scatter.measured, scatter.modelled))
    sentence = (
        f"{name.capitalize()}: the median, 95th and 99th percentile of a conductance's error are {measured};"
        f" the model gives {modelled}."
    )
    (_, below, low), _, (above, _, high) = scatter.deviation_by_ohms
    if max(low, high) > 2 * min(low, high) + 1e-9:
        sentence += (
            f" It depends on the resistance, which the model ignores: σ of ln(conductance) is {low:.2g} up to"
            f" {si(below, 'ohm')} and {high:.2g} from {si(above, 'ohm')}."
        )
    return sentence
