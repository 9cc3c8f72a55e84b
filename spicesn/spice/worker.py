"""The worker process. ngspice can crash, and a process holds one instance, so it never runs in the caller's.

Requests and replies are pickles on standard input and output; ngspice's messages go to standard error.

    (Deck, Resolution)   start a transient, ending any other
    (ends, levels)       advance it: source k holds levels[n, k] until time ends[n]; the reply is the probes at each end
"""

import logging
import os
import pickle
import sys
import tempfile
import traceback
from contextlib import chdir
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from PySpice.Spice.NgSpice.Shared import NgSpiceShared, ffi

from spicesn.base.processes import exit_with_parent
from spicesn.base.types import Floats
from spicesn.spice.deck import KLU_OPTIONS, Deck, Resolution

MAX_REJECTIONS = 20_000  # of a time step, in one interval: past that ngspice is stuck, though it would never say so


class Channel:
    """The pipes to the caller."""

    def __init__(self) -> None:
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # so that nothing ngspice prints can reach the replies

    def receive(self) -> Any:
        try:
            return pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)

    def send(self, reply: Any) -> None:
        pickle.dump(reply, self._replies, pickle.HIGHEST_PROTOCOL)
        self._replies.flush()


class Meter:
    """What some sources deliver in one interval, from every time point that ngspice accepts."""

    def __init__(self, start: float) -> None:
        self.joules = self.peak_amps = 0.0
        self._time = start
        self._watts: float | None = None  # the sources jump at the start, so the point before it says nothing

    def add(self, now: float, volts: Floats, amps: Floats) -> None:
        watts = -float(volts @ amps)  # a branch current flows into its source
        self.joules += (now - self._time) * (watts if self._watts is None else (self._watts + watts) / 2)
        self.peak_amps = max(self.peak_amps, abs(amps).sum())
        self._time, self._watts = now, watts


def _die(*exception: Any) -> NoReturn:
    """cffi would swallow an exception in a callback and let ngspice go on with a wrong value."""
    traceback.print_exception(*exception)
    os._exit(1)


class Simulator(NgSpiceShared):
    """One transient that stands still, inside its data callback, until the caller says what comes next."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        super().__init__(send_data=True)
        self.has_klu = "KLU" in self.exec_command("version -f")
        # PySpice's callbacks decode every name on every call. These take pointers as plain integers, and the
        # first, which runs for each source in each Newton iteration, leaves out the arguments that it does not use.
        self._callbacks = (
            ffi.callback("void(double*, double, uintptr_t)", self._give_level, onerror=_die),
            ffi.callback("int(double, double*, double, int, int, int, uintptr_t)", self._choose_step, onerror=_die),
        )
        sources, sync = ffi.cast("GetVSRCData*", self._callbacks[0]), ffi.cast("GetSyncData*", self._callbacks[1])
        self._ngspice_shared.ngSpice_Init_Sync(sources, ffi.NULL, sync, ffi.NULL, ffi.NULL)

    def command(self, text: str) -> None:
        self._ngspice_shared.ngSpice_Command(text.encode())

    def simulate(self, deck: Deck, resolution: Resolution) -> Any:
        """Run until the caller starts another deck, and return that request. Returns None if the worker must end."""
        if deck.folder:
            os.chdir(deck.folder)
        self._deck, self._substeps = deck, resolution.substeps
        self._source_names = {f"v{node}": number for number, node in enumerate(deck.driven_nodes)}
        self._source_numbers: dict[int, int] = {}  # by the address of the name
        self._memory: Any = None
        self._probe_count = len(deck.vectors)
        self._next_deck = None
        self._end = 0.0
        endless = 1e9 * deck.longest_interval
        start = "" if deck.from_operating_point else "uic"
        # An .ic would clamp its node at the operating point, against any source on it.
        circuit = [line for line in deck.lines if not (deck.from_operating_point and line.startswith(".ic "))]
        # ngspice 39 crashes if a dc value stands before `external`.
        sources = [f"V{node} {node} 0 external" for node in deck.driven_nodes]
        analysis = [
            f".temp {deck.celsius}",
            ".save none",
            f".tran {endless} {endless} 0 {deck.longest_interval} {start}",
        ]
        options = resolution.transistor_options if deck.transistors else resolution.options
        if deck.suits_klu and self.has_klu:
            options.append(KLU_OPTIONS)
        lines = [ffi.new("char[]", line.encode()) for line in [*circuit, *sources, *options, *analysis, ".end"]]
        self._ngspice_shared.ngSpice_Circ([*lines, ffi.NULL])
        self._take_request()
        self.command("run")
        if not self._next_deck and deck.retriable:
            self._channel.send(np.full_like(self._samples, np.nan))
            self._next_deck = self._channel.receive()
        if self._next_deck:
            for cleanup in ("delete all", "remcirc", "destroy all"):
                self.command(cleanup)
        return self._next_deck

    def _take_request(self) -> None:
        request = self._channel.receive()
        if isinstance(request[0], Deck):
            self._next_deck = request
            self._end += self._deck.longest_interval
            self.command("stop when time > 0")
        else:
            self._ends, self._all_levels = request
            self._samples = np.empty((len(self._ends), self._probe_count + 2 * bool(self._deck.supplies)))
            self._interval = 0
            self._begin_interval()

    def _begin_interval(self) -> None:
        self._start, self._end = self._end, float(self._ends[self._interval])
        self._levels = self._all_levels[self._interval].tolist()
        self._longest_step = (self._end - self._start) / self._substeps
        self._rejections = 0
        self._meter = Meter(self._start)
        # At a breakpoint ngspice restarts its integration, as a jump in the sources needs. It drops one that
        # rounding has put behind it, so this one lies a few units in the last place ahead.
        self._ngspice_shared.ngSpice_SetBkpt(self._end * (1 + 2e-15))

    def _give_level(self, level: Any, now: float, name: int) -> None:
        try:
            level[0] = self._levels[self._source_numbers[name]]
        except KeyError:
            self._source_numbers[name] = self._source_names[ffi.string(ffi.cast("char*", name)).decode()]
            self._give_level(level, now, name)

    def _choose_step(self, now: float, step: Any, _old: float, redo: int, _id: int, place: int, _user: int) -> int:
        """Offer long steps, where ngspice would creep away from each breakpoint, until it rejects one."""
        if redo:
            self._rejections += 1
            if self._rejections == MAX_REJECTIONS:
                print(f"Error: it makes no progress at time {now:g}. Drive the devices less hard.", file=sys.stderr)
                if not self._deck.retriable:
                    os._exit(0)
                self.command("stop when time > 0")
        elif place == 0:
            longest = max(self._longest_step, (now - self._start) / 8) if self._deck.widening else self._longest_step
            wanted = min(step[0], self._longest_step) if self._rejections else longest
            left = self._end - now
            step[0] = left if left < 1.001 * wanted else wanted
        return 0

    def _accept_point(self, vectors: Any, count: int) -> None:
        if self._memory is None:
            self._locate(vectors, count)
        if self._next_deck or self._rejections >= MAX_REJECTIONS:
            return
        now, probes = self._memory[self._time_offset], len(self._probe_offsets)
        if self._deck.supplies:
            self._meter.add(now, *self._memory[self._supply_offsets])
        if now < self._end * (1 - 1e-15):
            return
        self._samples[self._interval, :probes] = self._memory[self._probe_offsets]
        if self._deck.supplies:
            self._samples[self._interval, probes:] = self._meter.joules, self._meter.peak_amps
        self._interval += 1
        if self._interval < len(self._ends):
            self._begin_interval()
        else:
            self._channel.send(self._samples)
            self._take_request()

    def _locate(self, vectors: Any, count: int) -> None:
        """ngspice keeps each vector's latest value at a fixed address, so one NumPy gather reads all the probes."""
        found = {ffi.string(vector.name).decode(): vector for vector in vectors.vecsa[0:count]}
        supplies = [name for supply in self._deck.supplies for name in supply]
        fields = [ffi.addressof(found[name], "creal") for name in ["time", *self._deck.vectors, *supplies]]
        addresses = np.array([int(ffi.cast("uintptr_t", field)) for field in fields])
        lowest = int(addresses.min())
        self._memory = np.frombuffer(ffi.buffer(ffi.cast("char*", lowest), int(addresses.max()) - lowest + 8))
        offsets = (addresses - lowest) // 8
        first_supply = 1 + self._probe_count
        self._time_offset, self._probe_offsets = int(offsets[0]), offsets[1:first_supply]
        self._supply_offsets = offsets[first_supply:].reshape(-1, 2).T

    @staticmethod
    def _send_data(vectors: Any, count: int, _id: int, user: Any) -> int:
        try:
            ffi.from_handle(user)._accept_point(vectors, count)
        except Exception as error:
            _die(error)
        return 0

    @staticmethod
    def _send_char(message: Any, _id: int, user: Any) -> int:
        """PySpice would take every note on stderr for an error. Failure shows as a missing sample instead."""
        text = ffi.string(message).decode(errors="replace").partition(" ")[2]
        if "Reference value" not in text:
            ffi.from_handle(user)._stdout.append(text)
            print(text, file=sys.stderr, flush=True)
        return 0


def main(library: str, parent: str) -> None:
    exit_with_parent(int(parent))
    logging.disable()  # PySpice warns of every version of ngspice newer than itself
    channel = Channel()
    Simulator.LIBRARY_PATH = library.replace("{}", "")
    # ngspice reads the first .spiceinit that it finds. Let that be an empty one.
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path(".spiceinit").write_text("* empty\n")
        os.environ["SPICE_USERINIT_DIR"] = folder
        try:
            simulator = Simulator(channel)
        except (OSError, AttributeError) as error:
            channel.send(str(error))
            return
    channel.send((simulator.ngspice_version or 0, simulator.has_klu))
    simulator.command("set no_mem_check")
    simulator.command("set num_threads=1")  # its threads for transistors spin, and slow other workers up to tenfold
    request = channel.receive()
    while request:
        request = simulator.simulate(*request)
    os._exit(0)  # the caller finds no reply, and the cause in the log


if __name__ == "__main__":
    main(*sys.argv[1:])
