"""Runs jobs on all cores: in threads where that is safe and pays, in processes otherwise."""

import pickle
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Any, Self

from threadpoolctl import ThreadpoolController

from evalkit.engine.fit_warnings import intercepted
from evalkit.engine.job import FoldResults, Job
from evalkit.engine.once import Once
from evalkit.pipeline.registry import LOCAL_PREFIX

_PATIENCE = 1.0
"""Seconds of queueing for this process after which starting others pays."""


class Workers:
    """Native libraries get one thread each: more would be slower, and would move the results."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.core = threading.Semaphore(count)
        """Held by each long task, so that extracting, which fits wait for, is not crowded out."""
        self._exits = ExitStack()
        self._once = Once()
        self._this_process = threading.Lock()
        self._waited = 0.0

    def __enter__(self) -> Self:
        libraries = ThreadpoolController()
        self._exits.enter_context(libraries.limit(limits=1))
        self._exits.enter_context(intercepted())
        self._exits.enter_context(redirect_stdout(sys.stderr))  # Standard output is the report's.
        # OpenMP's limit is per thread.
        self._threads = ThreadPoolExecutor(
            self.count, initializer=lambda: libraries.limit(limits=1)
        )
        # Apart from the fits, which may all be waiting for the core of whoever maps.
        self._chunks = ThreadPoolExecutor(self.count)
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        for pool in (self._threads, self._chunks):
            pool.shutdown(wait=failure is not KeyboardInterrupt, cancel_futures=True)
        self._exits.close()

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
        return self._chunks.map(function, items)

    def submit(self, work: Callable[[], None]) -> Future[None]:
        def on_a_core() -> None:
            with self.core:
                work()

        return self._threads.submit(on_a_core)

    def run(self, job: Job, fold: int, grids: Sequence[int]) -> FoldResults:
        if all(job.grids[grid].threads for grid in grids):
            return job(fold, grids)
        return self._alone(job, fold, grids)

    def _alone(self, job: Job, fold: int, grids: Sequence[int]) -> FoldResults:
        """Work that cannot share a process with its like runs here only if this one is free."""
        start = time.perf_counter()
        free = self._this_process.acquire(timeout=max(0, _PATIENCE - self._waited))
        self._waited += time.perf_counter() - start
        if not free:
            if path := self._once(job.key, lambda: self._shipped(job)):
                try:
                    there = self._once("processes", self._processes)
                    return list(there.submit(run_packed_job, job.key, path, fold, grids).result())
                except (BrokenExecutor, pickle.UnpicklingError):
                    pass  # Its process was killed, or the job does not survive the trip.
            self._this_process.acquire()
        try:
            return list(job(fold, grids))
        finally:
            self._this_process.release()

    def _processes(self) -> Any:
        from loky import ProcessPoolExecutor

        processes = ProcessPoolExecutor(self.count - 1)
        self._exits.callback(processes.shutdown, kill_workers=True)
        return processes

    def _shipped(self, job: Job) -> Path | None:
        """The job in a private file, which each process reads once. None if it cannot travel."""
        folder = self._once(
            "folder", lambda: self._exits.enter_context(tempfile.TemporaryDirectory())
        )
        path = Path(folder, job.key)
        try:
            path.write_bytes(pack_job(job))
        except (pickle.PicklingError, TypeError, OSError):
            return None
        return path


# A worker's own state: thread limits and warning filters are the whole process's, and unpacking
# a job anew for each fold would lose its totals.
_busy = threading.Lock()
_held: dict[str, tuple[Job, ThreadpoolController]] = {}


def pack_job(job: Job) -> bytes:
    """Code from a notebook or a `--plugin` file travels with it."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(LOCAL_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    return bytes(cloudpickle.dumps(job))


def run_packed_job(key: str, package: bytes | Path, fold: int, grids: Sequence[int]) -> FoldResults:
    with _busy:
        if key not in _held:
            _held.clear()
            _held[key] = _unpacked(package), ThreadpoolController()
        job, libraries = _held[key]
        with libraries.limit(limits=1), intercepted():
            return list(job(fold, grids))


def _unpacked(package: bytes | Path) -> Job:
    try:
        job: Job = pickle.loads(package.read_bytes() if isinstance(package, Path) else package)
        for grid in job.grids:
            for step in (*grid.candidates[0].transformers, grid.candidates[0].classifier):
                step.prepare()
    except Exception as error:
        raise pickle.UnpicklingError(f"{type(error).__name__}: {error}") from error
    return job
