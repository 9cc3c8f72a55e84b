"""What the calls that write share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spicesn.base.errors import InputError, SimulationError
from spicesn.store.folders import FAILURE_LOG, check_free, write_file

PathName = str | os.PathLike[str]


def text_to(out: PathName | None, text: str, overwrite: bool) -> str:
    if out is not None:
        write_file(Path(out), text, overwrite)
    return text


@contextmanager
def results_for(out: PathName | None, overwrite: bool) -> Iterator[None]:
    """Refuse an unusable folder before the work, and leave the log there if the simulation fails."""
    if out is not None:
        check_free(Path(out), overwrite)
    try:
        yield
    except SimulationError as error:
        if out is not None and error.log:
            with suppress(InputError):  # the simulation's failure is the one to report
                write_file(Path(out, FAILURE_LOG), error.log, overwrite=True)
                error.args = (f"{error}\nngspice's log is in {Path(out, FAILURE_LOG)}",)
        raise
