"""Choosing and making folders."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from spicesn.base.errors import InputError
from spicesn.experiment.folders.locks import clear_scratch
from spicesn.experiment.folders.names import RESULTS


@contextmanager
def new_folder(name: str) -> Iterator[Path]:
    """The first free one of runs/NAME-1, ... It is made at once, so that runs started together each get one."""
    for folder in _numbered(name):
        with as_input_error(folder), suppress(FileExistsError):
            require_writable(folder.parent)
            folder.mkdir(parents=True)
            break
    try:
        yield folder
    finally:
        with suppress(OSError):  # only if nothing came of it
            folder.rmdir()
            folder.parent.rmdir()


def unfinished_folder(name: str) -> Path:
    """The first of runs/NAME-1, runs/NAME-2, ... that has no results: where the same study left off, or a new one."""
    return next(folder for folder in _numbered(name) if not os.path.lexists(folder / RESULTS))


def _numbered(name: str) -> Iterator[Path]:
    for earlier in Path("runs").glob("*"):  # no later command may ever name one of these
        clear_scratch(earlier)
    return (Path("runs", f"{name}-{number}") for number in count(1))


def require_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or filled."""
    nearest = next(filter(os.path.lexists, (folder, *folder.absolute().parents)))
    if not nearest.is_dir() or not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to {folder}: {nearest} is not a writable folder. Choose another --out.")


@contextmanager
def made(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and remove it again if nothing comes of it."""
    with as_input_error(folder):
        require_writable(folder)
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Mend that, or choose another --out.") from None
