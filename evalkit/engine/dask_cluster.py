"""Runs jobs on a Dask cluster. Features are still extracted locally, once."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, Self

from evalkit.core.errors import UsageError
from evalkit.engine.job import FoldResults, Job
from evalkit.engine.workers import Workers, pack_job, run_packed_job

_CONNECT_TIMEOUT = 10
_ATTEMPTS = 3


class DaskWorkers(Workers):
    def __init__(self, count: int, cluster: Any) -> None:
        """`cluster` is a Dask client, or the address of a scheduler to connect to."""
        super().__init__(count)
        try:
            from distributed import Client
        except ImportError as error:
            raise UsageError("--cluster needs Dask: install evalkit-core[dask].") from error
        try:
            if not isinstance(cluster, Client):
                client = Client(cluster, timeout=_CONNECT_TIMEOUT, set_as_default=False)
                cluster = self._exits.enter_context(client)
            cluster.wait_for_workers(1, timeout=_CONNECT_TIMEOUT)
        except (OSError, ValueError, TypeError) as error:
            self._exits.close()
            raise UsageError(f"Cannot use the cluster {cluster}: {error}") from error
        self._client = cluster

    def __enter__(self) -> Self:
        # Two tasks for each worker's thread, so that none is ever idle.
        self._waiting = ThreadPoolExecutor(2 * sum(self._client.nthreads().values()))
        self._exits.callback(self._waiting.shutdown, wait=False, cancel_futures=True)
        return super().__enter__()

    def submit(self, work: Callable[[], None]) -> Future[None]:
        return self._waiting.submit(work)

    def run(self, job: Job, fold: int, grids: Sequence[int]) -> FoldResults:
        from distributed import KilledWorker

        for attempt in range(_ATTEMPTS):
            try:
                package = self._once((job.key, attempt), lambda: self._scatter(job))
                arguments = job.key, package, fold, grids
                return list(self._client.submit(run_packed_job, *arguments, pure=False).result())
            except (CancelledError, OSError):
                continue  # The workers that held the job are gone.
            except KilledWorker:
                return ["It killed every worker that ran it; they may lack memory."] * len(grids)
            except (pickle.PickleError, TypeError) as error:
                reason = f"It cannot be sent to the workers, which need the same packages: {error}"
                return [reason] * len(grids)
        raise UsageError("The cluster was lost. With --out, rerun the command to resume.")

    def _scatter(self, job: Job) -> Any:
        return self._client.scatter(pack_job(job), broadcast=True, hash=False)
