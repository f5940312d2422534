"""Runs every plan on every fold, doing shared work once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from evalkit.core import limits
from evalkit.core.dataset import Finding, Inputs
from evalkit.core.errors import ComponentError
from evalkit.core.run import Fold, Rows, System
from evalkit.engine.checkpoints import (
    Checkpoint,
    digest,
    fingerprint_code,
    fingerprint_environment,
    fingerprint_grid,
)
from evalkit.engine.dask_cluster import Cluster
from evalkit.engine.extraction import Extractor
from evalkit.engine.feature_store import FeatureStore
from evalkit.engine.job import Job
from evalkit.engine.results import ResultCollector
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.engine.tuning import Tuning
from evalkit.engine.workers import Workers
from evalkit.pipeline.planning import Extraction, PipelineGrid
from evalkit.plugin import Task


@dataclass(frozen=True)
class CheckpointFolder:
    folder: Path
    """Where finished folds are kept."""
    data_hash: str


@dataclass(frozen=True)
class EngineSettings:
    task: Task
    """With all of the data's classes."""
    fold_type: type[TrainingFold]
    tuning: Tuning
    jobs: int
    cluster: Any = None
    """A Dask scheduler's address, or a client."""
    train_scores: bool = False
    keep: Keep | None = None
    """By default every class's scores, while they fit the memory budget."""
    resuming: CheckpointFolder | None = None
    progress: Callable[[int], None] = lambda fits: None
    """Told of each batch of fits that is done."""


def run_grids(
    inputs: Inputs,
    rows: Rows,
    grids: Sequence[PipelineGrid],
    folds: Sequence[Fold],
    settings: EngineSettings,
) -> tuple[tuple[System, ...], tuple[Finding, ...]]:
    """A system for each plan, and what training noticed."""
    scheduler = _Scheduler(inputs, rows, folds, settings)
    collectors = [
        ResultCollector(p, len(folds), settings.progress, scheduler.checkpoints(p)) for p in grids
    ]
    sharing: defaultdict[tuple[Extraction, ...], list[ResultCollector]] = defaultdict(list)
    for collector in collectors:
        if not collector.finished:
            sharing[collector.grid.extractions].append(collector)

    jobs, cluster = settings.jobs, settings.cluster
    with Workers(jobs) if cluster is None else Cluster(jobs, cluster) as workers:
        run = partial(scheduler.run, Extractor(inputs, workers), workers)
        # While one set of plans is being extracted, the workers fit another.
        leaders = ThreadPoolExecutor(jobs + (jobs > 1))
        try:
            _await([leaders.submit(run, each) for each in sharing.values()])
        finally:
            leaders.shutdown(wait=False, cancel_futures=True)
    if settings.resuming:
        current = {each.path for collector in collectors for each in collector.kept}
        for stale in set(settings.resuming.folder.glob("*.parquet")) - current:
            stale.unlink()
    findings = tuple(finding for collector in collectors for finding in collector.findings())
    return tuple(collector.system() for collector in collectors), findings


@dataclass(frozen=True)
class _Scheduler:
    inputs: Inputs
    rows: Rows
    folds: Sequence[Fold]
    settings: EngineSettings

    def run(
        self, extractor: Extractor, workers: Workers, collectors: list[ResultCollector]
    ) -> None:
        """Run plans that read the same extractions."""
        try:
            extracted = {each: extractor.features(each) for each in collectors[0].grid.extractions}
        except ComponentError as error:
            for collector in collectors:
                collector.fail(0, str(error))
            return
        features = {extraction: timed.value for extraction, timed in extracted.items()}
        job = Job(
            FeatureStore(features, self.rows.target, self.rows.clusters, self.settings.task),
            self.settings.fold_type,
            [collector.grid for collector in collectors],
            self.folds,
            self.settings.tuning,
            *self._keep,
            shared_seconds=sum(each.seconds for each in extracted.values()),
        )

        def work(fold: int, batch: list[int]) -> None:
            grids = [grid for grid in batch if collectors[grid].wants(fold)]
            for grid, outcome in zip(
                grids, workers.run(job, fold, grids) if grids else (), strict=True
            ):
                if isinstance(outcome, str):
                    collectors[grid].fail(fold, outcome)
                else:
                    collectors[grid].record(fold, outcome)

        folds = range(len(self.folds))
        batches = _batches(job.grids, together=len(folds) >= 2 * workers.count)
        tasks = [workers.submit(partial(work, fold, batch)) for batch in batches for fold in folds]
        for task in tasks:
            task.result()

    def checkpoints(self, grid: PipelineGrid) -> list[Checkpoint]:
        resuming, metric = self.settings.resuming, self.settings.tuning.metric
        parts = [fingerprint_grid(grid)] if resuming else []
        if parts and len(grid.candidates) > 1:
            parts += [str(metric), fingerprint_code(type(metric).__module__)]
        # The hash is of the data as we understood it, and an estimator may read more of an object.
        raw = any(
            getattr(each.featurizer, "form", "matrix") != "matrix" for each in grid.extractions
        )
        unhashed = self.inputs.given is not None and self.inputs.given is not self.inputs.matrix
        if resuming is None or None in parts or (raw and unhashed):
            return []
        key = digest(resuming.data_hash, self._common, *parts)
        return Checkpoint.each(resuming.folder, key, self.folds)

    @cached_property
    def _common(self) -> str:
        task = self.settings.task
        chosen = (task.seed, task.positive, sorted(task.directives.items()), self._keep)
        return digest(fingerprint_environment(), chosen)

    @cached_property
    def _keep(self) -> tuple[Keep, Keep | None]:
        """What to keep of the test rows' scores, and of the training rows'."""

        def keep(rows: int) -> Keep:
            fits = rows * len(self.rows.target.classes) * 8 <= limits.SCORE_BYTES
            return self.settings.keep or ("scores" if fits else "summary")

        tested = sum(len(fold.test) for fold in self.folds)
        trained = sum(fold.train_size for fold in self.folds if fold.repeat == 0)
        return keep(tested), keep(trained) if self.settings.train_scores else None


def _await(tasks: Iterable[Future[None]]) -> None:
    """In short waits: once Polars has set its signal handler, Ctrl-C cannot break a long one."""
    while tasks:
        done, tasks = wait(tasks, timeout=0.1, return_when=FIRST_EXCEPTION)
        for task in done:
            task.result()


def _batches(grids: Sequence[PipelineGrid], *, together: bool) -> list[list[int]]:
    """Plans share a fold's featurizing, unless there are too few folds to keep the cores busy."""
    batches: defaultdict[object, list[int]] = defaultdict(list)
    for number, grid in enumerate(grids):
        key = grid.candidates[0].transformers if together and grid.threads else number
        batches[key].append(number)
    return list(batches.values())
