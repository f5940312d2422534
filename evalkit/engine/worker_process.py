"""A job in another process, on this machine or in a cluster."""

import pickle
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import ThreadpoolController

from evalkit.engine.fit_warnings import intercepted
from evalkit.engine.job import Job, Outcomes
from evalkit.pipeline.registry import LOCAL_PREFIX

# A worker's own state: thread limits and warning filters are the whole process's, and unpacking
# a job anew for each fold would lose its totals.
_busy = threading.Lock()
_held: dict[str, tuple[Job, ThreadpoolController]] = {}


def packed(job: Job) -> bytes:
    """Code from a notebook or a `--plugin` file travels with it."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(LOCAL_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    return bytes(cloudpickle.dumps(job))


def run(key: str, package: bytes | Path, fold: int, plans: Sequence[int]) -> Outcomes:
    with _busy:
        if key not in _held:
            _held.clear()
            _held[key] = _unpacked(package), ThreadpoolController()
        job, libraries = _held[key]
        with libraries.limit(limits=1), intercepted():
            return list(job(fold, plans))


def _unpacked(package: bytes | Path) -> Job:
    try:
        job: Job = pickle.loads(package.read_bytes() if isinstance(package, Path) else package)
        for plan in job.plans:
            for step in (*plan.candidates[0].transformers, plan.candidates[0].classifier):
                step.prepare()
    except Exception as error:
        raise pickle.UnpicklingError(f"{type(error).__name__}: {error}") from error
    return job
