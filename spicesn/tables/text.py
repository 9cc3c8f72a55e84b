"""From a text file to a grid: comments, separators and quotes."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import mode

from spicesn.base.errors import InputError
from spicesn.base.files import read_text
from spicesn.tables.cells import is_value, spread
from spicesn.tables.grid import Grid, make_grid
from spicesn.tables.limits import MAX_BYTES, check_size

# Spreadsheet errors, such as #N/A, are cells. A rule is a line of dashes.
_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|[%*!]|//|```|sep=.$|Step Information:|[-=_|+][-=_|+: ]{2,}$)")
_COMMENT_STARTS = frozenset("#%*!/`sS-=_|+ \t")
_WORD = re.compile(r'"[^"]*"|[^ \t(\[][^ \t]*(?: [(\[][^()\[\]]*[)\]])?|[^ \t]+')  # 'I (mA)' is one
_ONE_COMMA = re.compile(r"\s*([+-]?\d+)(,\d+(?:[eE][+-]?\d+)?)?\s*")
_SEVERAL_TABLES = {
    r"\n(Step Information:.*)": "Export one step of the simulation",
    r"\n(Index  +.*)": "Print fewer vectors, or use wrdata",
}


def read_grid(path: Path) -> Grid:
    text = read_text(path, MAX_BYTES)
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Export the table as CSV, .xlsx or .npy.")
    check_size(path, rows=text.count("\n"))
    _refuse_several_tables(path, text)
    written = text.split("\n")
    lines = ["" if line[:1] in _COMMENT_STARTS and _COMMENT.match(line) else line for line in written]
    if "\nDataName," in text:  # a Keysight B1500's preamble is numbers too
        lines = [line if line.startswith(("DataName,", "DataValue,")) else "" for line in lines]
    sample = _sample(lines)
    separator = _separator(sample)
    if separator == "," and _has_decimal_commas(path, lines, sample):
        separator = ";"  # one column
    width = mode([len(_split(line, separator)) for line in reversed(sample)] or [1])
    _restore_commented_header(lines, written, separator, width)
    if separator == " ":
        return make_grid(path, _spaced_rows(path, lines, width))
    if separator == "\t":  # ngspice prints tabs between numbers but spaces between names
        width = mode(len(line.rstrip().split("\t")) for line in reversed(sample))
        lines = [line if "\t" in line or '"' in line else "\t".join(_fit(line, width)) for line in lines]
    return make_grid(path, _rows(path, lines, separator))


def _refuse_several_tables(path: Path, text: str) -> None:
    for pattern, remedy in _SEVERAL_TABLES.items():
        starts = re.finditer(pattern, text)
        first = next(starts, None)
        if first and (other := next((start for start in starts if start[1] != first[1]), None)):
            line = text.count("\n", 0, other.end()) + 1
            raise InputError(f"{path}, line {line}: {other[1].strip()[:60]!r} starts a second table. {remedy}.")


def _sample(lines: list[str]) -> Sequence[str]:
    """Lines that are likely to be data: those with a value, from the later half."""
    filled = spread([line for line in lines if line], 200)
    numeric = [line[:100_000] for line in filled if any(map(is_value, re.split(r'[\s,;|"]', line[:1000])))]
    return numeric[len(numeric) // 2 :]


def _separator(sample: Sequence[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "0", line) for line in sample]

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in unquoted) > len(unquoted)

    for separator, pattern in (("\t", r"[^,;\s] *\t"), (";", ";"), ("|", r"\|")):
        if mostly(pattern):
            return separator
    spaced_decimal_commas = r"^ *(?:[+-]?\d+(?:,\d+)?(?:[eE][+-]?\d+)? +)+[+-]?\d+(?:,\d+)?(?:[eE][+-]?\d+)? *$"
    return "," if mostly(",") and not mostly(spaced_decimal_commas) else " "


def _has_decimal_commas(path: Path, lines: list[str], sample: Sequence[str]) -> bool:
    """Whether lines like 12,5 are one number each, rather than two."""
    matches = [match for line in sample if (match := _ONE_COMMA.fullmatch(line))]
    if len(matches) < len(sample):
        return False
    first = next(row for row, line in enumerate(lines) if _ONE_COMMA.fullmatch(line))
    above = [line for line in lines[:first] if line.strip()]
    wholes = [float(match[1]) for line in lines[first:][:50] if (match := _ONE_COMMA.fullmatch(line))]
    steps = {after - before for before, after in pairwise(wholes)}
    counts_up = len(steps) == 1 and min(steps) > 0 and len(wholes) > 3
    if counts_up or (above and len(_split(above[-1], ",")) > 1):
        return False
    if above or any(not match[2] or re.match(r",0\d", match[2]) for match in matches):
        return True
    raise InputError(
        f"{path}, line {first + 1}: {lines[first].strip()[:60]!r} is ambiguous: one number with a decimal comma,"
        " or two numbers. Add a first line that names each column."
    )


def _restore_commented_header(lines: list[str], written: list[str], separator: str, width: int) -> None:
    """NumPy and gnuplot put the names, and perhaps the units, in the comments just above the data."""
    first = next((row for row, line in enumerate(lines) if line.strip()), None)
    if first is not None and any(map(is_value, _split(lines[first], separator))):
        for row in range(max(first - 2, 0), first):
            line = written[row].lstrip("#%*!/ ")
            cells = _split(line, separator)
            if len(cells) == width and not _COMMENT.match(line) and not any(map(is_value, cells)):
                lines[row] = line


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [word.strip('"') for word in _WORD.findall(line)]
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))


def _fit(line: str, width: int) -> list[str]:
    """The cells between spaces. A line that does not have `width` of them, such as a title, stays whole."""
    if line.isascii() and '"' not in line and "(" not in line and "[" not in line:
        cells = line.split()
    else:
        cells = _split(line, " ")
    if len(cells) != width:  # names of several words, or a comment after the numbers
        cells = re.split(r"\s{2,}|(?<=[)\]]) ", line.strip()) if " # " not in line else line.split(" # ")[0].split()
    return cells if len(cells) == width else [line]


def _spaced_rows(path: Path, lines: list[str], width: int) -> Iterator[list[str]]:
    for number, line in enumerate(lines, 1):
        cells = _fit(line, width)
        if len(cells) != width and len(words := line.split()) > 1 and all(map(is_value, words)):
            raise InputError(
                f"{path}, line {number}: {line.strip()[:60]!r} has {len(words)} values where other lines have {width}."
                " Spaces cannot show which column is which: write NaN for a missing value."
            )
        # In a lone column "" is a gap, but under a title it is an empty row.
        is_gap = line == '""' and (number == 1 or is_value(lines[number - 2].strip('"')))
        yield ["NaN"] if is_gap else cells


def _rows(path: Path, lines: list[str], separator: str) -> Iterator[list[str]]:
    reader, done = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for row in reader:
            yield row
            if reader.line_num > done + 1:  # a quoted cell with line breaks, unless it has swallowed rows
                for line in lines[done + 1 : reader.line_num]:
                    if '"' not in line and any(map(is_value, line.split(separator))):
                        raise csv.Error
                    yield []
            done = reader.line_num
    except csv.Error:
        raise InputError(
            f"{path}, line {done + 1}: {lines[done][:60]!r} has a cell that does not end. Close or remove its quote."
        ) from None
