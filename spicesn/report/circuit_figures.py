"""Figures of the array, the device and the waveforms."""

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from spicesn.base.types import Floats
from spicesn.base.units import format_quantity
from spicesn.report.page import panels, picture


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
