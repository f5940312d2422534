"""An experiment: data, pipelines and splits, checked and ready to run."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import Dataset, Finding, Inputs
from evalkit.core.errors import UsageError
from evalkit.core.options import ClusterOptions, RunOptions, SplitOptions, TrainOptions
from evalkit.core.progress import progress
from evalkit.core.run import Fold, Provenance, Rows, Run, System
from evalkit.core.target import Target
from evalkit.engine.inner_folds import InnerSplitter
from evalkit.engine.provenance import add_provenance, hash_data
from evalkit.engine.scheduler import Scheduler
from evalkit.engine.splitting import (
    adapt_default_splitter,
    make_folds,
    make_test_fold,
    to_population,
)
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.io.clusters.rows import GROUPED_BY_ID, make_rows
from evalkit.io.column_names import require_column
from evalkit.io.datasets import load_dataset
from evalkit.metrics.base import Metric, MetricSet
from evalkit.pipeline.from_options import as_list, find_metrics, make_splitter, parse_pipelines
from evalkit.pipeline.planning import PipelineGrid, make_grid, report_unread_columns
from evalkit.pipeline.registry import Registry
from evalkit.plugin.fit_context import Task
from evalkit.plugin.readers import Table
from evalkit.plugin.splitters import Population, Splitter


class TrainingTask(ABC):
    """What the engine needs to know of a task. `evalkit.tasks` has the implementations."""

    target_type: ClassVar[type[Target]]
    fold_type: ClassVar[type[TrainingFold]] = TrainingFold
    metrics: ClassVar[Sequence[type[Metric]]]
    """The metrics in every report. The first is the default primary metric."""
    baselines: ClassVar[Sequence[Any]]
    """Pipelines that ignore the input. By default, gains are over the first with a score."""

    @abstractmethod
    def read_target(
        self, tables: Sequence[Table], column: str, given: Collection[str]
    ) -> tuple[Target, Sequence[Finding]]:
        """Read the label column of the training table and of any test table, end to end.

        `given` names the options that the user set, such as `task`.
        """

    @abstractmethod
    def default_pipelines(self, inputs: Inputs, metric: Metric) -> Sequence[str]:
        """Return the pipelines to compare when the user names none."""

    def set_positive(
        self, target: Target, asked: object, training: slice | Codes = np.s_[:]
    ) -> Target:
        """Apply `--positive`, or choose its default from the training rows."""
        if asked is not None:
            raise UsageError(f"--positive does not apply to {self.target_type.task}.")
        return target

    def check_features(
        self, dataset: Dataset, clusters: Codes | None, folds: Sequence[Fold]
    ) -> Sequence[Finding]:
        """Check the columns that pipelines read. A run does not keep them, so it is done here."""
        return ()


@dataclass(frozen=True)
class Experiment:
    """The checked data, pipelines and splitter of a command that fits pipelines."""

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
        read_target = partial(task.read_target, given=options.given)
        dataset = load_dataset(
            options.data, reading, registry, read_target, splitting.test, unlabelled
        )
        inputs, source = dataset.inputs, dataset.source
        named = named or parse_pipelines(task.default_pipelines(inputs, metrics.primary), registry)
        grids = [make_grid(name, steps, inputs, registry) for name, steps in named.items()]
        baselines = _make_baselines(task, inputs, registry)
        asked = source.directives.get("pos-label") if options.positive is None else options.positive
        target = task.set_positive(dataset.target, asked, np.s_[: dataset.test_start])
        dataset = replace(dataset, target=target)
        # Each domain is split within itself, so it is no group, whatever its name.
        grouping = replace(options, independent=(*options.independent, *filter(None, [domain])))
        rows, groupings = make_rows(_keep_read_columns(dataset, grids), grouping)
        columns = _select_columns(dataset.columns, [*not_features, *slices], source.name)
        findings = (*dataset.findings, *report_unread_columns(grids, inputs), *groupings)
        dataset = replace(dataset, columns=columns, findings=findings)
        rows = replace(rows, columns=columns)
        splitter = adapt_default_splitter(splitter, splitting, rows)
        for grid in grids:
            grid.check(_make_context(rows, options.seed), metrics.primary)
        return cls(options, task, dataset, rows, grids, baselines, splitter, metrics)

    @property
    def context(self) -> Task:
        """What components are told about the data and the run."""
        return _make_context(self.rows, self.options.seed)

    def split(self) -> tuple[Fold, ...]:
        if self.dataset.test_start is not None:
            return (make_test_fold(len(self.rows), self.dataset.test_start),)
        return self.make_folds(to_population(self.rows))

    def make_folds(self, population: Population) -> tuple[Fold, ...]:
        assert self.splitter is not None
        inferred = [each.message for each in self.dataset.findings if each.code == GROUPED_BY_ID]
        try:
            return make_folds(
                self.splitter, population, self.options.seed, whole_groups=not inferred
            )
        except UsageError as error:
            raise UsageError(" ".join([str(error), *inferred])) from error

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
        options, dataset, splitter = self.options, self.dataset, self.splitter
        self._check_positive(folds)
        count, guesses = len(self.grids), self.baselines if baselines else ()
        digest = hash_data(self.rows, dataset.inputs) if checkpoints else None
        scheduler = Scheduler(
            dataset.inputs,
            self.rows,
            folds,
            self.context if self._is_positive_named else replace(self.context, positive=None),
            self.task.fold_type,
            self.metrics.primary,
            self._inner_splitter(),
            jobs=count_cores(options.jobs),
            cluster=options.cluster if isinstance(options, ClusterOptions) else None,
            train_scores=train_scores,
            keep=keep,
            checkpoints=checkpoints,
            data_hash=digest,
        )
        with progress("Fitting", (count + len(guesses)) * len(folds)) as advance:
            systems, findings = scheduler.run(self.grids, guesses, advance)
        if any(grid.reads_columns(dataset.inputs) for grid in self.grids):
            findings = (*self.task.check_features(dataset, self.rows.clusters, folds), *findings)
        name, text = (splitter.display_name, str(splitter)) if splitter else ("test", None)
        provenance = Provenance(name, options.seed, text, digest)
        findings = (*dataset.findings, *findings)
        return Run(self.rows, tuple(folds), systems[:count], systems[count:], provenance, findings)

    @property
    def _is_positive_named(self) -> bool:
        return "pos-label" in self.rows.source.directives or self.options.positive is not None

    def _check_positive(self, folds: Sequence[Fold]) -> None:
        """Refuse to look for the user's keywords in one class here, and in another there."""
        target, classifiers = self.rows.target, (g.candidates[0].classifier for g in self.grids)
        rule = next((c for c in classifiers if getattr(c, "fixed_features", False)), None)
        if rule is None or self._is_positive_named:
            return
        for fold in folds:
            if (
                other := self.task.set_positive(target, None, fold.train).positive
            ) != target.positive:
                raise UsageError(
                    f"{rule.display_name} needs the positive class, which could be "
                    f"{target.classes[target.positive]!r} or {target.classes[other]!r}. Name it "
                    "with --positive."
                )

    def _inner_splitter(self) -> InnerSplitter:
        rows = to_population(self.rows)
        columns = rows.columns.select(self.splitter.reads if self.splitter else ())
        return InnerSplitter(self.splitter, rows.groups, rows.units, columns)

    def add_provenance(self, run: Run, command: str, pipelines: Any) -> Run:
        """Record the command that reproduces the run, and the versions of the code it used."""
        if isinstance(pipelines, Mapping):
            pipelines = [f"{k}={v}" if isinstance(v, str) else v for k, v in pipelines.items()]
        arguments = [self.options.data, *as_list(pipelines)]
        used = [component for grid in self.grids for component in grid.candidates[0].components]
        used += [self.splitter] if self.splitter else []
        return add_provenance(run, command, arguments, self.options, used)


def add_baselines(run: Run, task: TrainingTask, metrics: MetricSet, options: RunOptions) -> Run:
    """Fit the task's baselines for a run of imported predictions."""
    inputs = Inputs(len(run.rows))
    grids = _make_baselines(task, inputs, Registry())
    scored = any(system.tested[0].scores for system in run.systems)
    context = _make_context(run.rows, options.seed)
    scheduler = Scheduler(inputs, run.rows, run.folds, context, task.fold_type, metrics.primary)
    fitted, _ = replace(scheduler, keep=None if scored else "labels").run((), grids)
    return replace(run, baselines=tuple(System(s.name, s.pipeline, s.tested) for s in fitted))


def count_cores(jobs: int | None = None) -> int:
    """Return `jobs`, or else the usable cores. Polars' count respects a container's quota."""
    return jobs or pl.thread_pool_size()


def _make_baselines(task: TrainingTask, inputs: Inputs, registry: Registry) -> list[PipelineGrid]:
    named = parse_pipelines(task.baselines, registry)
    return [make_grid(name, steps, inputs, registry) for name, steps in named.items()]


def _make_context(rows: Rows, seed: int) -> Task:
    positive = rows.target.positive if rows.target.classes else None
    return Task(rows.target.classes, seed, positive, directives=rows.source.directives)


def _keep_read_columns(dataset: Dataset, grids: Sequence[PipelineGrid]) -> Dataset:
    """Drop the columns beside a text, and mark them as ignored, if no pipeline reads them."""
    inputs, roles = dataset.inputs, dict(dataset.source.roles)
    if inputs.text is None or any(grid.reads_columns(inputs) for grid in grids):
        return dataset
    kinds = ("numeric", "categorical", "free text", "ignored")
    ignored = tuple(name for kind in kinds for name in roles.pop(kind, ()))
    source = replace(dataset.source, roles=roles | ({"ignored": ignored} if ignored else {}))
    return replace(dataset, inputs=replace(inputs, table=None), source=source)


def _select_columns(frame: pl.DataFrame, names: Sequence[str], source: str) -> pl.DataFrame:
    """Select these columns as text, under the names as the user typed them."""
    found = {name: frame[require_column(name, frame.columns, source)] for name in names}
    return pl.DataFrame(found).cast(pl.String)
