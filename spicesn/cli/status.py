"""How a command ends: its exit status, and one message if it failed."""

import codecs
import io
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from spicesn.base.errors import SimulationError, SpicesnError
from spicesn.base.names import legible
from spicesn.cli.interrupts import interruptible

MISSED_SPEC, FAILED, CLOSED_PIPE = 1, SimulationError.exit_status, 141


class MissedSpec(SystemExit):
    """The only way to exit status 1."""

    def __init__(self) -> None:
        super().__init__(MISSED_SPEC)


def status_of(command: Callable[[], None]) -> int:
    _print_any_name()
    try:
        with interruptible():
            status = _chosen_status(command)
            print(end="", flush=True)  # a closed pipe or a full disk may show only now
            return status
    except BrokenPipeError:
        return CLOSED_PIPE
    except Exception as error:
        with suppress(OSError):
            print(f"Error: {_message(error)}", file=sys.stderr)
        return error.exit_status if isinstance(error, SpicesnError) else FAILED
    finally:
        _drop_unwritable_output()


def _chosen_status(command: Callable[[], None]) -> int:
    try:
        command()
    except MissedSpec:
        return MISSED_SPEC
    except SystemExit as ending:
        if ending.code == MISSED_SPEC or isinstance(ending.code, str):
            # typer and rich exit so in place of an exception, such as a closed pipe's.
            cause = ending.__context__
            raise (cause if isinstance(cause, Exception) else RuntimeError(repr(ending))) from None
        return ending.code or 0
    return 0


def _message(error: Exception) -> str:
    if isinstance(error, SpicesnError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory. Lower reservoir.neurons, readout.taps or signal.train_steps."
    if isinstance(error, OSError) and error.errno:
        return f"the system refused: {error}. Mend that, and run the command again."
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"this is spicesn's fault, not your design's: {error!r} in {Path(place.filename).name}, line {place.lineno}."
        " Please report it, with the command."
    )


def _print_any_name() -> None:
    def spell(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        return legible(error.object[error.start : error.end]).encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("legible", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="legible")


def _drop_unwritable_output() -> None:
    """Python would try it again as it shuts down, complain, and change the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
