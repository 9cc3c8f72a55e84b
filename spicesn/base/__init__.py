"""What every other part needs: errors, units, validated keys, random streams."""

from spicesn.base.caches import provide_caches

provide_caches()  # here, because numba chooses its folder as soon as any part defines a compiled function
