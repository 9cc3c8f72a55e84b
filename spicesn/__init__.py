"""Memristor echo state networks in ngspice, compared with the ideal network.

The public names are those of `spicesn.api`. They load on first use, so that the command line starts at once.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spicesn.api import *  # noqa: F403

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    if not name.startswith("_") or name == "__all__":
        api = importlib.import_module("spicesn.api")
        if name in ("__all__", *api.__all__):
            return getattr(api, name)
    raise AttributeError(f"module 'spicesn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return ["__version__", *importlib.import_module("spicesn.api").__all__]
