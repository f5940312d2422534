"""An experiment: data, pipelines and splits, checked and ready to run."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import Dataset, Finding, Inputs, Source
from evalkit.core.duplicates import make_rows
from evalkit.core.errors import UsageError
from evalkit.core.options import ClusterOptions, RunOptions, SplitOptions, TrainOptions
from evalkit.core.progress import progress
from evalkit.core.run import Fold, Provenance, Rows, Run, System
from evalkit.core.target import Target
from evalkit.engine.provenance import add_provenance, hash_data
from evalkit.engine.scheduler import CheckpointFolder, EngineSettings, run_grids
from evalkit.engine.splitting import make_folds, make_test_fold, to_population
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.engine.tuning import Tuning
from evalkit.io.column_names import require_column
from evalkit.io.datasets import load_dataset
from evalkit.metrics.base import Metric, MetricSet
from evalkit.pipeline.parsing import (
    as_list,
    find_metrics,
    make_grids,
    make_splitter,
    parse_pipelines,
)
from evalkit.pipeline.planning import PipelineGrid
from evalkit.pipeline.registry import Registry
from evalkit.plugin.readers import Table
from evalkit.plugin.splitters import Splitter
from evalkit.plugin.task import Task


class TrainingTask(ABC):
    """What the engine needs to know of a task. `evalkit.tasks` has the implementations."""

    name: ClassVar[str]
    target_type: ClassVar[type[Target]]
    fold_type: ClassVar[type[TrainingFold]] = TrainingFold
    metrics: ClassVar[Sequence[type[Metric]]]
    """Those that every report has. The first is the default primary metric."""
    baselines: ClassVar[Sequence[Any]]
    """Pipelines that ignore the input. Gains are over the first one that has a score."""

    @abstractmethod
    def read_target(self, tables: Sequence[Table], column: str) -> tuple[Target, Sequence[Finding]]:
        """Read the label column of the training table and of any test table, end to end."""

    @abstractmethod
    def default_pipelines(self, inputs: Inputs, metric: Metric) -> Sequence[str]:
        """Return the pipelines to compare when the user names none."""

    def set_positive(self, target: Target, asked: object, training: slice = np.s_[:]) -> Target:
        """Apply `--positive`, or choose its default from the training rows."""
        if asked is not None:
            raise UsageError(f"--positive does not apply to {self.name}.")
        return target

    def check_features(self, dataset: Dataset, clusters: Codes | None) -> Sequence[Finding]:
        """Check the columns that pipelines read. A run does not keep them, so it is done here."""
        return ()


@dataclass(frozen=True)
class Experiment:
    """Every command that fits pipelines starts here."""

    options: TrainOptions
    task: TrainingTask
    dataset: Dataset
    rows: Rows
    grids: Sequence[PipelineGrid]
    baselines: Sequence[PipelineGrid]
    splitter: Splitter | None
    metrics: MetricSet

    @classmethod
    def prepare(
        cls,
        options: TrainOptions,
        task: TrainingTask,
        pipelines: Any,
        splitting: SplitOptions,
        *,
        slices: Sequence[str] = (),
        domain: str | None = None,
        unlabelled: Any = None,
    ) -> Self:
        """Load and check everything. The run keeps the `slices` and `domain` columns."""
        if options.data is None:
            raise UsageError("Give the data: a file, a folder or example:tickets.")
        registry = Registry(options.plugin)
        metrics = find_metrics(options.metric, task.metrics, registry)
        splitter = make_splitter(splitting, registry)
        named = parse_pipelines(pipelines, registry)
        not_features = [*filter(None, [domain]), *(splitter.reads if splitter else ())]
        reading = replace(options, ignore=(*options.ignore, *not_features))
        dataset = load_dataset(
            options.data, reading, registry, task.read_target, splitting.test, unlabelled
        )
        inputs, source = dataset.inputs, dataset.source
        named = named or parse_pipelines(task.default_pipelines(inputs, metrics.primary), registry)
        grids = make_grids(named, inputs, registry)
        baselines = make_grids(parse_pipelines(task.baselines, registry), inputs, registry)
        asked = source.directives.get("pos-label") if options.positive is None else options.positive
        dataset = replace(
            dataset,
            target=task.set_positive(dataset.target, asked, np.s_[: dataset.test_start]),
            source=source if any(g.reads_columns(inputs) for g in grids) else _text_only(source),
            columns=_select_columns(dataset.columns, [*not_features, *slices], source.name),
        )
        experiment = cls(
            options, task, dataset, make_rows(dataset), grids, baselines, splitter, metrics
        )
        for grid in grids:
            grid.check(experiment.settings.task, metrics.primary)
        return experiment

    @property
    def settings(self) -> EngineSettings:
        return _make_settings(self.rows, self.task, self.metrics, self.options)

    def split(self) -> tuple[Fold, ...]:
        if self.dataset.test_start is not None:
            return (make_test_fold(len(self.rows), self.dataset.test_start),)
        assert self.splitter is not None
        return make_folds(self.splitter, to_population(self.rows), self.options.seed)

    def run(
        self,
        folds: Sequence[Fold],
        *,
        baselines: bool = False,
        train_scores: bool = False,
        keep: Keep | None = None,
        checkpoints: Path | None = None,
    ) -> Run:
        """Fit every pipeline on every fold. With `checkpoints`, finished folds are kept there."""
        options, dataset, count = self.options, self.dataset, len(self.grids)
        grids = [*self.grids, *(self.baselines if baselines else ())]
        digest = hash_data(self.rows, dataset.inputs) if checkpoints else None
        with progress("Fitting", len(grids) * len(folds)) as advance:
            settings = replace(
                self.settings,
                cluster=options.cluster if isinstance(options, ClusterOptions) else None,
                train_scores=train_scores,
                keep=keep,
                resuming=CheckpointFolder(checkpoints, digest) if checkpoints and digest else None,
                progress=advance,
            )
            systems, findings = run_grids(dataset.inputs, self.rows, grids, folds, settings)
        if any(grid.reads_columns(dataset.inputs) for grid in self.grids):
            findings = (*self.task.check_features(dataset, self.rows.clusters), *findings)
        split = (
            (self.splitter.display_name, str(self.splitter)) if self.splitter else ("test", None)
        )
        provenance = Provenance(split[0], options.seed, split[1], digest)
        findings = (*dataset.findings, *findings)
        return Run(self.rows, tuple(folds), systems[:count], systems[count:], provenance, findings)

    def add_provenance(self, run: Run, command: str, pipelines: Any) -> Run:
        """Record the command that reproduces the run, and the versions of the code it used."""
        if isinstance(pipelines, Mapping):
            pipelines = [f"{k}={v}" if isinstance(v, str) else v for k, v in pipelines.items()]
        arguments = [self.options.data, *as_list(pipelines)]
        used = [component for grid in self.grids for component in grid.candidates[0].components]
        return add_provenance(
            run, command, arguments, self.options, [*used, *filter(None, [self.splitter])]
        )


def add_baselines(run: Run, task: TrainingTask, metrics: MetricSet, options: RunOptions) -> Run:
    """Fit the task's baselines for a run of imported predictions."""
    inputs, registry = Inputs(len(run.rows)), Registry()
    grids = make_grids(parse_pipelines(task.baselines, registry), inputs, registry)
    scored = any(system.tested[0].scores for system in run.systems)
    settings = replace(
        _make_settings(run.rows, task, metrics, options), keep=None if scored else "labels"
    )
    fitted, _ = run_grids(inputs, run.rows, grids, run.folds, replace(settings, jobs=1))
    return replace(run, baselines=tuple(System(s.name, s.pipeline, s.tested) for s in fitted))


def count_cores(jobs: int | None = None) -> int:
    """Polars knows how many cores this process may use, a container's quota included."""
    return jobs or pl.thread_pool_size()


def _make_settings(
    rows: Rows, task: TrainingTask, metrics: MetricSet, options: RunOptions
) -> EngineSettings:
    classes, positive = rows.target.classes, rows.target.positive
    context = Task(
        classes, options.seed, positive if classes else None, directives=rows.source.directives
    )
    return EngineSettings(
        context, task.fold_type, Tuning(metrics.primary), count_cores(options.jobs)
    )


def _text_only(source: Source) -> Source:
    """Mark the columns beside a text as ignored, since no pipeline reads them."""
    if "text" not in source.roles:
        return source
    roles = dict(source.roles)
    kinds = ("numeric", "categorical", "free text", "ignored")
    ignored = tuple(name for kind in kinds for name in roles.pop(kind, ()))
    return replace(source, roles=roles | ({"ignored": ignored} if ignored else {}))


def _select_columns(frame: pl.DataFrame, names: Sequence[str], source: str) -> pl.DataFrame:
    """Select these columns as text, under the names as the user typed them."""
    return pl.DataFrame(
        {n: frame[require_column(n, frame.columns, source)].cast(pl.String) for n in names}
    )
