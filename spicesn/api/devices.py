"""A device alone: trace it, check it, fit it, export it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from spicesn.api.inputs import PathName, data_file, design_and_inputs
from spicesn.api.outputs import file_writer, output_at, results_for
from spicesn.api.results import DeviceCheck, DeviceFit, VariationFit
from spicesn.base.errors import InputError
from spicesn.base.types import Floats, Progress, no_progress
from spicesn.base.units import parse_age, parse_quantity
from spicesn.design import design_text
from spicesn.design.reading import DesignSource
from spicesn.devices import Device
from spicesn.devices.verilog_a import verilog_a_module
from spicesn.experiment.folders.names import DESIGN, DEVICE_FILES, REPORT, RESULTS
from spicesn.experiment.folders.output import Output
from spicesn.lab.check import check_design
from spicesn.lab.fitted_design import device_section, variation_section
from spicesn.lab.fitting.sweeps import Choice, read_sweep
from spicesn.lab.trace import read_drive, trace_design

Result = TypeVar("Result", DeviceCheck, DeviceFit, VariationFit)


def trace_device(
    design: DesignSource,
    drive: PathName | tuple[ArrayLike, ArrayLike],
    state: float = 0.5,
    out: PathName | None = None,
    *,
    overwrite: bool = False,
) -> Floats:
    """(point, [t, v, i, x]) under `drive`: a file with the columns t and v, or (times, volts), linear between points.

    With `out`, write it there as CSV too.
    """
    design, inputs = design_and_inputs(design)
    if isinstance(drive, tuple):
        times, volts = (np.asarray(part, float) for part in drive)
    else:
        times, volts = read_drive(data_file(drive))
        inputs.append(data_file(drive))
    write = file_writer(out, overwrite, inputs)
    samples = trace_design(design, times, volts, state)
    if out is not None:
        write("t,v,i,x\n" + "".join(",".join(map(repr, row)) + "\n" for row in samples.tolist()))
    return samples


def check_device(
    design: DesignSource = "quickstart",
    out: PathName | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> DeviceCheck:
    """Hysteresis, polarity, range, state bounds and read disturb. With `out`, write a folder with a report there."""
    design, inputs = design_and_inputs(design)
    output = output_at(out, overwrite, inputs, stores=design)
    with results_for(output, DEVICE_FILES):
        check = DeviceCheck(**vars(check_design(design, progress)))
    return _saved(check, design_text(design), output)


def fit_device(
    file: PathName,
    design: DesignSource = "quickstart",
    out: PathName | None = None,
    *,
    time: Choice = None,
    voltage: Choice = None,
    current: Choice = None,
    sense: Choice = None,
    series: float | str = 0.0,
    hold: Sequence[str] = (),
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> DeviceFit:
    """Fit the design's device model to a measured sweep. With `out`, write a report and a design file there.

    Columns are names, or numbers from 1. `voltage` is across the device and the `series` ohms together, and `sense`
    across those ohms alone. The keys in `hold` keep the design's values.
    """
    from spicesn.lab.fitting.fit import fit_sweep

    design, inputs = design_and_inputs(design)
    ohms = _quantity("--series", series, partial(parse_quantity, unit="ohm"))
    held = [name.strip().lower().removeprefix("device.") for name in ([hold] if isinstance(hold, str) else hold)]
    output = output_at(out, overwrite, [*inputs, data_file(file)])
    with results_for(output, DEVICE_FILES):
        sweep = read_sweep(data_file(file), time, voltage, current, sense, ohms)
        fit = DeviceFit(**vars(fit_sweep(sweep, design, held, progress)))
    return _saved(fit, device_section(fit), output)


def fit_variation(
    file: PathName,
    out: PathName | None = None,
    *,
    after: PathName | None = None,
    age: float | str = 0.0,
    resistance: Choice = None,
    target: Choice = None,
    overwrite: bool = False,
) -> VariationFit:
    """The spread of measured resistances, one cell a row, and their drift if `after` has the same cells `age` later.

    `target` is the column of the levels that they were programmed to. With `out`, write a report and a design there.
    """
    from spicesn.lab.fitting.variation import fit_resistances

    later, seconds = None if after is None else data_file(after), _quantity("--age", age, parse_age)
    output = output_at(out, overwrite, [data_file(file), later] if later else [data_file(file)])
    with results_for(output, DEVICE_FILES):
        fit = VariationFit(**vars(fit_resistances(data_file(file), later, seconds, resistance, target)))
    return _saved(fit, variation_section(fit), output)


def verilog_a(design: DesignSource = "quickstart", out: PathName | None = None, *, overwrite: bool = False) -> str:
    """The design's device as a Verilog-A module. With `out`, write it there too."""
    design, inputs = design_and_inputs(design)
    if not isinstance(design.device, Device):
        raise InputError("A subcircuit has no equations to export. Choose a model, as in --set device.model=vteam.")
    write = file_writer(out, overwrite, inputs)
    return write(verilog_a_module(design.device))


def _quantity(option: str, typed: float | str, parse: Callable[[str], float]) -> float:
    try:
        value = parse(str(typed))
    except ValueError as problem:
        raise InputError(f"{option} {typed}: {problem}.") from None
    if not (value == 0 or 1e-9 <= value <= 1e15):
        raise InputError(f"{option} {typed} is out of range. Give a value from 1e-9 to 1e15.")
    return value


def _saved(result: Result, design: str, output: Output | None) -> Result:
    if output is None:
        return result
    output.write({DESIGN: design, REPORT: result.page(), RESULTS: result.results.as_json()})
    return replace(result, folder=output.folder)
