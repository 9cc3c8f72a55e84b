"""What the worker is asked to simulate, and how finely."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spicesn.base.types import Floats

Names = Mapping[str, Sequence[str]]
Levels = Mapping[str, Any]
"""For each group of sources, (interval, source) volts; or (interval,) for a lone one. A group left out is at 0 V."""
Readings = dict[str, Floats]
"""For each group of probes, (interval, probe)."""

# ngspice's first time step has no error control, so a transient begins with this share of an interval. In a shorter
# one, rounding in the currents of transistors' capacitors stops Newton's method.
FIRST_INSTANT = 1e-5
# KLU permutes the diagonal, so it needs a real pivot threshold; with that threshold the other solver is very slow.
KLU_OPTIONS = ".options klu pivrel=1e-3"


@dataclass(frozen=True)
class Resolution:
    """The accuracy of a transient. Level 0 is the fastest; each level quarters the error of the one before."""

    level: int = 0

    @property
    def substeps(self) -> int:
        """The fewest time steps in an interval. ngspice's error control adds more where it needs them."""
        return 2**self.level

    @property
    def options(self) -> list[str]:
        return [
            "* Gear's method does not ring on the ideal switches. chgtol leaves their hold capacitors, which settle",
            "* at once, out of the error control; it stays on for everything else.",
            ".options method=gear chgtol=1e-3",
            "* A capacitor keeps the charge of the last Newton iteration but one, so Newton's tolerance, reltol, is",
            "* far tighter than the time step's, which is reltol * trtol.",
            f".options reltol={1e-7 / 4**self.level:.3g} trtol=700 vntol=1e-9",
            "* Pivot on the diagonal, in the order that fills the matrix least.",
            ".options pivrel=1e-13 pivtol=1e-30",
        ]

    @property
    def transistor_options(self) -> list[str]:
        # Vendors' op-amps need high floors, which would cap the accuracy of the fine levels.
        floors = "abstol=1e-9 chgtol=1e-12" if self.level < 6 else "abstol=1e-10"
        return [
            "* Error control covers every capacitor but those of the ideal switches, which are too small to count.",
            f".options method=gear reltol={1e-6 / 2**self.level:.3g} trtol={100 / 2**self.level:.4g} pivtol=1e-30",
            "* After a jump, time steps are so short that rounding is above the usual floors of current and charge.",
            f".options {floors}",
        ]


@dataclass(frozen=True)
class Deck:
    """A circuit for co-simulation, without its analysis."""

    lines: list[str]
    sources: Names  # groups of nodes that the caller drives
    probes: Names  # groups of vectors to read, in ngspice's spelling
    longest_interval: float  # seconds
    celsius: float = 27.0
    # Sources to meter, each as its node and its branch current. The readings then have the `joules` that they
    # delivered in each interval, and the most that the sizes of their currents summed to, `peak_amps`.
    supplies: Sequence[tuple[str, str]] = ()
    from_operating_point: bool = False  # if not, it starts from its initial conditions
    transistors: bool = False  # whether small capacitors need error control
    wired: bool = False  # wires fill the matrix, and then KLU is faster
    widening: bool = False  # whether time steps may grow within an interval, once past its first-order start
    retriable: bool = False  # if ngspice gives up, the samples are NaN and the worker waits for another deck
    folder: str | None = None  # for ngspice to work in; `Ngspice` sets it

    @property
    def suits_klu(self) -> bool:
        """KLU gives up on an initial condition for a node that only sources touch."""
        return self.wired and not any(line.startswith(".ic ") for line in self.lines)

    @property
    def driven_nodes(self) -> list[str]:
        return [node for group in self.sources.values() for node in group]

    @property
    def vectors(self) -> list[str]:
        return [vector for group in self.probes.values() for vector in group]
