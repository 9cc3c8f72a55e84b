"""Measuring a user's part alone. Each simulation is done once, and kept on disk under a digest of all that it was."""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from spicesn.base.errors import InputError, MachineError, SimulationError
from spicesn.base.record import Record
from spicesn.base.types import Floats
from spicesn.spice.deck import Deck, Levels, Readings, Resolution
from spicesn.spice.ngspice import Ngspice
from spicesn.spice.subcircuits import Block

_IGNORED = re.compile(r"(?:unrecognized|unknown) parameter \(?(\w+)", re.IGNORECASE)
_WORKER = hashlib.sha256(Path(__file__).with_name("worker.py").read_bytes()).hexdigest()


@dataclass(frozen=True)
class Conditions:
    """Those under which a chip uses its parts."""

    period: float = 100e-9
    read_voltage: float = 0.1
    celsius: float = 27.0
    programming_voltage: float = 0.0  # 0 where no pulses are given


class UserBlock(Record, frozen=True):
    """A user's subcircuit: how it was read, and what was corrected and measured."""

    role: str
    title: str
    mode: str
    notes: list[str]


class UnmodelledError(InputError):
    """No native model follows a user's part within the tolerance."""

    @classmethod
    def of(cls, block: Block, reason: str) -> Self:
        return cls(
            f"The native engine has no model of {block.title} ({block.section.section_name}.file): {reason}"
            " --engine ngspice simulates the part itself."
        )


def measure(
    ngspice: Ngspice, block: Block, deck: Deck, ends: Floats, levels: Levels | None = None, level: int = 0
) -> Readings:
    """The deck's probes at the times `ends`. Any failure is the file's."""
    deck, resolution = replace(deck, lines=["* spicesn: measuring a subcircuit", *deck.lines]), Resolution(level)
    arrays = [np.asarray(values, float).tobytes() for values in (ends, *(levels or {}).values())]
    content = (ngspice.version, _WORKER, deck, resolution.options, resolution.transistor_options, list(levels or {}))
    path = _cache_folder() / f"{hashlib.sha256(repr((content, arrays)).encode()).hexdigest()[:32]}.npz"
    with suppress(Exception), np.load(path) as stored:  # one that is missing or damaged is measured again
        return dict(stored)

    earlier = len(ngspice.log())
    try:
        ngspice.start(deck, resolution)
        readings = ngspice.advance(ends, levels)
    except MachineError:
        raise
    except SimulationError as error:
        raise InputError(
            f"{block.title} cannot be simulated, even alone. {error} Check the file, and the keys of"
            f" [{block.section.section_name}]."
        ) from None
    if ignored := _IGNORED.search(ngspice.log()[earlier:]):
        raise InputError(f"ngspice would ignore the parameter {ignored[1]} in {block.title}. Correct or remove it.")
    with suppress(OSError):  # without a home, every command measures afresh
        _keep(path, readings)
    return readings


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "spicesn")  # noqa: PTH111 (it never raises)


def _keep(path: Path, readings: Readings) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        np.savez(file, allow_pickle=False, **readings)
    Path(file.name).replace(path)
