"""Runs every pipeline on every fold, doing shared work once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from evalkit.core import limits
from evalkit.core.arrays import Counts
from evalkit.core.dataset import Finding, Inputs
from evalkit.core.errors import ComponentError
from evalkit.core.run import Fold, Rows, System
from evalkit.engine.checkpoints import (
    checkpoint_paths,
    digest,
    fingerprint_code,
    fingerprint_environment,
    fingerprint_grid,
)
from evalkit.engine.dask_cluster import DaskWorkers
from evalkit.engine.extraction import Extractor
from evalkit.engine.feature_store import FeatureStore
from evalkit.engine.inner_folds import InnerSplitter
from evalkit.engine.job import Job
from evalkit.engine.results import ResultCollector
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.engine.workers import Workers
from evalkit.metrics.base import Metric
from evalkit.pipeline.planning import Extraction, PipelineGrid
from evalkit.plugin import Task


@dataclass(frozen=True)
class Scheduler:
    inputs: Inputs
    rows: Rows
    folds: Sequence[Fold]
    context: Task
    """With all of the data's classes."""
    fold_type: type[TrainingFold]
    metric: Metric
    """The metric that hyperparameter tuning optimizes."""
    inner: InnerSplitter = field(default_factory=InnerSplitter)
    jobs: int = 1
    cluster: Any = None
    """A Dask scheduler's address, or a client."""
    train_scores: bool = False
    keep: Keep | None = None
    """By default every class's scores are kept, if they fit the memory budget."""
    checkpoints: Path | None = None
    """The folder in which finished folds are saved. It needs `data_hash`."""
    data_hash: str | None = None

    def run(
        self,
        grids: Sequence[PipelineGrid],
        baselines: Sequence[PipelineGrid] = (),
        advance: Callable[[int], None] = lambda fits: None,
    ) -> tuple[tuple[System, ...], tuple[Finding, ...]]:
        """Return a system for each grid and baseline, and the findings. `advance` counts fits."""
        collectors = [ResultCollector(g, len(self.folds), advance, self._paths(g)) for g in grids]
        groups: defaultdict[tuple[Extraction, ...], list[ResultCollector]] = defaultdict(list)
        for collector in collectors:
            if not collector.finished:
                groups[collector.grid.extractions].append(collector)
        guesses = [ResultCollector(each, len(self.folds), advance, ()) for each in baselines]
        collectors += guesses

        jobs, cluster = self.jobs, self.cluster
        with Workers(jobs) if cluster is None else DaskWorkers(jobs, cluster) as workers:
            run_group = partial(self._run_group, Extractor(self.inputs, workers), workers)
            # While one group's features are being extracted, the workers fit another group.
            pool = ThreadPoolExecutor(jobs + 1 if jobs > 1 else 1)
            try:
                tasks = [pool.submit(run_group, group) for group in groups.values()]
                if guesses:
                    tasks.append(pool.submit(run_group, guesses, self._baseline_sizes()))
                _wait_for(tasks)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
        if self.checkpoints:
            current = {path for collector in collectors for path in collector.paths}
            for stale in set(self.checkpoints.glob("*.parquet")) - current:
                stale.unlink()
        findings = tuple(finding for collector in collectors for finding in collector.findings())
        return tuple(collector.to_system() for collector in collectors), findings

    def _baseline_sizes(self) -> Counts | None:
        """Count the classes of the test rows, unless there is one training set to count.

        A training fold's majority leans away from its test fold's, which anything would beat.
        """
        if len(self.folds) == 1 and self.folds[0].train_size:
            return None
        tested = np.zeros(len(self.rows), bool)
        for fold in self.folds:
            tested[fold.test] = True
        return self.rows.target[tested].support

    def _run_group(
        self,
        extractor: Extractor,
        workers: Workers,
        collectors: list[ResultCollector],
        class_sizes: Counts | None = None,
    ) -> None:
        """Run grids that read the same extracted features."""
        grids = [collector.grid for collector in collectors]
        try:
            extracted = {each: extractor.extract(each) for each in grids[0].extractions}
        except ComponentError as error:
            for collector in collectors:
                collector.record(0, str(error))
            return
        features = {extraction: values for extraction, (values, _) in extracted.items()}
        shared = sum(seconds for _, seconds in extracted.values())
        store = FeatureStore(features, self.rows.target, self.context, class_sizes)
        inner = self.inner if any(len(grid.candidates) > 1 for grid in grids) else InnerSplitter()
        job = Job(store, self.fold_type, grids, self.folds, inner, self.metric, *self._keep, shared)

        def work(fold: int, batch: list[int]) -> None:
            if pending := [grid for grid in batch if collectors[grid].needs_fold(fold)]:
                for grid, result in zip(pending, workers.run(job, fold, pending), strict=True):
                    collectors[grid].record(fold, result)

        folds = range(len(self.folds))
        batches = _batch_grids(grids, together=len(folds) >= 2 * workers.count)
        tasks = [workers.submit(partial(work, fold, batch)) for batch in batches for fold in folds]
        for task in tasks:
            task.result()

    def _paths(self, grid: PipelineGrid) -> list[Path]:
        """Return each fold's checkpoint file, or none if a change could go undetected."""
        if self.checkpoints is None:
            return []
        parts = [fingerprint_grid(grid)]
        if len(grid.candidates) > 1:
            parts += [str(self.metric), fingerprint_code(type(self.metric).__module__)]
            parts.append(self._inner_fingerprint)
        # The hash covers the parsed data, and an estimator may read more of the user's object.
        raw = any(getattr(e.featurizer, "form", "matrix") != "matrix" for e in grid.extractions)
        unhashed = self.inputs.given is not None and self.inputs.given is not self.inputs.matrix
        if None in parts or (raw and unhashed):
            return []
        return checkpoint_paths(self.checkpoints, digest(self._fingerprint, *parts), self.folds)

    @cached_property
    def _fingerprint(self) -> str:
        context, positive = self.context, self.rows.target.positive
        settings = context.seed, context.positive, positive, sorted(context.directives.items())
        return digest(self.data_hash, fingerprint_environment(), settings, self._keep)

    @cached_property
    def _inner_fingerprint(self) -> str | None:
        inner = self.inner
        clusters = b"" if inner.clusters is None else inner.clusters.tobytes()
        if inner.outer is None or inner.outer.mixes_rows:
            return digest(clusters)
        code = fingerprint_code(inner.outer.module)
        return code and digest(clusters, code, str(inner.outer), inner.columns.write_csv())

    @cached_property
    def _keep(self) -> tuple[Keep, Keep | None]:
        """Which scores to keep for the test rows, and for the training rows."""

        def keep(rows: int) -> Keep:
            fits = rows * len(self.rows.target.classes) * 8 <= limits.SCORE_BYTES
            return self.keep or ("scores" if fits else "summary")

        tested = sum(len(fold.test) for fold in self.folds)
        trained = sum(fold.train_size for fold in self.folds if fold.repeat == 0)
        return keep(tested), keep(trained) if self.train_scores else None


def _wait_for(tasks: Iterable[Future[None]]) -> None:
    """Wait in short steps, since with Polars' signal handler Ctrl-C cannot break a long wait."""
    while tasks:
        done, tasks = wait(tasks, timeout=0.1, return_when=FIRST_EXCEPTION)
        for task in done:
            task.result()


def _batch_grids(grids: Sequence[PipelineGrid], *, together: bool) -> list[list[int]]:
    """Batch the grids that can share a fold's features, or not if cores would be left idle."""
    batches: defaultdict[object, list[int]] = defaultdict(list)
    for number, grid in enumerate(grids):
        key = grid.candidates[0].transformers if together and grid.threads else number
        batches[key].append(number)
    return list(batches.values())
