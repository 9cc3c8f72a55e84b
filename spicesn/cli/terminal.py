"""Progress bars and tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

import rich.progress
import rich.table
from rich import box
from rich.console import Console

from spicesn.base.types import Progress
from spicesn.report.summary import Summary, TextTable


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """One bar, with the time left, that starts again at each stage. In a log file, one line a stage."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        rich.progress.TextColumn("left"),
    )
    with rich.progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("preparing", total=1)

        def show(stage: str, done: float) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage, completed=done)  # type: ignore[arg-type]
                if not console.is_terminal or stage.startswith("preparing"):  # that one has the estimate
                    console.print(f"{stage} ...", soft_wrap=True)
            bar.update(task, completed=done)

        yield show


def show(summary: Summary, folder: Path | None) -> None:
    console = Console(markup=False, highlight=False)
    console.print(summary.headline, style="bold", soft_wrap=True)
    console.print(_table(summary.table, console.width), crop=False)
    for sentence in summary.sentences:
        console.print(sentence, soft_wrap=True)
    console.print(f"Report: {folder}/report.html", soft_wrap=True)


def _table(table: TextTable, width: int) -> rich.table.Table:
    """Headings may wrap; figures never do, and are never cut."""
    columns = zip_longest(*table.rows, [max(title.split() or [""], key=len) for title in table.header], fillvalue="")
    widths = [max(map(len, column)) for column in columns]
    shown = rich.table.Table(
        box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), width=max(min(width, 100), sum(widths) + 2 * len(widths) + 2)
    )
    for number, (title, least) in enumerate(zip(table.header, widths, strict=True)):
        shown.add_column(title, justify="right" if number else "left", width=least)
    for row in table.rows:
        shown.add_row(*row)
    return shown
