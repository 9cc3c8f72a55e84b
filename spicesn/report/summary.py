"""A result in a few sentences and one table, for the terminal and the top of its report."""

from dataclasses import dataclass
from typing import Self

from spicesn.base.types import Tone
from spicesn.experiment.results import FINISHED, Requirement


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, rows: dict[str, dict[str, str]]) -> Self:
        """From the cells of each row, by the titles of the rows and of the columns."""
        return cls(["", *next(iter(rows.values()))], [[title, *cells.values()] for title, cells in rows.items()])

    def is_prose(self, column: int) -> bool:
        return any(len(cell) > 30 for row in self.rows for cell in row[column : column + 1])


@dataclass(frozen=True)
class Summary:
    headline: str
    tone: Tone
    sentences: list[str]
    table: TextTable


def qualified(
    headline: str, tone: Tone, caveats: list[str], crossbar_doubt: str | None, unverified: bool
) -> tuple[str, Tone]:
    """A verdict with what limits it. That comes first, for a reader who goes no further."""
    parts = ["UNVERIFIED."] * unverified + [*caveats, headline] + ([crossbar_doubt] if crossbar_doubt else [])
    return " ".join(parts), "warn" if len(parts) > 1 and tone == "good" else tone


def requirement_sentence(requirement: Requirement) -> str:
    if requirement.key == FINISHED:
        return f"The spec is MISSED: only {requirement.value:g} of {requirement.limit:g} cases could be simulated."
    verdict, bound = "is met" if requirement.met else "is MISSED", "at least " * requirement.lower_bound
    return (
        f"spec.{requirement.key} = {requirement.limit:g} {verdict}: the result is {bound}{requirement.value:.4g},"
        f" a margin of {bound}{requirement.margin:+.3g}."
    )
