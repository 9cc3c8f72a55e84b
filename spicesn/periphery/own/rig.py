"""A user's block on the bench: at its operating point, under slow ramps, and under a clocked staircase."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from spicesn.base.errors import InputError
from spicesn.base.types import Floats
from spicesn.periphery.part import Load
from spicesn.spice.bench import Conditions, UnmodelledError, measure
from spicesn.spice.deck import Deck, Names, Readings
from spicesn.spice.expressions import number
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits import Block, Flat, pin_node

CURVE_ERROR = 1e-5  # of a straight line between two points of a static curve, in units of x
CURVE_ROUNDS, MOST_PIECES, MOST_POINTS = 4, 16, 4000
WIDE = 4  # times the usual reach of a drive

Wiring = Callable[[int, float], list[str]]
"""The lines of instance k under a load: driven by the node `drive`, with the name Xpart<k> and the output out<k>."""


@dataclass(frozen=True)
class Rig:
    """Drives and readings are in units of x."""

    ngspice: Ngspice
    block: Block
    conditions: Conditions
    definition: Sequence[str]
    wiring: Wiring

    @contextmanager
    def modelling(self) -> Iterator[None]:
        """The block is known to run, so a failure under a test drive only leaves it without a model."""
        try:
            yield
        except UnmodelledError:
            raise
        except InputError:
            raise UnmodelledError.of(self.block, "ngspice cannot follow it through the test drives.") from None

    def at_operating_point(self, flat: Flat, load: float) -> tuple[str, ...]:
        """The block's lines, with the volts of every node and the current of every inductor as initial conditions."""
        nodes = [*flat.nodes, *(pin_node(role) for role in self.block.section.known_roles if role in self.block.roles)]
        inductors = [line.split()[0].lower() for line in flat.lines if line[0] in "Ll"]
        probes = {
            "volts": [f"xpart0.{node}" for node in nodes],
            "amps": [f"l.xpart0.{name}#branch" for name in inductors],
        }
        rest = self._run([load], ["Vdrive drive 0 0"], probes, np.full(1, 1e-3 * self.conditions.period))
        amps = dict(zip(inductors, rest["amps"][0].tolist(), strict=True))
        lines = [re.sub(r"\sic=\S+", "", line) for line in flat.lines if not line.lower().startswith(".ic ")]
        lines = [
            f"{line} ic={number(amps[name])}" if (name := line.split()[0].lower()) in amps else line for line in lines
        ]
        return (
            *lines,
            *(f".ic v({node})={number(volts)}" for node, volts in zip(nodes, rest["volts"][0].tolist(), strict=True)),
        )

    def at_rest(self, drives: Floats, nodes: list[str], load: float) -> Floats:
        """(drive, node). It ramps to each of the rising `drives`, and waits there for a thousand periods."""
        dwell, volts = float(np.clip(1e3 * self.conditions.period, 1e-3, 1)), self.conditions.read_voltage
        ends = dwell * np.arange(1, 2 * len(drives) + 1)
        corners = [
            f"+ {number(end)} {number(volts * drive)}"
            for end, drive in zip(ends.tolist(), drives.repeat(2).tolist(), strict=True)
        ]
        source = ["Vdrive drive 0 pwl(0 0", *corners, "+ )"]
        return self._run([load], source, {"nodes": nodes}, ends)["nodes"][1::2] / volts

    def curve(self, reach: float, nodes: list[str], load: float) -> tuple[Floats, Floats]:
        """Drives past +- reach, as close as the bends of the first node need; and the readings there."""
        drives = np.sinh(np.arcsinh(WIDE * reach) * np.linspace(-1, 1, 65))
        readings = self.at_rest(drives, nodes, load)
        for _ in range(CURVE_ROUNDS):
            if not 0 < len(more := _where_it_bends(drives, readings[:, 0])) <= MOST_POINTS:
                break
            drives, readings = np.append(drives, more), np.vstack([readings, self.at_rest(more, nodes, load)])
            order = np.argsort(drives)
            drives, readings = drives[order], readings[order]
        return drives, readings

    def clocked(self, drives: Floats, loads: Floats, level: int) -> Floats:
        """(half period, load): the output at the end of each half period, from rest."""
        ends, volts = self.conditions.period / 2 * np.arange(1, len(drives) + 1), self.conditions.read_voltage
        return self.stepped(ends, volts * drives, loads, level) / volts

    def stepped(self, ends: Floats, volts: Floats, loads: Floats, level: int) -> Floats:
        """(end, load): the volts of the output, where the drive holds `volts` until each of the times `ends`."""
        probes = {"outputs": [f"out{k}" for k in range(len(loads))]}
        ends, volts = np.append(0, ends) + ends[0], np.append(0, volts)  # the first time step has no error control
        return self._run(loads.tolist(), [], probes, ends, volts, level)["outputs"][1:]

    def _run(
        self,
        loads: list[float],
        source: list[str],
        probes: Names,
        ends: Floats,
        volts: Floats | None = None,
        level: int = 0,
    ) -> Readings:
        """Without `volts`, the `source` lines drive it, from its operating point."""
        lines = [*self.definition, *(line for k, load in enumerate(loads) for line in self.wiring(k, load)), *source]
        stepped = volts is not None
        deck = Deck(
            lines,
            sources={"drive": ["drive"]} if stepped else {},
            probes=probes,
            longest_interval=float(np.diff(ends, prepend=0).max()),
            celsius=self.conditions.celsius,
            from_operating_point=not stepped,
            transistors=True,
        )
        levels = {"drive": volts} if stepped else None
        return measure(self.ngspice, self.block, deck, ends, levels, level)


def rounded_reach(load: Load) -> float:
    """Up to a power of the root of two, so that the dies of a design share one measurement."""
    return float(2 ** (np.ceil(2 * np.log2(max(load.reach, 2))) / 2))


def _where_it_bends(drives: Floats, outputs: Floats) -> Floats:
    """New drives, in each interval over which a straight line may be off by more than `CURVE_ERROR`."""
    widths = np.diff(drives)
    turns = np.pad(abs(np.diff(np.diff(outputs) / widths)), 1)
    errors = np.maximum(turns[:-1], turns[1:]) * widths / 8
    pieces = np.ceil(np.sqrt(errors / CURVE_ERROR)).clip(1, MOST_PIECES).astype(int)
    return np.concatenate([drives[k] + widths[k] * np.arange(1, count) / count for k, count in enumerate(pieces)])
