"""Where cases run when they do not run here: in local worker processes, or on a Dask cluster."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import loky

from spicesn import __version__
from spicesn.base.errors import InputError
from spicesn.base.processes import exit_with_parent, interrupts_held


class Pool(NamedTuple):
    executor: Executor
    workers: int
    has_workers: Callable[[], bool] = lambda: True  # a local pool replaces its own


@contextmanager
def local_pool(workers: int) -> Iterator[Pool]:
    one_thread = dict.fromkeys(("OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
    executor = loky.ProcessPoolExecutor(workers, initializer=_adopt, initargs=(os.getpid(),), env=one_thread)
    try:
        with interrupts_held():
            executor.submit(int)  # the first task starts the workers
        yield Pool(executor, workers)
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def cluster_pool(scheduler: str) -> Iterator[Pool]:
    with ExitStack() as stack:
        try:
            from distributed import Client

            client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
            theirs = set(client.run(_version).values())
        except ImportError:
            raise InputError(
                "--scheduler needs Dask and spicesn, here and on every worker: install spicesn's `cluster` extra."
            ) from None
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler with a worker answers at {scheduler} ({error}). Check --scheduler."
            ) from None
        if theirs != {__version__}:
            raise InputError(
                f"The cluster has spicesn {', '.join(sorted(theirs))}. Install {__version__} on it, as here."
            )
        # More workers may be about to join.
        workers = max(loky.cpu_count(), sum(client.nthreads().values()))
        yield Pool(client.get_executor(pure=False), workers, lambda: _has_workers(client))


def _has_workers(client: Any) -> bool:
    try:
        return client.status == "running" and bool(client.nthreads())
    except OSError:  # the scheduler has gone too
        return False


def _adopt(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    exit_with_parent(parent)


def _version() -> str:
    return __version__
