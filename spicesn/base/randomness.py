"""Named random streams, so that turning one source of randomness on changes no other."""

import zlib

import numpy as np


def stream(name: str, *seeds: int) -> np.random.Generator:
    """The generator of one source of randomness. Stored runs rely on these names: never rename one."""
    sequence = np.random.SeedSequence(seeds[0], spawn_key=(zlib.crc32(name.encode()), *seeds[1:]))
    return np.random.Generator(np.random.PCG64(sequence))
