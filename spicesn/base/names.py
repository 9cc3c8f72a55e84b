"""File names that are not UTF-8."""

import os
import re
from pathlib import Path


def legible(name: str) -> str:
    r"""With each byte that is not UTF-8 spelled as \xNN. Python's own form of it fits no TOML, JSON or figure."""
    return re.sub("[\udc80-\udcff]", lambda byte: rf"\x{ord(byte[0]) & 0xFF:02x}", name)


def on_disk(path: Path) -> Path:
    """The file that a `legible` name stands for."""
    if os.path.lexists(path):
        return path
    return Path(re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), str(path)))
