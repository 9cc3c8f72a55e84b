"""The public `Crossbar`."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from spicesn.engines import crossbar

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Crossbar(crossbar.Crossbar):
    __doc__ = crossbar.Crossbar.__doc__

    def plot(self, voltages: ArrayLike) -> "Figure":
        """A picture of the IR drop for one example. Keep it with `.savefig("drop.png")`."""
        from spicesn.report.circuit_figures import wire_drops

        volts = self._one_example(voltages)
        on_rows, on_columns = self.node_voltages(volts)
        return wire_drops(volts[:, None] - on_rows, on_columns)
