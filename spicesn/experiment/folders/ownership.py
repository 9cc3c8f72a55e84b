"""Which files are spicesn's own: those that it wrote, and that nobody has changed since.

Each folder that it writes to has a record of names and checksums. `unrecorded.py` judges a file that is not in it.
"""

import hashlib
import json
import os
from pathlib import Path

from spicesn.experiment.folders.names import RESULTS
from spicesn.experiment.folders.unrecorded import is_result, is_single_file

RECORD = ".spicesn.json"


def read_record(folder: Path) -> dict[str, str]:
    """A damaged record vouches for nothing."""
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def record_text(checksums: dict[str, str]) -> str:
    return json.dumps(checksums, indent=2, sort_keys=True) + "\n"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_own(path: Path) -> bool:
    if not is_plain_file(path):
        return False
    record = read_record(path.parent)
    if path.name in record:
        return checksum(path) == record[path.name]
    return is_single_file(path) if RESULTS in record else is_result(path)


def is_plain_file(path: Path) -> bool:
    """spicesn makes no links, so a link is the user's, whatever it leads to."""
    return os.path.isfile(path) and not path.is_symlink() and os.access(path, os.R_OK)  # noqa: PTH113 (it never raises)
