"""Runs jobs on all cores, in threads if they are thread-safe and otherwise in worker processes."""

import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from threadpoolctl import ThreadpoolController

from evalkit.engine.fit_warnings import redirect_warnings
from evalkit.engine.job import FoldResults, Job
from evalkit.engine.once import Once
from evalkit.pipeline.registry import LOCAL_PREFIX

_PATIENCE = 1.0
"""After fits have queued for this many seconds, it is worth starting worker processes."""


class Workers:
    """The local pools. Native libraries get one thread: more are slower and change the results."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.core = threading.Semaphore(count)
        """Held by each long task, so that fits do not starve the extraction that others need."""
        self._exits = ExitStack()
        self._once = Once()
        self._main_process = threading.Lock()
        self._waited = 0.0

    def __enter__(self) -> Self:
        libraries = ThreadpoolController()
        self._exits.enter_context(libraries.limit(limits=1))
        self._exits.enter_context(redirect_warnings())
        self._exits.enter_context(redirect_stdout(sys.stderr))  # Standard output is the report's.
        limit_threads = partial(libraries.limit, limits=1)  # OpenMP's limit is per thread.
        self._threads = ThreadPoolExecutor(self.count, initializer=limit_threads)
        # A separate pool, since all the fits may be waiting for the core that `map`'s caller holds.
        self._chunks = ThreadPoolExecutor(self.count)
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        for pool in (self._threads, self._chunks):
            pool.shutdown(wait=failure is not KeyboardInterrupt, cancel_futures=True)
        self._exits.close()

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
        return self._chunks.map(function, items)

    def submit(self, work: Callable[[], None]) -> Future[None]:
        def run_on_core() -> None:
            with self.core:
                work()

        return self._threads.submit(run_on_core)

    def run(self, job: Job, fold: int, grids: Sequence[int]) -> FoldResults:
        """Fit these grids on a fold. If they are not thread-safe, they get a process alone."""
        if all(job.grids[grid].threads for grid in grids):
            return job(fold, grids)
        start = time.perf_counter()
        free = self._main_process.acquire(timeout=max(0, _PATIENCE - self._waited))
        self._waited += time.perf_counter() - start
        if not free:
            if path := self._once(job.key, lambda: self._write_job(job)):
                try:
                    pool = self._once("processes", self._start_processes)
                    return list(pool.submit(run_packed_job, job.key, path, fold, grids).result())
                except (BrokenExecutor, pickle.UnpicklingError):
                    pass  # Its process was killed, or could not unpickle the job.
            self._main_process.acquire()
        try:
            return list(job(fold, grids))
        finally:
            self._main_process.release()

    def _start_processes(self) -> Any:
        from loky import ProcessPoolExecutor

        processes = ProcessPoolExecutor(self.count - 1)
        self._exits.callback(processes.shutdown, kill_workers=True)
        return processes

    def _write_job(self, job: Job) -> Path | None:
        """Write the job to a private file for the processes, or return None if that fails."""
        folder = self._once("folder", lambda: self._exits.enter_context(TemporaryDirectory()))
        path = Path(folder, job.key)
        try:
            path.write_bytes(pack_job(job))
        except (pickle.PicklingError, TypeError, OSError):
            return None
        return path


def pack_job(job: Job) -> bytes:
    """Pickle a job, together with any code from a notebook or a `--plugin` file."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(LOCAL_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    return bytes(cloudpickle.dumps(job))


# The state of a worker process. It runs one job at a time, since thread limits and warning filters
# are process-wide, and it caches the job, since unpickling it for each fold would lose its totals.
_busy = threading.Lock()
_cached_job: dict[str, tuple[Job, ThreadpoolController]] = {}


def run_packed_job(key: str, package: bytes | Path, fold: int, grids: Sequence[int]) -> FoldResults:
    with _busy:
        if key not in _cached_job:
            _cached_job.clear()
            _cached_job[key] = _unpack_job(package), ThreadpoolController()
        job, libraries = _cached_job[key]
        with libraries.limit(limits=1), redirect_warnings():
            return list(job(fold, grids))


def _unpack_job(package: bytes | Path) -> Job:
    try:
        job: Job = pickle.loads(package.read_bytes() if isinstance(package, Path) else package)
        for grid in job.grids:
            for step in (*grid.candidates[0].transformers, grid.candidates[0].classifier):
                step.prepare()
    except Exception as error:
        raise pickle.UnpicklingError(f"{type(error).__name__}: {error}") from error
    return job
