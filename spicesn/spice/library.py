"""Where ngspice is, and how to get it."""

import ctypes.util
import os
import platform
import shutil
import sys
from functools import cache
from pathlib import Path

from spicesn.base.errors import NgspiceMissingError

OLDEST_VERSION = 39
_INSTALL_COMMANDS = {
    "apt-get": "sudo apt-get install ngspice libngspice0",
    "dnf": "sudo dnf install ngspice libngspice",
    "pacman": "sudo pacman -S ngspice",
    "zypper": "sudo zypper install ngspice libngspice0",
    "brew": "brew install ngspice libngspice",
}
_HOMEBREW_LIBRARY = "/opt/homebrew/lib/libngspice.dylib"  # on Apple Silicon, where the loader does not look
_CONDA_COMMAND = "conda install -c conda-forge ngspice"


def library_path() -> str:
    """The shared library to load. NGSPICE_LIBRARY_PATH, PySpice's own setting, comes first."""
    path = os.environ.get("NGSPICE_LIBRARY_PATH") or _system_library()
    if not path:
        raise missing("The ngspice shared library was not found")
    return path


@cache
def _system_library() -> str | None:
    return ctypes.util.find_library("ngspice") or (_HOMEBREW_LIBRARY if Path(_HOMEBREW_LIBRARY).exists() else None)


def install_command() -> str:
    if sys.platform == "darwin":
        return _INSTALL_COMMANDS["brew"]
    found = (command for tool, command in _INSTALL_COMMANDS.items() if shutil.which(tool, path=os.defpath))
    return next(found, _CONDA_COMMAND)


def missing(cause: str) -> NgspiceMissingError:
    return NgspiceMissingError(
        f"{cause}. Install ngspice {OLDEST_VERSION} or later on this {platform.system()} machine with:\n"
        f"    {install_command()}\n"
        "If it is installed in an unusual place, set NGSPICE_LIBRARY_PATH to the library's file."
    )
