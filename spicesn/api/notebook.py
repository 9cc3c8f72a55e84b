"""The results that the API returns. In a notebook, each shows its report: the table and the plots."""

import importlib
from dataclasses import dataclass
from typing import Any

from spicesn.report.summary import Summary, run_summary
from spicesn.store import run, studies
from spicesn.store.studies import Results

# The report modules load only when they are needed, because matplotlib takes half a second.


@dataclass(frozen=True)
class Run(run.Run):
    """All that a run found. docs/runs.md describes `results` and `arrays`."""

    def summary(self) -> Summary:
        return run_summary(self)

    def page(self) -> str:
        """The report, as one self-contained HTML page."""
        from spicesn.report.run import run_page

        return run_page(self)

    def _repr_html_(self) -> str:
        return _body(self.page())


@dataclass(frozen=True)
class Study(studies.Study[Results]):
    """All that a study found. docs/studies.md describes `results` and `rows`."""

    def summary(self) -> Summary:
        return self._report().summary(self.results)

    def page(self) -> str:
        """The report, as one self-contained HTML page."""
        from spicesn.report.study import study_page

        return study_page(self, self.summary(), self._report().sections(self.results))

    def _repr_html_(self) -> str:
        return _body(self.page())

    def _report(self) -> Any:
        return importlib.import_module(f"spicesn.report.{self.results.study.replace('yield', 'chip_yield')}")


def _body(page: str) -> str:
    """Without the style sheet, which would restyle the notebook."""
    return page.partition("<body>")[2].rpartition("</body>")[0]
