"""The caller's handle on a worker process."""

import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from spicesn.base.errors import MachineError, SimulationError
from spicesn.base.types import Floats
from spicesn.spice.deck import Deck, Levels, Names, Readings, Resolution
from spicesn.spice.library import OLDEST_VERSION, library_path, missing

_COMPLAINT = re.compile(r"error|too small|singular|abort|fatal", re.IGNORECASE)
_NO_MEMORY = re.compile(r"can't allocate|out of memory|not enough memory|MemoryError", re.IGNORECASE)


def _places(groups: Names) -> dict[str, slice]:
    """Of each group in the one array that goes to or comes from the worker."""
    edges = pairwise(accumulate(map(len, groups.values()), initial=0))
    return {name: slice(*ends) for name, ends in zip(groups, edges, strict=True)}


class Ngspice:
    """An ngspice in its own process, which runs one transient after another. Use it in a `with` block."""

    def __init__(self) -> None:
        self.library = library_path()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        try:
            self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "spicesn.spice.worker", self.library, str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                process_group=0,  # Ctrl-C is the caller's to handle
            )
        except OSError as error:
            raise MachineError(f"ngspice could not be started: {error}. Check free memory and disk.") from None
        try:
            greeting = self._receive()
            if isinstance(greeting, str):
                raise missing(f"The ngspice library {self.library} could not be loaded")
            self.version, self.has_klu = greeting
            if self.version < OLDEST_VERSION:
                raise missing(f"ngspice {self.version} is too old")
        except BaseException:
            self.close()
            raise

    def start(self, deck: Deck, resolution: Resolution) -> None:
        """Load a deck, at time zero with its initial conditions. Call `advance` before the next `start`."""
        if any(line.startswith(".model") for line in deck.lines):  # BSIM models write logs where they run
            self._scratch = self._scratch or tempfile.TemporaryDirectory()
            deck = replace(deck, folder=self._scratch.name)
        self._sources, self._source_count = _places(deck.sources), len(deck.driven_nodes)
        meter = {"joules": ["joules"], "peak_amps": ["peak_amps"]} if deck.supplies else {}
        self._probes = _places({**deck.probes, **meter})
        self._send((deck, resolution))

    def advance(self, ends: Floats, levels: Levels | None = None) -> Readings:
        """Hold the sources at `levels` until each of the times `ends`. Returns the probes at all of them, or fails."""
        volts = np.zeros((len(ends), self._source_count))
        for name, values in (levels or {}).items():
            volts[:, self._sources[name]] = values if values.ndim > 1 else values[:, None]
        self._send((ends, volts))
        samples = self._receive()
        if not np.isfinite(samples).all():
            raise SimulationError("ngspice returned a value that is not finite.", self.log())
        return {name: samples[:, place] for name, place in self._probes.items()}

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)
        self._process.wait()
        self._log.close()
        if self._scratch:
            self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _send(self, request: Any) -> None:
        assert self._process.stdin
        try:
            pickle.dump(request, self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()
        except BrokenPipeError:
            raise self._failure() from None

    def _receive(self) -> Any:
        assert self._process.stdout
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise self._failure() from None

    def _failure(self) -> SimulationError:
        status, log = self._process.wait(), self.log()
        if status or _NO_MEMORY.search(log):  # a worker whose circuit fails ends with status 0
            cause = signal.Signals(-status).name if status < 0 else log.strip().rpartition("\n")[2]
            return MachineError(f"ngspice crashed ({cause}). Run `spicesn doctor`, and check free memory.", log)
        complaint = next((line.strip() for line in log.splitlines() if _COMPLAINT.search(line)), "it gave no reason")
        return SimulationError(f"ngspice stopped before the last sample: {complaint}", log)
