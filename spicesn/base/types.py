"""Type names shared by all parts."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Tone = Literal["good", "warn", "bad"]  # of a verdict

Progress = Callable[[str, float], None]
"""Told the name of the current stage and the share of it that is done, from 0 to 1."""


def no_progress(stage: str, done: float) -> None:
    """The `Progress` of a caller who wants none."""
