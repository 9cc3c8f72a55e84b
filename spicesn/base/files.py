"""Reading users' text files."""

from pathlib import Path

from charset_normalizer import from_bytes

from spicesn.base.errors import InputError


def read_text(path: Path, limit: int) -> str:
    """The text of a file of at most `limit` bytes, with plain line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit / 1e6:g} MB. Cut it to the part you need.")
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None:
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")
