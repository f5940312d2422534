"""Runs jobs on all cores: in threads where that is safe and pays, in processes otherwise."""

import pickle
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from threadpoolctl import ThreadpoolController

from evalkit.harness.job import Job, Outcome
from evalkit.harness.notices import intercepted
from evalkit.harness.once import Once

_PATIENCE = 1.5
"""Seconds of queueing for this process after which starting others pays."""

Outcomes = list[Outcome | str]


class Workers:
    """Native libraries get one thread each: more would be slower, and would move the results."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._exits = ExitStack()
        self._once = Once()
        self._this_process = threading.Lock()
        self._waited = 0.0

    def __enter__(self) -> Self:
        libraries = ThreadpoolController()
        self._exits.enter_context(libraries.limit(limits=1))
        self._exits.enter_context(intercepted())
        # OpenMP's limit is per thread.
        self._threads = ThreadPoolExecutor(
            self.count, initializer=lambda: libraries.limit(limits=1)
        )
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._threads.shutdown(wait=failure is None, cancel_futures=True)
        self._exits.close()

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
        return self._threads.map(function, items)

    def submit(self, work: Callable[[], None]) -> Future[None]:
        return self._threads.submit(work)

    def alone(self, job: Job, fold: int, plans: Sequence[int]) -> Outcomes:
        """Run work that cannot share a process with its like: here if this one is free."""
        start = time.perf_counter()
        free = self._this_process.acquire(timeout=max(0, _PATIENCE - self._waited))
        self._waited += time.perf_counter() - start
        if not free:
            if path := self._once(job.key, lambda: self._shipped(job)):
                try:
                    return self._processes().submit(_run, path, fold, plans).result()
                except BrokenExecutor:
                    pass  # The job does not survive the trip, or its worker was killed.
            self._this_process.acquire()
        try:
            return job(fold, plans)
        finally:
            self._this_process.release()

    def _processes(self) -> Executor:
        def start() -> Executor:
            from loky import ProcessPoolExecutor

            processes: Any = ProcessPoolExecutor(self.count - 1, env={"OMP_NUM_THREADS": "1"})
            self._exits.callback(processes.shutdown, kill_workers=True)
            return processes  # type: ignore[no-any-return]

        return self._once("processes", start)

    def _shipped(self, job: Job) -> Path | None:
        """The job in a private file, which each process reads once. None if it cannot travel."""
        import cloudpickle

        folder = self._once(
            "folder", lambda: self._exits.enter_context(tempfile.TemporaryDirectory())
        )
        path = Path(folder, uuid4().hex)
        try:
            with path.open("wb") as file:
                cloudpickle.dump(job, file)
        except (pickle.PicklingError, TypeError, OSError):
            return None
        return path


@lru_cache(maxsize=1)
def _received(path: Path) -> Job:
    try:
        with path.open("rb") as file:
            job: Job = pickle.load(file)
    except Exception as error:
        raise BrokenExecutor from error
    return job


def _run(path: Path, fold: int, plans: Sequence[int]) -> Outcomes:
    return run_elsewhere(_received(path), fold, plans)


def run_elsewhere(job: Job, fold: int, plans: Sequence[int]) -> Outcomes:
    """In a process that nothing has set up."""
    for plan in plans:
        for component in job.plans[plan].candidates[0].fitted:
            component.prepare()
    with ThreadpoolController().limit(limits=1), intercepted():
        return job(fold, plans)
