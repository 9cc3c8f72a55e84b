"""Ctrl-C, at any moment."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE = 2  # seconds for cleaning up, before the interrupt is raised again


@contextmanager
def interruptible() -> Iterator[None]:
    """After Ctrl-C the block ends in KeyboardInterrupt, and nothing prints a traceback.

    Python alone does not promise that: a callback or a finaliser swallows the interrupt, and an extension module
    that is being imported turns it into another error.
    """
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # as in a script's background job
        yield
        return
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        sys.excepthook = sys.unraisablehook = threading.excepthook = _say_nothing
        signal.signal(signal.SIGALRM, interrupt)
        signal.alarm(PATIENCE)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))  # only Python's own shutdown is left
        if interrupted:
            signal.alarm(0)
            raise KeyboardInterrupt


def _say_nothing(*_: object) -> None:
    """Errors that follow from an interrupt are of no interest."""
