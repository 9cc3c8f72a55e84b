"""Timing, memory, and the rows of the benchmarks page."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

from spicesn.base.units import format_quantity


class Row(NamedTuple):
    job: str
    figures: str
    target: str = ""
    met: bool | None = None


def seconds(value: float) -> str:
    return format_quantity(value, "s").replace("us", "µs") if value < 1 else f"{value:.1f} s"


def alternate(*timers: Callable[[], float], rounds: int = 5) -> list[float]:
    """The best of each, taken in turn, so that a busy moment of the machine favours none."""
    return [min(times) for times in zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True)]


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def command(*arguments: object, cwd: str | None = None, env: dict[str, str] | None = None) -> tuple[float, float]:
    """The wall time of a spicesn command, and its peak megabytes: the resident memory of all its processes."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        words = [sys.executable, "-m", "spicesn", *map(str, arguments)]
        with subprocess.Popen(words, cwd=cwd or folder, env=env, stdout=log, stderr=log) as process:
            root = psutil.Process(process.pid)
            while process.poll() is None:
                with suppress(psutil.Error, subprocess.TimeoutExpired):
                    peak = max(peak, sum(each.memory_info().rss for each in [root, *root.children(recursive=True)]))
                    process.wait(0.1 if time.perf_counter() - start > 1 else 0.01)
        if status := process.returncode:
            log.seek(0)
            raise RuntimeError(f"{words} ended with {status}:\n{log.read()}")
        return time.perf_counter() - start, peak / 1e6
