"""ngspice's log of a failed simulation. It has no results to be recorded with, so it ends in its own checksum."""

import hashlib
import os
from collections.abc import Callable
from itertools import chain, count
from pathlib import Path

from spicesn.experiment.folders.locks import locked, scratch_in
from spicesn.experiment.folders.ownership import is_plain_file
from spicesn.experiment.folders.places import as_input_error, made


def write_failure_log(folder: Path, log: str, is_input: Callable[[Path], bool]) -> Path:
    """As failure.log or, if that is the user's, as failure-2.log and so on."""
    names = chain(["failure.log"], (f"failure-{number}.log" for number in count(2)))
    with made(folder), as_input_error(folder), locked(folder), scratch_in(folder) as scratch:
        replaceable = [path for path in failure_logs(folder) if not is_input(path)]
        name = next(name for name in names if folder / name in replaceable or not os.path.lexists(folder / name))
        (scratch / name).write_bytes(_sealed(log.encode()))
        return (scratch / name).replace(folder / name)


def failure_logs(folder: Path) -> list[Path]:
    """Those that are spicesn's own."""
    paths = [folder / "failure.log", *folder.glob("failure-[0-9]*.log")]
    return [path for path in paths if is_plain_file(path) and _is_sealed(path.read_bytes())]


def _sealed(log: bytes) -> bytes:
    return log + f"\nWritten by spicesn, sha256 {hashlib.sha256(log).hexdigest()}\n".encode()


def _is_sealed(content: bytes) -> bool:
    return content == _sealed(content[: -len(_sealed(b""))])
