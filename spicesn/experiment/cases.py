"""The one way to run many independent cases: in this process, in local workers, or on a Dask cluster."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

import loky
from pydantic import BaseModel
from pydantic_core import to_json

from spicesn import __version__
from spicesn.base.errors import InputError, MachineError
from spicesn.base.threads import one_numba_thread
from spicesn.base.types import Progress, no_progress
from spicesn.experiment.folders.cases import CaseLog
from spicesn.experiment.pools import Pool, cluster_pool, local_pool

MAX_CASES = 100_000
MAX_WORKERS = 512
RESTARTS = 3  # of the local workers, with no case finished in between
ATTEMPTS = 3  # at a case that a fault of the machine has ended
LOOK_EVERY = 2.0  # seconds, at whether a cluster has any worker left
PATIENCE = 60.0  # seconds, for one to come back

Result = TypeVar("Result", bound=BaseModel)
Value = TypeVar("Value")
Arguments = tuple[Any, ...]


def fingerprint(*values: Any) -> str:
    """A short name for designs, numbers, text and arrays."""
    text = to_json(values, fallback=lambda array: hashlib.sha256(array.tobytes()).hexdigest())
    return hashlib.sha256(text).hexdigest()[:24]


class Runner:
    """Use it in a `with` block, after `open`. Each case runs on one thread, so where it runs changes no result."""

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        log: Path | None = None,
        progress: Progress = no_progress,
    ) -> None:
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise InputError(f"--workers {workers} is out of range: give 1 to {MAX_WORKERS}.")
        self.progress = progress
        self.reused = 0  # cases taken over from an earlier, interrupted run
        self._workers, self._scheduler, self._log_path = workers or loky.cpu_count(), scheduler, log
        self._log: CaseLog | None = None
        self._pool: Pool | None = None
        self._cleanup = ExitStack()

    def open(self, *study: Any) -> Self:
        """`study` is all that the cases depend on besides their arguments. Another study's log is refused."""
        if self._log_path:
            self._log = CaseLog(self._log_path, fingerprint(__version__, *study))
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def map(
        self, stage: str, function: Callable[..., Result], cases: Sequence[Arguments], kind: type[Result]
    ) -> list[Result]:
        """`function(*case)` for every case, in order. Each result is stored as soon as it arrives."""
        check_case_count(len(cases))
        names = [fingerprint(function.__name__, *case) for case in cases]
        stored = self._log.results if self._log else {}
        results = {name: kind.model_validate(stored[name]) for name in names if name in stored}
        self.reused += len(results)
        pending = {name: case for name, case in zip(names, cases, strict=True) if name not in results}
        total = len(results) + len(pending)
        self.progress(stage, len(results) / max(total, 1))
        for name, result in self._finish(function, pending):
            results[name] = result
            if self._log:
                self._log.add(name, result.model_dump())
            self.progress(stage, len(results) / total)
        return [results[name] for name in names]

    def _finish(self, function: Callable[..., Result], pending: dict[str, Arguments]) -> Iterator[tuple[str, Result]]:
        if not self._scheduler and (self._workers == 1 or len(pending) == 1):
            yield from ((name, _on_one_thread(function, case)) for name, case in pending.items())
            return
        deaths = 0
        while pending:
            try:
                for name, result in self._in_parallel(function, dict(pending)):
                    del pending[name]
                    deaths = 0
                    yield name, result
            except loky.BrokenProcessPool:
                self._stop()
                if (deaths := deaths + 1) > RESTARTS:
                    raise MachineError(
                        "Worker processes keep dying, most likely for lack of memory. Lower --workers;"
                        " the finished cases are kept."
                    ) from None

    def _in_parallel(
        self, function: Callable[..., Result], cases: dict[str, Arguments]
    ) -> Iterator[tuple[str, Result]]:
        if not self._pool:
            pool = cluster_pool(self._scheduler) if self._scheduler else local_pool(self._workers)
            self._pool = self._cleanup.enter_context(pool)
        executor, workers, has_workers = self._pool
        waiting, running = iter(cases.items()), dict[Future[Result], str]()
        while True:
            for name, case in islice(waiting, 4 * workers - len(running)):  # so that memory stays flat
                running[executor.submit(_on_one_thread, function, case)] = name
            if not running:
                return
            for future in self._wait(running, has_workers):
                yield running.pop(future), self._result(future)

    def _wait(self, running: Iterable[Future[Result]], has_workers: Callable[[], bool]) -> set[Future[Result]]:
        deserted = 0.0
        while not (done := wait(running, LOOK_EVERY, FIRST_COMPLETED).done):
            deserted = 0.0 if has_workers() else deserted + LOOK_EVERY
            if deserted > PATIENCE:
                raise MachineError(
                    f"The cluster at {self._scheduler} has had no worker for {PATIENCE:g} s."
                    " Start one, and run the same command again to resume."
                )
            if deserted:
                self.progress("the cluster has no worker left; waiting for one", deserted / PATIENCE)
        return done

    def _result(self, future: Future[Result]) -> Result:
        try:
            return future.result()
        except Exception as error:
            if type(error).__module__.startswith(("distributed", "concurrent")) and self._scheduler:
                raise MachineError(
                    f"The cluster at {self._scheduler} lost a case ({type(error).__name__})."
                    " Check its workers, and run the same command again to resume."
                ) from None
            raise

    def _stop(self) -> None:
        self._pool = None
        self._cleanup.close()


def check_case_count(cases: int) -> None:
    if cases > MAX_CASES:
        raise InputError(
            f"This study has {cases:,} cases, over the limit of {MAX_CASES:,}. Split it, or ask for fewer."
        )


def retried(job: Callable[[], Value], attempts: int = ATTEMPTS) -> Value:
    """A fault of the machine may pass. One that does not ends the study: it is never a case's result."""
    try:
        return job()
    except (MachineError, MemoryError) as fault:
        if attempts == 1 and isinstance(fault, MemoryError):
            raise MachineError(
                "A case keeps running out of memory. Lower --workers; finished cases are kept."
            ) from None
        if attempts == 1:
            raise
    return retried(job, attempts - 1)


def _on_one_thread(function: Callable[..., Result], case: Arguments) -> Result:
    with one_numba_thread():
        return retried(partial(function, *case))
