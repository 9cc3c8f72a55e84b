"""Writing files so that nothing is left half done, and nothing of the user's is lost.

A file is replaced or deleted only if it is spicesn's own and is not an input of the command.
"""

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from spicesn.base.errors import InputError
from spicesn.base.files import is_file
from spicesn.base.names import on_disk
from spicesn.experiment.folders.cases import is_case_log, require_idle
from spicesn.experiment.folders.failure_logs import failure_logs
from spicesn.experiment.folders.locks import clear_scratch, locked, scratch_in
from spicesn.experiment.folders.names import CASES, REPORT, RESULT_FILES, RESULTS, VERIFICATION, VERIFIED_CASES
from spicesn.experiment.folders.ownership import RECORD, checksum, is_own, read_record, record_text
from spicesn.experiment.folders.places import as_input_error, made, require_writable

Files = Mapping[str, str | bytes]


@dataclass(frozen=True)
class Output:
    """Where a command writes. `check` it before the work; `write` checks again, since the work takes time."""

    folder: Path
    overwrite: bool
    inputs: Collection[Path] = ()
    kept: Collection[str] = ()  # inputs that already say what the command would write in their place
    log: str | None = None  # the case log that this command holds
    is_chosen: bool = True  # whether --out could name another folder

    def check(self, names: Collection[str]) -> None:
        """Refuse if these files cannot be written."""
        with as_input_error(self.folder):
            require_writable(self.folder)
            clear_scratch(self.folder)
            clear_scratch(self.folder.absolute().parent)
            if self.folder.exists():
                with locked(self.folder):
                    self._displaced(names)

    def write(self, files: Files, *, provided: Callable[[], None] = lambda: None) -> None:
        """A whole set of results takes the place of all the folder's earlier results.

        `provided` may refuse, at a time when no other command can change the folder.
        """
        self.check(files)
        with made(self.folder), as_input_error(self.folder), locked(self.folder), scratch_in(self.folder) as scratch:
            provided()
            displaced = self._displaced(files)
            fresh = sorted(files.keys() - self.kept, key=lambda name: name == RESULTS)
            for name in fresh:
                content = files[name]
                (scratch / name).write_bytes(content.encode() if isinstance(content, str) else content)
            record = self._staying(files, displaced) | {name: checksum(scratch / name) for name in fresh}
            (scratch / RECORD).write_text(record_text(record), encoding="utf-8")
            # In this order, no kill leaves a file of spicesn's that the record disowns.
            for path in displaced:
                path.unlink()
            with suppress(PermissionError):  # in a folder like /tmp, the record may be another user's
                (scratch / RECORD).replace(self.folder / RECORD)
            for name in fresh:
                (scratch / name).replace(self.folder / name)

    def is_input(self, path: Path) -> bool:
        """By any spelling, or through any link."""
        return is_file(path) and any(is_file(file) and path.samefile(on_disk(file)) for file in self.inputs)

    def _displaced(self, names: Collection[str]) -> list[Path]:
        """The files that must go, results.json first."""
        paths = [self.folder / name for name in names if name not in self.kept]
        displaced = [path for path in paths if os.path.lexists(path)]
        for path in displaced:
            self._require_replaceable(path)
        if _are_results(names) and self.folder / RESULTS in displaced:
            earlier = [self.folder / name for name in RESULT_FILES if name not in names]
            displaced += [path for path in earlier if is_own(path) and not self.is_input(path)]
        if displaced and not self.overwrite:
            raise InputError(f"{displaced[0]} already exists. Choose another --out, or add --overwrite to replace it.")
        if _are_results(names):
            displaced += [path for path in self._by_products() if not self.is_input(path)]
        return sorted(set(displaced), key=lambda path: path.name != RESULTS)

    def _require_replaceable(self, path: Path) -> None:
        otherwise = ", or choose another --out" if self.is_chosen else ""
        if self.is_input(path):
            raise InputError(f"{path} is an input of this command, which would replace it. Move it{otherwise}.")
        if not is_own(path):
            raise InputError(
                f"{path} is not spicesn's to replace: spicesn did not write it, or it has changed since."
                f" Move or delete it{otherwise}."
            )

    def _by_products(self) -> list[Path]:
        """These go with the results that they speak of."""
        for name in {CASES, VERIFIED_CASES} - {self.log}:
            require_idle(self.folder / name)
        return [
            *failure_logs(self.folder),
            *filter(is_case_log, [self.folder / VERIFIED_CASES]),
            *filter(is_own, [self.folder / VERIFICATION]),
        ]

    def _staying(self, names: Collection[str], displaced: Collection[Path]) -> dict[str, str]:
        """The record of the files that stay."""
        record = read_record(self.folder)
        if REPORT in names:  # unrecorded results are known by their report, so they are recorded before it goes
            unrecorded = [self.folder / name for name in RESULT_FILES if name not in record]
            record |= {path.name: checksum(path) for path in unrecorded if is_own(path)}
        if _are_results(names):
            record.pop(VERIFICATION, None)  # if it stays, it speaks of an earlier run
        return {name: value for name, value in record.items() if self.folder / name not in displaced}


def _are_results(names: Collection[str]) -> bool:
    return RESULTS in names and REPORT in names
