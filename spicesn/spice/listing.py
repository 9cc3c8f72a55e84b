"""A netlist as ngspice expands it: flat, with its parameters and functions worked out.

`listing runnable` would cut each card at 4,095 characters, less than a BSIM4 model, and put 1 for any value that
depends on the temperature. The listing that `ngdebug` writes is the same one, but whole.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spicesn.base.errors import MachineError
from spicesn.spice import loader
from spicesn.spice.library import library_path, missing

FIRST_LINE = 2  # the title comes before it
_CARD = re.compile(r"^ *(?:\S*[^\d\s]\S* +)?(\d+) +\d+  ([^*\s].*)$", re.MULTILINE)  # since 43, after a file's name


@dataclass(frozen=True)
class Listing:
    cards: list[tuple[int, str]]  # each with the index of its source line, negative if unknown; none if ngspice failed
    log: str


def load(lines: Sequence[str], behaviour: str = "") -> Listing:
    """`behaviour` is ngspice's compatibility mode. The lines must hold no command: ngspice would run it."""
    library = library_path()
    settings = ["ngdebug", "wnflag=1", *([f"ngbehavior={behaviour}"] if behaviour else [])]
    try:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / ".spiceinit").write_text("".join(f"set {setting}\n" for setting in settings))
            (folder / "deck.cir").write_text("\n".join(["* spicesn", *lines, ".end\n"]), "ascii", "replace")
            done = subprocess.run(
                [sys.executable, "-I", "-S", loader.__file__, os.path.abspath(library) if "/" in library else library],  # noqa: PTH100
                cwd=folder,
                env=os.environ | {"SPICE_USERINIT_DIR": name},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=loader.MAX_SECONDS,
            )
            written = folder / "debug-out2.txt"
            text = written.read_text("ascii", "replace") if written.exists() else ""
    except subprocess.TimeoutExpired:
        return Listing([], f"Error: it was not done after {loader.MAX_SECONDS} s")
    except OSError as error:
        raise MachineError(f"ngspice could not be started: {error}. Check free memory and disk.") from None
    if done.returncode == loader.NO_LIBRARY:
        raise missing(f"The ngspice library {library} could not be loaded")
    cards = [(int(line) - FIRST_LINE, card) for line, card in _CARD.findall(text.partition("* complete deck *")[2])]
    is_whole = bool(cards) and cards[-1][1].strip() == ".end"
    return Listing(_taken_branches(cards[:-1]) if is_whole else [], done.stdout.decode(errors="replace"))


def _taken_branches(cards: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """The listing still has every branch of an `.if`, with its condition worked out to a number."""
    kept, blocks = [], list[list[bool]]()  # for each open block, the conditions of its branches so far
    for line, card in cards:
        if not (branch := re.match(r"\.(if|elseif|else|endif)\b(.*)", card)):
            if all(conditions[-1] and not any(conditions[:-1]) for conditions in blocks):
                kept.append((line, card))
        elif branch[1] == "endif":
            blocks.pop()
        else:
            blocks += [[]] if branch[1] == "if" else []
            blocks[-1].append(branch[1] == "else" or float(branch[2].strip("() ")) != 0)
    return kept
