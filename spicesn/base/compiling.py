"""How the engines' loops are compiled."""

import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# An idle OpenMP thread spins for milliseconds by default. On a busy machine that made a step 100 times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")

OPTIONS = {
    "fastmath": {"contract", "arcp", "nsz", "reassoc"},  # loops vectorise, but NaN and infinity keep their meaning
    "error_model": "numpy",
}

inner = numba.njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)
"""For functions that only compiled code calls. They allocate nothing, so they need no reference counts."""

inlined = numba.njit(inline="always")
"""For those that are tiny or called from one place. numba optimises a callee again in each caller above it."""

# numba's cache notices a change in a kernel's own file, but not in the functions that it calls.
_COMPILED = [path for part in ("engines", "periphery") for path in (Path(__file__).parents[1] / part).rglob("*.py")]
_VERSION = zlib.crc32(b"".join(path.read_bytes() for path in sorted(_COMPILED)))


def cached(kernel: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that Python calls, and keep it on disk for as long as the engines' source is the same."""
    kernel.__qualname__ += f"_{_VERSION:x}"
    return numba.njit(cache=True, nogil=True, **OPTIONS | options)(kernel)
