"""Keeping two commands out of each other's way. The system releases a lock when its process ends, however it ends."""

import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_SCRATCH = ".spicesn-" + 12 * "[0-9a-f]"


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a folder or a file. Without `wait`, raises BlockingIOError if another holds it."""
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)  # NFS locks only writable files
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A scratch folder, for whoever holds `folder`."""
    scratch = folder / f".spicesn-{uuid.uuid4().hex[:12]}"
    try:
        scratch.mkdir()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def clear_scratch(folder: Path) -> None:
    """If nobody holds the folder, any scratch in it is that of a command that was killed."""
    with suppress(OSError):
        for scratch in folder.glob(_SCRATCH):
            with locked(folder, wait=False):
                if scratch.is_dir():
                    shutil.rmtree(scratch)
                else:
                    scratch.unlink()
