"""How the engines' loops are compiled."""

import os

import numba

# An idle OpenMP thread spins for milliseconds by default. On a busy machine that made a step 100 times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")

OPTIONS = {
    "fastmath": {"contract", "arcp", "nsz", "reassoc"},  # loops vectorise, but NaN and infinity keep their meaning
    "error_model": "numpy",
}

inner = numba.njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)
"""For functions that only compiled code calls. They allocate nothing, so they need no reference counts."""
