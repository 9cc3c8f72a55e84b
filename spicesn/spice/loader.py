"""The process in which ngspice loads deck.cir, from the working folder, and simulates nothing.

It imports only the standard library, so that it starts in milliseconds.
"""

import ctypes
import os
import resource
import sys
from contextlib import suppress

MAX_SECONDS = 60
MAX_BYTES = 4 << 30  # of memory, and of any one file
NO_LIBRARY = 78  # an exit status


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)
def _say(message: bytes) -> int:
    os.write(1, message.partition(b" ")[2] + b"\n")  # the first word names the stream
    return 0


@ctypes.CFUNCTYPE(ctypes.c_int)
def _give_up() -> int:
    os._exit(1)


def main(library: str) -> None:
    limits = {
        resource.RLIMIT_CPU: MAX_SECONDS + 1,  # it ends even if its parent was killed
        resource.RLIMIT_AS: MAX_BYTES,
        resource.RLIMIT_FSIZE: MAX_BYTES,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError, OSError):  # the machine's own limit is lower, or it has no such limit
            resource.setrlimit(kind, (most, most))
    try:
        ngspice = ctypes.CDLL(library)
        ngspice.ngSpice_Init(_say, None, _give_up, None, None, None, None)
    except (OSError, AttributeError):
        os._exit(NO_LIBRARY)
    os._exit(ngspice.ngSpice_Command(b"source deck.cir"))


if __name__ == "__main__":
    main(sys.argv[1])
