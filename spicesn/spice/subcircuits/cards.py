"""From a file, and those it includes, to the definitions in it."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from spicesn.base.errors import InputError
from spicesn.base.files import is_file, read_text

MAX_BYTES = 20_000_000  # of all files together
MAX_FILES = 500
MAX_DEPTH = 10
_COMMENT = re.compile(r"^\s*[*#$].*|;.*|\s(?:\$\s|//).*")
_KEPT = (".param", ".params", ".func", ".model", ".global")
# Outside a subcircuit these would change what is inside it. Any other card there is part of a test bench.
_FAR_REACHING = re.compile(r"\.(if|alter|hdl|osdi)\b|\.opt.*\b(scale|scalm|tnom|def[a-z]+)\s*=", re.IGNORECASE)


@dataclass(frozen=True)
class Card:
    """A line with its continuations."""

    path: Path
    line: int
    text: str

    @property
    def keyword(self) -> str:
        return self.text.split()[0].lower()

    def error(self, reason: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {reason}.")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise self.error(str(error)) from None
        except RecursionError:
            raise self.error("a definition refers to itself, or is nested too deeply. Break the loop") from None


@dataclass
class Definition:
    """A `.subckt`, or the whole file."""

    header: Card | None = None
    cards: list[Card] = field(default_factory=list)
    children: dict[str, "Definition"] = field(default_factory=dict)

    def text(self) -> str:
        """Of every card, at any depth."""
        definitions = [self]
        for definition in definitions:
            definitions += definition.children.values()
        return "\n".join(card.text for each in definitions for card in [each.header, *each.cards] if card)


def digest(path: Path) -> str:
    """Changes when the file does, or any that it includes."""
    return hashlib.sha256(read_definitions(path, set()).text().encode()).hexdigest()


def read_definitions(path: Path, notes: set[str]) -> Definition:
    nest = [Definition()]
    for card in _Includer(notes).cards(path):
        if card.keyword == ".subckt":
            name = [*card.text.lower().replace("(", " ").split(), ""][1]
            child = Definition(card)
            if (first := nest[-1].children.setdefault(name, child).header) and first != card:
                raise card.error(f"{name} is already defined at {first.path}, line {first.line}. Remove one")
            nest.append(child)
        elif card.keyword == ".ends":
            if len(nest) == 1:
                raise card.error("this .ends closes no .subckt. Remove it")
            nest.pop()
        elif len(nest) > 1 or card.keyword in _KEPT:
            nest[-1].cards.append(card)
        elif _FAR_REACHING.match(card.text):
            raise card.error(f"this {card.keyword} would change the whole circuit. Write its effect into the values")
        else:
            notes.add("Elements, analyses and options outside any subcircuit were left out.")
    if header := nest[-1].header:
        raise header.error("this .subckt is never closed. Add .ends")
    return nest[0]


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
            words = ["".join(word) for word in re.findall(r""""([^"]*)"|'([^']*)'|(\S+)""", card.text)][1:]
            if card.keyword == ".lib" and sectioned and len(words) == 1 and not re.search(r"[./\\]", words[0]):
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
            if card.keyword == ".end":
                return
            if card.keyword.startswith(".control"):
                self._notes.add("Commands (.control, *#) were left out, and not run.")
                if not any(later.keyword.startswith(".endc") for later in cards):
                    raise card.error("this .control is never closed. Remove it: commands are never run")
            else:
                yield card
