"""A place for compiled code, even in a read-only install with no home."""

import atexit
import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path


def provide_caches() -> None:
    """Where numba has no fit folder, give it one that is private to this process and its workers.

    numba runs whatever it finds in its cache, so a folder that other users can write to will not do.
    """
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    install = Path(__file__).with_name("__pycache__")
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "numba")  # noqa: PTH111 (it never raises)
    if (chosen and _can_fill(Path(chosen))) or _can_fill(install) or (_can_fill(home) and _is_private(home)):
        return
    folder = tempfile.mkdtemp(prefix="spicesn-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["NUMBA_CACHE_DIR"] = folder
    os.environ.setdefault("MPLCONFIGDIR", folder)
    if "numba" in sys.modules:  # it has read its settings already
        sys.modules["numba"].config.reload_config()


def _can_fill(folder: Path) -> bool:
    nearest = _nearest(folder)
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def _is_private(folder: Path) -> bool:
    """Whether no other user can have made it, or can write to it."""
    status = _nearest(folder).stat()
    return status.st_uid == os.getuid() and not status.st_mode & stat.S_IWOTH


def _nearest(folder: Path) -> Path:
    """The folder, or else the one that it would be made in."""
    return next(filter(os.path.exists, (folder, *folder.absolute().parents)))
