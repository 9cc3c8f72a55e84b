"""Using all cores only while that is faster."""

import time

WINDOW = 64  # steps between two looks at the clock
RETRY_EVERY = 32  # windows


class ThreadChooser:
    """Threads meet at every step, so when another program holds a core, one thread is ten times faster than two.

    The choice changes no result.
    """

    def __init__(self, most: int) -> None:
        self._threads = most
        self._pace = {1: float("inf"), most: 0.0}  # seconds a step, when last tried
        self._steps = self._windows = 0
        self._since = time.perf_counter()

    def choose(self, steps: int) -> int:
        """The threads to use for the next `steps`."""
        if self._steps >= WINDOW:
            now = time.perf_counter()
            self._pace[self._threads] = (now - self._since) / self._steps
            self._steps, self._since, self._windows = 0, now, self._windows + 1
            faster, *slower = sorted(self._pace, key=self._pace.__getitem__)
            self._threads = slower[0] if slower and self._windows % RETRY_EVERY == 2 else faster
        self._steps += steps
        return self._threads
