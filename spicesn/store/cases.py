"""Finished cases, a line each, so that a study resumes where it stopped."""

import json
from pathlib import Path
from typing import Any

from spicesn.base.errors import InputError
from spicesn.store.folders import as_input_error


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


def _parse(line: bytes) -> dict[str, Any]:
    """A damaged line is a case to run again."""
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return {}
