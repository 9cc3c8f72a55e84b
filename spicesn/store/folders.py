"""Writing files and folders so that a failure or Ctrl-C leaves nothing half done, and nothing is lost."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from spicesn.base.errors import InputError

LAST_FILE = "results.json"  # a folder that has it is complete
VERIFICATION, VERIFIED_CASES, FAILURE_LOG, CASES = "verify.json", "verify-cases.jsonl", "failure.log", "cases.jsonl"
RESULT_FILES = (
    LAST_FILE,
    "report.html",
    "design.toml",
    "circuit.cir",
    "ngspice.log",
    "arrays.npz",
    "results.csv",
    "devices.csv",
)
BY_PRODUCTS = (VERIFICATION, VERIFIED_CASES, FAILURE_LOG)  # these go with the results that they speak of


@contextmanager
def new_folder(name: str) -> Iterator[Path]:
    """The first free one of runs/NAME-1, ... It is made at once, so that runs started together each get one."""
    for folder in _numbered(name):
        with as_input_error(folder):
            folder.parent.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                folder.mkdir()
                break
    try:
        yield folder
    finally:
        with suppress(OSError):  # only if nothing came of it
            folder.rmdir()
            folder.parent.rmdir()


def unfinished_folder(name: str) -> Path:
    """The first of runs/NAME-1, runs/NAME-2, ... that has no results: where the same study left off, or a new one."""
    return next(folder for folder in _numbered(name) if not (folder / LAST_FILE).exists())


def _numbered(name: str) -> Iterator[Path]:
    return (Path("runs", f"{name}-{number}") for number in count(1))


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse, before any work is done, a folder that cannot take the results."""
    with as_input_error(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write to {folder}: {nearest} is not a writable folder. Choose another --out.")
        taken = [name for name in RESULT_FILES if (folder / name).exists()]
    if taken and not overwrite:
        raise InputError(f"{folder} already holds {taken[0]}. Choose another --out, or add --overwrite to replace it.")


@contextmanager
def writing_folder(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder whose files become `folder`'s if the block ends well. Users' other files stay."""
    with as_input_error(folder):
        # An existing folder may be a mount point or the current folder, so it is filled and not replaced.
        scratch = _scratch(folder if folder.exists() else folder.parent)
        try:
            scratch.mkdir(parents=True)
            yield scratch
            check_free(folder, overwrite)
            if not folder.exists():
                scratch.rename(folder)
                return
            for name in RESULT_FILES + BY_PRODUCTS:
                (folder / name).unlink(missing_ok=True)
            for file in sorted(scratch.iterdir(), key=lambda file: file.name == LAST_FILE):
                file.replace(folder / file.name)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def write_file(path: Path, content: str | bytes, overwrite: bool) -> None:
    with as_input_error(path):
        if path.exists() and not overwrite:
            raise InputError(f"{path} already exists. Choose another --out, or add --overwrite to replace it.")
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = _scratch(path.parent)
        try:
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def _scratch(parent: Path) -> Path:
    return parent / f".spicesn-{uuid.uuid4().hex[:12]}"


@contextmanager
def as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Mend that, or choose another --out.") from None
