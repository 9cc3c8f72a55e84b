"""Figures of the array, the device and the waveforms."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from spicesn.base.types import Floats, Ints
from spicesn.base.units import format_quantity
from spicesn.report.page import BLUE, GREY, ORANGE, panels, picture
from spicesn.store.run import Run

MAP_PIXELS = 200  # a larger array is shown in blocks, so that sparse cells stay visible


def cell_map(axis: Any, rows: Ints, columns: Ints, shape: tuple[int, int], values: Floats, **style: Any) -> Any:
    """Draw cells' values at their places. Where several share a pixel, it shows the largest in size."""
    pixels: Floats = np.full(np.minimum(shape, MAP_PIXELS), np.nan)
    order = np.argsort(abs(values))
    pixels[rows[order] * pixels.shape[0] // shape[0], columns[order] * pixels.shape[1] // shape[1]] = values[order]
    axis.spines[:].set_visible(True)
    extent = (-0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5)
    return axis.imshow(pixels, extent=extent, interpolation="nearest", aspect="auto", **style)


@picture
def conductances(run: Run) -> Figure:
    figure, axes = panels(1, 4, 3.3, sharey=True)
    neurons = run.design.reservoir.neurons
    rows, columns = run.arrays["device_row"], run.arrays["device_column"]
    maps = {name: 1e6 * run.arrays[f"{name}_conductance"] for name in ("target", "start", "end")}
    low, high = maps["target"].min(), maps["target"].max()  # a stuck cell would flatten any wider scale
    for axis, (name, values) in zip(axes, maps.items(), strict=False):
        image = cell_map(axis, rows, columns, (neurons, 2 * neurons), values, vmin=0.9 * low, vmax=1.1 * high)
        axis.set(title=name.capitalize(), xlabel="column")
    figure.colorbar(image, ax=axes[:3], location="bottom", label="conductance (µS)", aspect=60, extend="both")
    change = 100 * (maps["end"] - maps["start"]) / np.maximum(maps["start"], 1e-6 * high)
    reach = abs(change).max() or 1.0
    image = cell_map(axes[3], rows, columns, (neurons, 2 * neurons), change, cmap="coolwarm", vmin=-reach, vmax=reach)
    figure.colorbar(image, ax=axes[3], location="bottom", label="change (%)", aspect=20)
    axes[3].set(title="End against start", xlabel="column")
    axes[0].set_ylabel("row")
    return figure


@picture
def hysteresis(loops: Floats) -> Figure:
    figure, (loop_axis, state_axis) = panels(1, 2, 3.0)
    for times, volts, amps, state in loops.transpose(0, 2, 1):
        loop_axis.plot(volts, amps, label=format_quantity(1 / times[-1], "Hz"))
        state_axis.plot(times / times[-1], state)
    loop_axis.set(title="Current against voltage, one cycle of a sine", xlabel="volts")
    loop_axis.yaxis.set_major_formatter(EngFormatter("A"))
    loop_axis.legend()
    state_axis.set(title="State", xlabel="share of the cycle", ylabel="x", ylim=(0, 1))
    return figure


@picture
def waveforms(run: Run) -> Figure:
    figure, axes = panels(4, 1, 4.2, sharex=True, height_ratios=[1, 2, 2, 3])
    points = run.arrays["waveforms"]  # each holds since the one before it
    times, clock, stimulus, total, sampled, held = np.vstack([[0, *points[0, 1:]], points]).T
    for axis, volts, title in zip(axes, (clock, stimulus, total), ("sample\nclock", "input", "sum0"), strict=False):
        axis.step(times, volts, "o" if np.isnan(volts).any() else "-", color=GREY if volts is clock else BLUE, ms=3)
        axis.set_ylabel(title)
    axes[3].step(times, sampled, color=BLUE, label="sampled (phase 1)")
    axes[3].step(times, held, "--", color=ORANGE, label="held (phase 2): x0")
    axes[3].set(ylabel="neuron 0", xlim=(0, times[-1]))
    axes[3].xaxis.set_major_formatter(EngFormatter("s"))
    figure.legend(loc="outside lower right", ncols=2)
    for axis in axes:
        axis.yaxis.set_major_formatter(EngFormatter("V"))
    figure.align_ylabels()
    return figure


@picture
def wire_loss(run: Run) -> Figure:
    figure, (whole, folded) = panels(1, 2, 3.6)
    neurons, tile = run.design.reservoir.neurons, min(run.design.array.tile, run.design.reservoir.neurons)
    rows, columns, loss = run.arrays["device_row"], run.arrays["device_column"], 100 * run.arrays["wire_loss"]
    style = {"cmap": "inferno_r", "vmin": 0, "vmax": loss.max()}
    cell_map(whole, rows, columns, (neurons, 2 * neurons), loss, **style)
    image = cell_map(folded, rows % tile, columns % (2 * tile), (tile, 2 * tile), loss, **style)
    whole.set(title="The whole array", xlabel="column", ylabel="row")
    folded.set(
        title="All tiles, overlaid",
        xlabel="column in the tile (driver at 0)",
        ylabel="row in the tile (amplifier last)",
    )
    figure.colorbar(image, ax=[whole, folded], label="voltage lost (%)")
    return figure


def wire_drops(along_rows: Floats, along_columns: Floats) -> Figure:
    """The volts lost at each crosspoint of a `Crossbar`."""
    figure, axes = panels(1, 3, 3.2, sharey=True)
    maps = {
        "Drop along the rows": along_rows,
        "Rise along the columns": along_columns,
        "Lost by each cell": along_rows + along_columns,
    }
    for axis, (title, volts) in zip(axes, maps.items(), strict=True):
        figure.colorbar(axis.imshow(volts, cmap="inferno_r", aspect="auto"), ax=axis, format=EngFormatter("V"))
        axis.set(title=title, xlabel="column")
    axes[0].set_ylabel("row")
    return figure
