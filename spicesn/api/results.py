"""What the API returns: a stored result, with its summary and its report.

The report modules load only when they are needed, because matplotlib takes half a second.
"""

import importlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from spicesn.experiment import results as studies
from spicesn.experiment.results import Results
from spicesn.lab import results as device
from spicesn.lab import summaries as device_summary
from spicesn.report.summary import Summary
from spicesn.studies.run import folder as run
from spicesn.studies.run.corrections import corrections
from spicesn.studies.run.summary import run_summary


class Reported(ABC):
    """A notebook shows the report: the table and the plots."""

    @abstractmethod
    def summary(self) -> Summary:
        """The headline, sentences and table that the terminal shows."""

    @abstractmethod
    def page(self) -> str:
        """The report, as one self-contained HTML page."""

    def _repr_html_(self) -> str:
        """Without the style sheet, which would restyle the notebook."""
        return self.page().partition("<body>")[2].rpartition("</body>")[0]


@dataclass(frozen=True)
class Run(run.Run, Reported):
    """All that a run found. docs/runs.md describes `results` and `arrays`."""

    @property
    def corrections(self) -> list[str]:
        """Those made to spicesn's models since this run was stored, as far as they change its figures."""
        return corrections(self)

    def summary(self) -> Summary:
        return run_summary(self)

    def page(self) -> str:
        return _pages("studies.run.page").run_page(self)


@dataclass(frozen=True)
class Study(studies.Study[Results], Reported):
    """All that a study found. docs/studies.md describes `results` and `rows`."""

    def summary(self) -> Summary:
        return self._kind().summary(self.results)

    def page(self) -> str:
        return _pages("report.study").study_page(self, self.summary(), self._kind().sections(self.results))

    def _kind(self) -> Any:
        return _pages(f"studies.{self.results.study.replace('yield', 'chip_yield')}.page")


@dataclass(frozen=True)
class DeviceCheck(device.DeviceCheck, Reported):
    def summary(self) -> Summary:
        return device_summary.check_summary(self)

    def page(self) -> str:
        return _pages("lab.pages").check_page(self)


@dataclass(frozen=True)
class DeviceFit(device.DeviceFit, Reported):
    def summary(self) -> Summary:
        return device_summary.fit_summary(self)

    def page(self) -> str:
        return _pages("lab.pages").fit_page(self)


@dataclass(frozen=True)
class VariationFit(device.VariationFit, Reported):
    def summary(self) -> Summary:
        return device_summary.variation_summary(self)

    def page(self) -> str:
        return _pages("lab.pages").fit_page(self)


def _pages(name: str) -> Any:
    return importlib.import_module(f"spicesn.{name}")
