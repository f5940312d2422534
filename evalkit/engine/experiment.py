"""Data, pipelines and options, checked and ready to run. Every command that trains starts here."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from evalkit.analysis.checks.leakage import giveaways, reads_columns
from evalkit.api import catalogue
from evalkit.api.keywords import cores
from evalkit.api.positive import positive_class
from evalkit.builtin.splitters import Stratified
from evalkit.core.component import blame
from evalkit.core.dataset import Dataset, Source
from evalkit.core.duplicates import rows_of
from evalkit.core.errors import UsageError, suggestion
from evalkit.core.options import IntervalOptions, ReadOptions, RunOptions, SplitOptions, pick
from evalkit.core.progress import progress
from evalkit.core.run import Fold, Provenance, Rows, Run
from evalkit.engine.scheduler import Settings, run_plans
from evalkit.engine.splitting import folds_of, given_fold, population
from evalkit.engine.tuning import Tuning
from evalkit.io.datasets import load_dataset
from evalkit.pipeline.defaults import lineup
from evalkit.pipeline.planning import PipelineGrid, plan, whole
from evalkit.pipeline.registry import Registry
from evalkit.pipeline.splitter_options import splitter_of
from evalkit.pipeline.steps import Step, steps
from evalkit.pipeline.syntax import split_name
from evalkit.plugin import Metric, Splitter, Task

BASELINES = ("majority", "random")


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    rows: Rows
    plans: tuple[PipelineGrid, ...]
    baselines: tuple[PipelineGrid, ...]
    splitter: Splitter | None
    metric: Metric
    metrics: Sequence[Metric]
    settings: Settings

    @classmethod
    def of(
        cls,
        options: Mapping[str, Any],
        *,
        default_split: str = "stratified",
        columns: Iterable[str] = (),
        apart: Iterable[str] = (),
    ) -> Self:
        """The run keeps the named `columns`, and those set `apart`, which are not features."""
        if "data" not in options:
            raise UsageError("Give the data: a file, a folder or example:tickets.")
        running, scoring = pick(RunOptions, options), pick(IntervalOptions, options)
        reading, splitting = pick(ReadOptions, options), pick(SplitOptions, options)
        registry = catalogue.registry(running.plugin)
        metric, metrics = catalogue.metrics(registry, scoring.metric)
        splitter = splitter_of(splitting, registry, default_split)
        written = _written(options.get("pipelines", ()), registry)

        apart = [*apart, *(splitter.reads if splitter else ())]
        dataset = load_dataset(
            options["data"],
            replace(reading, ignore=(*reading.ignore, *apart)),
            registry,
            test=splitting.test,
            unlabelled=options.get("on"),
        )
        probabilities = metric.needs == "probabilities"
        written = written or _written(lineup(dataset.inputs, probabilities=probabilities), registry)
        plans, baselines = (
            tuple(plan(name, each, dataset.inputs, registry) for name, each in named.items())
            for named in (written, _written(BASELINES, registry))
        )

        directives, training = dataset.source.directives, dataset.labels[: dataset.test_start]
        positive = positive_class(dataset.classes, training, scoring.positive, directives)
        task = Task(dataset.classes, running.seed, positive, directives=directives)
        for each in plans:
            _check(each, task, metric)
        settings = Settings(
            task, Tuning(metric, Stratified()), cores(options), options.get("cluster")
        )
        if not any(reads_columns(each, dataset) for each in plans):
            dataset = replace(dataset, source=_text_only(dataset.source))
        sliced = options.get("slice", ())
        rows = rows_of(_with_columns(dataset, [*columns, *apart, *sliced]))
        return cls(dataset, rows, plans, baselines, splitter, metric, metrics, settings)

    @property
    def modules(self) -> list[str]:
        """Those that the components in use come from."""
        used = [each for plan in self.plans for each in plan.candidates[0].components]
        return [each.module for each in [*used, *filter(None, [self.splitter])]]

    def folds(self) -> tuple[Fold, ...]:
        if self.dataset.test_start is not None:
            return (given_fold(len(self.rows), self.dataset.test_start),)
        assert self.splitter is not None
        return folds_of(self.splitter, population(self.rows), self.settings.task.seed)

    def run(self, folds: Sequence[Fold], **settings: Any) -> Run:
        plans, task = (*self.plans, *self.baselines), self.settings.task
        with progress("Fitting", len(plans) * len(folds)) as advance:
            chosen = replace(self.settings, progress=advance, **settings)
            systems, findings = run_plans(self.dataset.inputs, self.rows, plans, folds, chosen)
        split = (
            (self.splitter.display_name, str(self.splitter)) if self.splitter else ("test", None)
        )
        assert task.positive is not None
        return Run(
            self.rows,
            tuple(folds),
            systems[: len(self.plans)],
            systems[len(self.plans) :],
            task.positive,
            Provenance(split[0], task.seed, split[1]),
            self.dataset.findings + giveaways(self.dataset, self.rows.units, self.plans) + findings,
        )


def _written(pipelines: Any, registry: Registry) -> dict[str, list[Step]]:
    """Each system's steps, under its name."""
    if isinstance(pipelines, Mapping):
        specs = [(str(name), spec) for name, spec in pipelines.items()]
    else:
        listed = pipelines if isinstance(pipelines, list | tuple) else [pipelines]
        specs = [split_name(each) if isinstance(each, str) else ("", each) for each in listed]
    parsed = [(name, _parsed(spec, registry)) for name, spec in specs]
    named = [(name or _name(each), each) for name, each in parsed]
    for name, times in Counter(name for name, _ in named).items():
        if times > 1:
            raise UsageError(
                f"{times} systems are called {name!r}. Name each: 'name=pipeline', or in Python "
                "a dict of names and pipelines."
            )
    return dict(named)


def _parsed(spec: Any, registry: Registry) -> list[Step]:
    try:
        return whole(steps(spec, registry))
    except UsageError:
        if isinstance(spec, str) and (os.path.isfile(spec) or spec.startswith("example:")):  # noqa: PTH113
            raise UsageError(
                f"{spec} is data, not a pipeline. DATA comes first, and is one argument. Give a "
                "test set with --test FILE, a file per class as a=a.txt,b=b.txt, and files of "
                "predictions with --predictions."
            ) from None
        raise


def _text_only(source: Source) -> Source:
    """The columns beside a text are ignored where no pipeline reads them."""
    if "text" not in source.roles:
        return source
    roles = dict(source.roles)
    kinds = ("numeric", "categorical", "free text", "ignored")
    ignored = tuple(name for kind in kinds for name in roles.pop(kind, ()))
    return replace(source, roles=roles | ({"ignored": ignored} if ignored else {}))


def _name(written: Sequence[Step]) -> str:
    return "+".join(step.component.display_name.rpartition(".")[2] for step in written)


def _check(plan: PipelineGrid, task: Task, metric: Metric) -> None:
    for classifier in dict.fromkeys(each.classifier for each in plan.candidates):
        with blame(classifier, UsageError):
            classifier.check(task)
            if metric.needs == "probabilities" and not classifier.probabilities:
                raise ValueError(
                    f"it gives no probabilities, which {metric.name} needs. Use roc_auc, or a "
                    "classifier such as logistic."
                )


def _with_columns(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """Only these named columns, matched in any case."""
    known = {name.casefold(): name for name in dataset.columns.columns}
    known |= {name: name for name in dataset.columns.columns}
    kept = {}
    for name in names:
        found = known.get(name) or known.get(name.casefold())
        if found is None:
            raise UsageError(
                f"There is no column {name!r}. {suggestion(name, dataset.columns.columns)}"
            )
        kept[name] = dataset.columns[found].cast(pl.String)
    return replace(dataset, columns=pl.DataFrame(kept))
