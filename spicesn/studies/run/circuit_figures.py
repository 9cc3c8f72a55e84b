"""Figures of the array and the waveforms."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from spicesn.base.types import Floats, Ints
from spicesn.chip.columns import array_shape
from spicesn.report.page import BLUE, GREY, ORANGE, panels, picture
from spicesn.studies.run.folder import Run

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
        image = cell_map(axis, rows, columns, array_shape(neurons), values, vmin=0.9 * low, vmax=1.1 * high)
        axis.set(title=name.capitalize(), xlabel="column")
    figure.colorbar(image, ax=axes[:3], location="bottom", label="conductance (µS)", aspect=60, extend="both")
    change = 100 * (maps["end"] - maps["start"]) / np.maximum(maps["start"], 1e-6 * high)
    reach = abs(change).max() or 1.0
    image = cell_map(axes[3], rows, columns, array_shape(neurons), change, cmap="coolwarm", vmin=-reach, vmax=reach)
    figure.colorbar(image, ax=axes[3], location="bottom", label="change (%)", aspect=20)
    axes[3].set(title="End against start", xlabel="column")
    axes[0].set_ylabel("row")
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
    cell_map(whole, rows, columns, array_shape(neurons), loss, **style)
    image = cell_map(folded, rows % tile, columns % array_shape(tile)[1], array_shape(tile), loss, **style)
    whole.set(title="The whole array", xlabel="column", ylabel="row")
    folded.set(
        title="All tiles, overlaid",
        xlabel="column in the tile (driver at 0)",
        ylabel="row in the tile (amplifier last)",
    )
    figure.colorbar(image, ax=[whole, folded], label="voltage lost (%)")
    return figure
