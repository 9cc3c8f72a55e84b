"""Finished cases, a line each, so that a study resumes where it stopped."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from spicesn.base.errors import InputError
from spicesn.experiment.folders.locks import locked
from spicesn.experiment.folders.ownership import is_plain_file
from spicesn.experiment.folders.places import as_input_error, made


class CaseLog:
    """The first line names the study; a file that another study wrote is refused."""

    def __init__(self, path: Path, study: str) -> None:
        self._path = path
        with as_input_error(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b") as file:
                file.seek(0)
                *lines, torn = file.read().split(b"\n")
                records = [_parse(line) for line in lines]
                if records and records[0] != {"study": study}:
                    raise InputError(
                        f"{path.parent} holds cases of another design or study. Choose another --out,"
                        f" or delete {path} to start again."
                    )
                file.truncate(file.tell() - len(torn))  # a kill or a full disk leaves half a line
        self.results: dict[str, Any] = {r["case"]: r["result"] for r in records if r.keys() == {"case", "result"}}
        if not records:
            self._append({"study": study})

    def add(self, case: str, result: Any) -> None:
        self._append({"case": case, "result": result})

    def _append(self, record: dict[str, Any]) -> None:
        with as_input_error(self._path), self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")


@contextmanager
def holding_cases(path: Path) -> Iterator[None]:
    """Keep other commands from the log while its study runs. It stays only if the study is interrupted."""
    with made(path.parent), ExitStack() as held:
        with as_input_error(path), locked(path.parent):
            if os.path.lexists(path) and not is_case_log(path):
                raise InputError(f"{path} is where spicesn keeps finished cases, but it did not write this. Move it.")
            require_idle(path)
            path.touch()
            held.enter_context(locked(path))
        is_finished = False
        try:
            yield
            is_finished = True
        finally:
            with as_input_error(path), locked(path.parent):
                if is_finished or not path.stat().st_size:
                    path.unlink()


def require_idle(path: Path) -> None:
    """Refuse if another command holds this log."""
    try:
        if is_case_log(path):
            with locked(path, wait=False):
                pass
    except BlockingIOError:
        raise InputError(
            f"Another spicesn command is at work in {path.parent}. Wait for it to end, or use another folder."
        ) from None


def is_case_log(path: Path) -> bool:
    """It is empty until its study has begun."""
    if not is_plain_file(path):
        return False
    with path.open("rb") as file:
        return bool(re.fullmatch(rb'|{"study": "[0-9a-f]{24}"}\n', file.readline(100)))


def _parse(line: bytes) -> dict[str, Any]:
    """A damaged line is a case to run again."""
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return {}
