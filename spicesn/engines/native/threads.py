"""Using all cores only while that is faster."""

import time
from collections.abc import Callable
from typing import Any

from spicesn.base.threads import one_numba_thread

WINDOW = 64  # steps between two looks at the clock
RETRY_EVERY = 64  # windows


class ThreadChooser:
    """Threads meet at every step, so when another program holds a core, one thread is ten times faster than two.

    This wraps a kernel whose last argument has a row a step. The choice changes no result.
    """

    def __init__(self, kernel: Callable[..., int]) -> None:
        self._kernel, self._alone = kernel, False
        self._pace = {True: float("inf"), False: 0.0}  # seconds a step, when last tried
        self._steps = self._windows = 0
        self._since = time.perf_counter()

    def __call__(self, *arguments: Any) -> int:
        if self._steps >= WINDOW:
            now = time.perf_counter()
            self._pace[self._alone] = (now - self._since) / self._steps
            self._steps, self._since, self._windows = 0, now, self._windows + 1
            self._alone = (self._pace[True] < self._pace[False]) != (self._windows % RETRY_EVERY == 2)
        self._steps += len(arguments[-1])
        if not self._alone:
            return self._kernel(*arguments)
        with one_numba_thread():
            return self._kernel(*arguments)
