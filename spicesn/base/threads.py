"""Keeping libraries on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numba
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Threaded BLAS rounds differently for each number of threads, and is twenty times slower on a busy machine."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


@contextmanager
def one_numba_thread() -> Iterator[None]:
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        yield
    finally:
        numba.set_num_threads(threads)
