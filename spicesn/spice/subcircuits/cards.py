"""From a file, and those it includes, to its cards. Commands are left out."""

import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from spicesn.base.errors import InputError
from spicesn.base.files import is_file, read_text
from spicesn.base.names import on_disk

MAX_BYTES = 100_000_000  # of all files together
MAX_FILES = 2000
MAX_DEPTH = 10
MAX_CARD = 1_000_000  # characters
CLOCK_TICK = 2.0  # seconds: on the coarsest file systems, two edits this close may leave the same time stamp
_COMMENT = re.compile(r"^\s*[*#$].*|;.*|\s(?:\$(?![gG]_|[nN]_?\d)|//).*")  # $G_ and $N_ begin the names of nodes
_digests: dict[Path, tuple[dict[Path, object], str]] = {}


@dataclass(frozen=True)
class Card:
    """A line with its continuations."""

    path: Path
    line: int  # 0 if it is not known
    text: str

    @property
    def keyword(self) -> str:
        return self.text.split(maxsplit=1)[0].lower()

    def saying(self, text: str) -> "Card":
        return replace(self, text=text)

    def error(self, reason: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {reason}." if self.line else f"{self.path}: {reason}.")


def read_cards(path: Path, notes: set[str]) -> list[Card]:
    return list(_Includer(notes).cards(path))


def digest(path: Path) -> str:
    """Changes when the file does, or any that it includes. They are read again only if one was touched."""
    stamps, known = _digests.get(path, ({}, ""))
    if known and all(_stamp(file) == stamp for file, stamp in stamps.items()):
        return known
    includer, settled = _Includer(set()), time.time() - CLOCK_TICK
    fresh = hashlib.sha256("\n".join(card.text for card in includer.cards(path)).encode()).hexdigest()
    if all(on_disk(file).stat().st_ctime < settled for file in includer.files):
        _digests[path] = {file: _stamp(file) for file in includer.files}, fresh
    return fresh


def _stamp(path: Path) -> object:
    with suppress(OSError):
        status = on_disk(path).stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def included_files(path: Path) -> list[Path]:
    """The file and all that it includes, as far as they can be read."""
    includer = _Includer(set())
    with suppress(InputError):  # whatever needs the subcircuit will say so
        list(includer.cards(path))
    return includer.files


class _Includer:
    def __init__(self, notes: set[str]) -> None:
        self._notes, self._size = notes, 0
        self.files: list[Path] = []

    def cards(self, path: Path, section: str | None = None, depth: int = 0) -> Iterator[Card]:
        """Those of one `.lib` section, or those outside all sections."""
        cards, inside, found = self._read(path), None, section is None
        sectioned = any(card.keyword == ".endl" for card in cards)
        for card in cards:
            words = _file_names(card) if card.keyword in (".inc", ".include", ".lib") else []
            if card.keyword == ".lib" and sectioned and len(words) == 1 and _names_a_section(words[0], path):
                inside = words[0].lower()
                found |= inside == section
            elif card.keyword == ".endl":
                inside = None
            elif inside == section and card.keyword in (".inc", ".include", ".lib"):
                if not words or depth == MAX_DEPTH:
                    raise card.error(f"name a file, and nest includes at most {MAX_DEPTH} deep, without a loop")
                included = path.parent / words[0].replace("\\", "/")
                if not is_file(included):
                    raise card.error(f"{str(included)!r} is not a file. Paths are relative to the including file")
                yield from self.cards(included, words[1].lower() if words[1:] else None, depth + 1)
            elif inside == section:
                yield card
        if not found:
            raise InputError(f"{path} has no .lib section {section!r}. Check the name in the file that includes it.")

    def _read(self, path: Path) -> list[Card]:
        if not is_file(path):
            raise InputError(f"{path} is not a file. Paths in a design are relative to the design file.")
        self.files.append(path)
        text = read_text(path, MAX_BYTES)
        self._size += len(text)
        if self._size > MAX_BYTES or len(self.files) > MAX_FILES:
            raise InputError(
                f"With {path}, the includes pass {MAX_FILES} files or {MAX_BYTES / 1e6:g} MB. Include less."
            )
        pieces: list[tuple[int, list[str]]] = []
        for number, raw in enumerate(text.replace("\ufeff", "").replace("\x1a", "").split("\n"), 1):
            line = _COMMENT.sub("", raw).strip()
            if raw.lstrip().startswith("*#"):
                self._notes.add("Commands (.control, *#) were left out, and not run.")
            elif line.startswith("+") and pieces:
                pieces[-1][1].append(line[1:])
            elif line:
                pieces.append((number, [line]))
        return list(self._without_commands(Card(path, number, " ".join(parts)) for number, parts in pieces))

    def _without_commands(self, cards: Iterator[Card]) -> Iterator[Card]:
        for card in cards:
            if len(card.text) > MAX_CARD:
                raise card.error(f"this card is longer than {MAX_CARD:,} characters. Split it")
            if card.keyword == ".end":
                return
            if card.keyword.startswith(".control"):
                self._notes.add("Commands (.control, *#) were left out, and not run.")
                if not any(later.keyword.startswith(".endc") for later in cards):
                    raise card.error("this .control is never closed. Remove it: commands are never run")
            else:
                yield card


def _file_names(card: Card) -> list[str]:
    return ["".join(word) for word in re.findall(r""""([^"]*)"|'([^']*)'|(\S+)""", card.text)][1:]


def _names_a_section(word: str, path: Path) -> bool:
    return "." not in word or not is_file(path.parent / word)
