"""Reading users' files."""

import os
from pathlib import Path

import chardet

from spicesn.base.errors import InputError
from spicesn.base.names import on_disk

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")  # LTspice writes no byte-order mark


def is_file(path: Path) -> bool:
    return os.path.isfile(on_disk(path))  # noqa: PTH113 (unlike Path.is_file, it takes any text)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with on_disk(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit / 1e6:g} MB. Cut it to the part you need.")
    return data


def read_text(path: Path, limit: int) -> str:
    """The text of a file of at most `limit` bytes, with plain line ends."""
    data = read_bytes(path, limit).rstrip(b"\x1a")  # DOS padded the end of a file with these
    encoding = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=limit)["encoding"]
    if not encoding:
        raise InputError(f"{path} is not a text file. Save it as plain text, or a table as CSV, .xlsx or .npy.")
    return data.decode(encoding, errors="replace").replace("\r\n", "\n").replace("\r", "\n")
