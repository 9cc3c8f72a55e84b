"""Studies of many cases.

Each takes `workers` (local processes; one a core by default) or `scheduler` (a Dask cluster's address). With `out`
it stores every case as it finishes, so that the same call resumes, and ends by writing its report there.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

from spicesn.api.inputs import PathName, design_and_inputs, files_named_in
from spicesn.api.outputs import output_at, results_for
from spicesn.api.results import Study
from spicesn.base.types import Progress, no_progress
from spicesn.design import Design, load_design
from spicesn.design.reading import PATH_KEYS, DesignSource
from spicesn.experiment import results as studies
from spicesn.experiment.cases import Runner
from spicesn.experiment.folders.cases import holding_cases
from spicesn.experiment.folders.names import CASES, DESIGN, REPORT, STUDY_FILES
from spicesn.experiment.results import Results, study_files
from spicesn.studies.budget.study import BudgetResults, error_budget
from spicesn.studies.chip_yield import study as yields
from spicesn.studies.paper.results import PaperResults
from spicesn.studies.paper.study import repeat_paper
from spicesn.studies.sweep.study import SweepResults, find_limit, sweep_keys
from spicesn.studies.sweep.values import values_of
from spicesn.studies.tune.study import TuneResults, tune_design


class Options(TypedDict, total=False):
    overwrite: bool
    workers: int | None
    scheduler: str | None
    progress: Progress


def paper(out: PathName | None = None, *, quick: bool = False, **options: Unpack[Options]) -> Study[PaperResults]:
    """Repeat the paper's experiments on the ideal ESN and in circuit, and judge each of its claims."""
    return _conduct(lambda runner: repeat_paper(quick, runner), out, options, names=set(STUDY_FILES) - {DESIGN})


def tune(
    design: DesignSource,
    out: PathName | None = None,
    *,
    trials: int = 60,
    seeds: int = 3,
    also: Sequence[str] = (),
    **options: Unpack[Options],
) -> Study[TuneResults]:
    """Search `trials` candidates, each on `seeds` networks. The result's `design` is the tuned one."""
    loaded, inputs = design_and_inputs(design)
    return _conduct(lambda runner: tune_design(loaded, trials, seeds, also, runner), out, options, inputs)


def budget(
    design: DesignSource, out: PathName | None = None, *, dies: int = 8, **options: Unpack[Options]
) -> Study[BudgetResults]:
    """Rank the design's non-idealities by what they cost."""
    loaded, inputs = design_and_inputs(design)
    return _conduct(lambda runner: error_budget(loaded, dies, runner), out, options, inputs, loaded)


def sweep(
    design: DesignSource,
    vary: Mapping[str, Sequence[Any] | str],
    out: PathName | None = None,
    *,
    dies: int = 4,
    **options: Unpack[Options],
) -> Study[SweepResults]:
    """Score the design over one or two keys, as in `{"periphery.adc_bits": [6, 8, 10]}`."""
    loaded, inputs = design_and_inputs(design)
    inputs += _varied_files(loaded, vary)
    return _conduct(lambda runner: sweep_keys(loaded, vary, dies, runner), out, options, inputs, loaded)


def limit(
    design: DesignSource,
    key: str,
    ends: Sequence[Any] | str,
    out: PathName | None = None,
    *,
    dies: int = 4,
    **options: Unpack[Options],
) -> Study[SweepResults]:
    """Find where, between the two `ends` of a key, the design's spec stops holding."""
    loaded, inputs = design_and_inputs(design)
    return _conduct(lambda runner: find_limit(loaded, key, ends, dies, runner), out, options, inputs, loaded)


def chip_yield(
    design: DesignSource, out: PathName | None = None, *, chips: int = 100, **options: Unpack[Options]
) -> Study[yields.YieldResults]:
    """The share of dies that meet the spec, and how their forecasts decay with age and reads."""
    loaded, inputs = design_and_inputs(design)
    return _conduct(lambda runner: yields.chip_yield(loaded, chips, runner), out, options, inputs, loaded)


def _varied_files(design: Design, vary: Mapping[str, Sequence[Any] | str]) -> list[Path]:
    keys = [key for key in vary if key.strip().lower() in PATH_KEYS]
    variants = [load_design(design, {key: value}) for key in keys for value in values_of(design, key, vary[key])]
    return [path for variant in variants for path in files_named_in(variant)]


def _conduct(
    work: Callable[[Runner], studies.Study[Results]],
    out: PathName | None,
    options: Options,
    inputs: Collection[Path] = (),
    stores: Design | None = None,
    names: Collection[str] = STUDY_FILES,
) -> Study[Results]:
    progress = options.get("progress", no_progress)
    log = None if out is None else Path(out, CASES)
    runner = Runner(options.get("workers"), options.get("scheduler"), log, progress)
    output = output_at(out, options.get("overwrite", False), inputs, stores)
    if output is None:
        return Study(**vars(work(runner)))
    output = replace(output, log=CASES)
    with holding_cases(output.folder / CASES), results_for(output, names):
        study: Study[Results] = Study(**vars(work(runner)))
        progress("report", 0)
        output.write(study_files(study) | {REPORT: study.page()})
    return replace(study, folder=output.folder)
