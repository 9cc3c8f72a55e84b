"""A model fitted to a sweep, with what the sweep does and does not determine."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import sympy

from spicesn.base.errors import InputError, SimulationError
from spicesn.base.keys import unit_of
from spicesn.base.types import Floats, Progress
from spicesn.design import Design
from spicesn.devices import Device
from spicesn.devices.model import Scales, v, x
from spicesn.engines.native.law import law_of
from spicesn.experiment.tools import versions
from spicesn.lab.fitting.residuals import FAILED, Residuals, noise_of
from spicesn.lab.fitting.search import REACH, SIGMAS, STEP, Solution, Space, search, uncertainty
from spicesn.lab.fitting.sweeps import Sweep
from spicesn.lab.fitting.verdict import judge
from spicesn.lab.results import DeviceFit, FitResults, FittedValue

DETERMINED = 0.025  # the largest relative standard deviation of a parameter that counts as fitted
SEARCH_POINTS, POINTS_A_CYCLE = 800, 200


def fit_sweep(sweep: Sweep, design: Design, hold: Sequence[str], progress: Progress) -> DeviceFit:
    device = design.device.model_copy(update={"measured_range": None})
    if not isinstance(device, Device):
        raise InputError("A subcircuit has no equations to fit. Choose a model, as in --model vteam.")
    names = [symbol.name for symbol in device.values]
    if unknown := set(hold) - set(type(device).model_fields):
        raise InputError(f"--hold {min(unknown)!r} is no key of {device.model}. Choose among: {', '.join(names)}.")
    progress("fitting", 0)
    cycles = _cycles(sweep.volts)
    ranges = device.fit_ranges(_scales(sweep, cycles))
    # Without times the rates are still adjusted, in a unit of their own, but nothing is learnt of them.
    timeless = [] if sweep.timed else [name for name in names if _unit(device, name).endswith(("/s", "/Vs"))]
    free = {name: place for place, name in enumerate(names) if name in ranges and name not in set(hold) - set(timeless)}
    signs = np.sign([ranges[name][0] for name in free])
    arrays = sweep.times, sweep.volts, sweep.amps, noise_of(sweep.amps)
    residuals = Residuals(device, law_of(device.part()), free, signs, *arrays, sweep.sensed)
    space = _space(device, free, ranges)
    stride = max(1, len(sweep.times) // max(cycles * POINTS_A_CYCLE, SEARCH_POINTS // 2))
    solutions = search(residuals, space, slice(0, 2 * stride * SEARCH_POINTS, stride), progress)
    best = solutions[0]
    if best.residuals(best.vector).min() >= FAILED:
        raise SimulationError(
            f"No {device.model} parameters can follow this sweep. Try another --model, or --hold fewer keys."
        )
    fitted = best.residuals.current(best.vector)
    judged = judge(sweep, fitted, residuals.noise, design.clock.read_voltage)
    trusted = judged.verdict in ("fits", "approximate")  # a wrong model's parameters have no true values to be near
    covariance, rivals = uncertainty(solutions, space) if trusted else (None, [])
    estimate = partial(_estimate, best, covariance, rivals, space)
    parameters = {
        symbol.name: estimate(symbol, _unit(device, symbol.name))
        if symbol.name in free and symbol.name not in timeless
        else FittedValue(value=value, unit=_unit(device, symbol.name), status="held")
        for symbol, value in device.values.items()
    }
    combinations = {
        str(formula).replace("**", "^"): estimate(formula, unit)
        for formula, unit in device.combinations().items()
        if (used := set(map(str, formula.free_symbols))) & set(free) and not used & set(timeless)
    }
    combinations["first resistance"] = estimate(1 / device.current().diff(v).subs(v, 0), "ohm")
    results = FitResults(
        file=str(sweep.path),
        model=device.model,
        points=len(fitted),
        **judged._asdict(),
        parameters=parameters,
        combinations=combinations if trusted else {},
        start_state=best.vector[-1],
        reversed=best.residuals.polarity < 0,
        notes=sweep.notes,
        versions=versions(),
    )
    times = sweep.times if sweep.timed else np.full(len(fitted), np.nan)
    curves = np.column_stack([times, sweep.volts, sweep.amps, fitted])
    model = _rounded(device, {name: found.value for name, found in parameters.items()})
    return DeviceFit(_within_measured_range(model, best.residuals.trace(best.vector)[:, 1]), results, curves)


def _within_measured_range(device: Device, states: Floats) -> Device:
    """A model goes on beyond the states that the sweep reached, but nothing says that the cell does."""
    conductance = device.conductance(np.array([states.min(), states.max()]).clip(1e-9, 1))
    lowest, highest = (float(f"{ohms:.4g}") for ohms in sorted(1 / conductance))
    return device.model_copy(update={"measured_range": (lowest, highest)}) if lowest < highest else device


def _unit(device: Device, name: str) -> str:
    return unit_of(type(device).model_fields[name])


def _cycles(volts: Floats) -> int:
    return 1 + int(abs(np.fft.rfft(volts))[1:].argmax())


def _scales(sweep: Sweep, cycles: int) -> Scales:
    amps = sweep.amps - np.polyfit(sweep.volts, sweep.amps, 1)[1] if sweep.sensed else sweep.amps
    peak = float(abs(sweep.volts).max())
    strong = (abs(sweep.volts) > 0.2 * peak) & (sweep.volts * amps > 0)
    if not strong.any():
        raise InputError(f"{sweep.path}: no current flows with the voltage. Check --voltage and --current.")
    lowest, highest = np.quantile(sweep.volts[strong] / amps[strong], [0.02, 0.98])
    return Scales(lowest, highest, peak, sweep.times[-1] / cycles)


def _space(device: Device, free: dict[str, int], ranges: dict[str, tuple[float, float]]) -> Space:
    starts, limits = [], []
    for name in free:
        start = np.sort(np.log(np.abs(ranges[name])))
        allowed = np.log(np.sort(np.sign(ranges[name][0]) * np.array(device.bounds(name))).clip(1e-300, 1e300))
        allowed += [1e-9, -1e-9]  # so that rounding stays within them
        starts.append(start := start.clip(*allowed))
        limits.append((start + np.array([-REACH, REACH])).clip(*allowed))
    return Space(np.transpose([*starts, (0.0, 1.0)]), np.transpose([*limits, (0.0, 1.0)]))


def _estimate(
    best: Solution, covariance: Floats | None, rivals: list[Floats], space: Space, formula: sympy.Expr, unit: str
) -> FittedValue:
    value = _evaluator(best.residuals, formula)
    here, steps = value(best.vector), STEP * np.eye(len(best.vector))
    if covariance is None:
        return FittedValue(value=here, unit=unit, status="undetermined")
    slopes = np.array([value(best.vector + step) / here - 1 for step in steps]) / STEP
    spread = max([np.sqrt(slopes @ covariance @ slopes), *(abs(value(rival) / here - 1) / SIGMAS for rival in rivals)])
    at_limit = (abs(best.vector - space.limits).min(axis=0) < 1e-3)[:-1]  # the data would take it further
    if not spread <= DETERMINED or slopes[:-1][at_limit].any():
        return FittedValue(value=here, unit=unit, status="undetermined")
    return FittedValue(value=here, unit=unit, status="fitted", uncertainty=spread)


def _evaluator(residuals: Residuals, formula: sympy.Expr) -> Callable[[Floats], float]:
    held = residuals.device.values
    function, known = sympy.lambdify([x, *held], formula, "math"), {str(name): value for name, value in held.items()}
    return lambda vector: float(function(max(vector[-1], 1e-30), *(known | residuals.values(vector)).values()))


def _rounded(device: Device, values: dict[str, float]) -> Device:
    """To six digits, unless that closes the device's range."""
    try:
        return device.model_validate(dict(device) | {name: float(f"{value:.6g}") for name, value in values.items()})
    except ValueError:
        return device.model_validate(dict(device) | values)
