"""A fit as a design file, which says beside each value how far to trust it."""

from spicesn.base.keys import unit_of
from spicesn.design.writing import toml_value
from spicesn.lab.results import DeviceFit, FittedValue, VariationFit

WARNINGS = {
    "fits": "",
    "approximate": " The fit is only approximate.",
    "no switching": " THE DATA SHOW NO SWITCHING that this model explains.",
    "does not fit": " THE MODEL DOES NOT FIT: these values do not describe the device.",
}
NARROW = 2.0  # a range below this ratio has no room for one device a weight


def standing(estimate: FittedValue) -> str:
    if estimate.status == "fitted" and estimate.uncertainty is not None:
        return f"fitted, +-{100 * estimate.uncertainty:.2g}%"
    return "held fixed" if estimate.status == "held" else "NOT DETERMINED"


def device_section(fit: DeviceFit) -> str:
    results, fields = fit.results, type(fit.device).model_fields
    lines = [f"# Fitted by spicesn to {results.file!a}.{WARNINGS[results.verdict]}", "[device]"]
    for name, value in fit.device:
        if value is not None:
            setting, estimate = f"{name} = {toml_value(value, unit_of(fields[name]))}", results.parameters.get(name)
            lines.append(f"{setting:<29} # {standing(estimate)}" if estimate else setting)
    lowest, highest = fit.device.conductance_range()
    if highest < NARROW * lowest:
        lines += ["", "# The range is too narrow for one device a weight.", "[array]", 'mapping = "pair"']
    return "\n".join(lines) + "\n"


def variation_section(fit: VariationFit) -> str:
    heavy = any(scatter.heavy_tails for scatter in fit.results.scatters.values())
    warning = " Its tails are heavier than this model." if heavy else ""
    lines = [f"# Taken by spicesn from {fit.results.file!a}.{warning}"]
    lines += ["[variation]", *(f"{name} = {toml_value(value)}" for name, value in fit.results.variation.items())]
    return "\n".join(lines) + "\n"
