"""Reading users' files."""

import os
from pathlib import Path

from bs4 import UnicodeDammit

from spicesn.base.errors import InputError
from spicesn.base.names import on_disk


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
    text = UnicodeDammit(read_bytes(path, limit), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
