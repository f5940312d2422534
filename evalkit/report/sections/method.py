"""How the experiment was done: in two lines, in a paragraph for a paper, and as a command."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Self

from evalkit.analysis.design import Design, SplitLayout
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.intervals_and_tests import variance_method
from evalkit.core.run import Rows, Run, System
from evalkit.metrics.base import Metric, MetricSet
from evalkit.report import numbers
from evalkit.report.blocks import Block, Bullets, Code, Paragraph, ReportScope
from evalkit.report.names import join_names
from evalkit.report.sections.base import JsonDict, Section


@dataclass(frozen=True)
class Method(Section[Run]):
    heading = "Method"

    metrics: MetricSet
    level: float
    layout: SplitLayout
    split: str
    """The splits, in a phrase."""
    inference: str
    """How confidence intervals and tests were computed, in a phrase."""
    extra: str = ""
    """Further sentences for the methods paragraph."""

    @classmethod
    def of(cls, result: Evaluation, extra: str = "") -> Self:
        inference = describe_inference(result.design, result.metric)
        pairs = result.comparisons if result.run.systems[1:] else result.gains.values()
        tests = sorted({pair.test for pair in pairs if pair.p is not None})
        if result.options.significance and tests:
            inference = f"{' and '.join(tests)} for pairs; otherwise {inference}"
        inference += "; Holm over all pairs" if len(result.comparisons) > 1 else ""
        layout = result.design.layout
        split = _describe_split(result.run, layout)
        return cls(result.run, result.metrics, result.level, layout, split, inference, extra)

    def blocks(self, scope: ReportScope) -> Iterator[Block]:
        run, lines = self.result, [_describe_data(self.result.rows)]
        if scope.paper:
            yield Paragraph(self._paragraph())
        else:
            lines.append(f"Method: {self.split}, seed {run.provenance.seed}; {self.inference}.")
        if scope.details:
            lines += [f"{system.name}: {system.pipeline}" for system in run.systems]
        yield Bullets(lines)
        if scope.details and run.provenance.command:
            yield Paragraph("To reproduce this:")
            yield Code(run.provenance.command)

    def data(self, details: bool) -> JsonDict:
        run, target, source = self.result, self.result.target, self.result.rows.source
        data: JsonDict = {"rows": len(target)}
        if target.classes:
            data["classes"] = dict(zip(target.classes, target.support.tolist(), strict=True))
            data["positive"] = target.classes[target.positive]
        return {
            "task": target.task,
            "data": data,
            "source": {"name": source.name, "test": source.test_name, "columns": source.roles},
            "design": {
                "split": run.provenance.split,
                "folds": self.layout.folds,
                "repeats": len(self.layout.repeats),
                "seed": run.provenance.seed,
                "level": self.level,
                "method": self.inference,
            },
            "methods": self._paragraph(),
            "metric": self.metrics.primary_name,
            "systems": list(map(_system_data, run.systems)),
            **({"baselines": list(map(_system_data, run.baselines))} if run.baselines else {}),
        }

    def _paragraph(self) -> str:
        run, rows = self.result, self.result.rows
        names = [system.name for system in run.systems if not system.error]
        classes = f" of {len(run.target.classes):,} classes" if run.target.classes else ""
        text = (
            f"We evaluated {join_names(names, 8) if names else 'no system'} by "
            f"{self.metrics.title} on {len(rows):,} rows{classes}, with {self.split} "
            f"(seed {run.provenance.seed}).{self.extra}"
        )
        if fits := [fit for system in run.systems for fit in system.fits]:
            tuning = " and hyperparameter tuning" if any(fit.tuned for fit in fits) else ""
            text += f" All fitting{tuning} used training rows only."
        level = numbers.level(self.level)
        text += f" Confidence intervals are at the {level} level, and tests are "
        text += f"two-sided: {self.inference}."
        if rows.clusters is not None:
            related = "Duplicate rows" if rows.groups is None else "The rows of a group"
            text += f" {related} were not treated as independent."
        libraries = [f"{name} {version}" for name, version in run.provenance.versions.items()]
        return f"{text} Software: {', '.join(libraries)}." if libraries else text


def describe_inference(design: Design, metric: Metric) -> str:
    method, layout = variance_method(design, metric), design.layout
    if layout.compares_algorithms:
        floor = ", never below the group jackknife" if design.clustered and layout.folds > 1 else ""
        return f"{method}{floor} (Nadeau–Bengio correction, t on {design.df:,.0f} df)"
    if design.clustered:
        method = f"{method} over {design.samples[0].cluster_count:,} groups"
    elif design.independent and metric.is_accuracy:
        method = "Wilson, mid-p McNemar and Tango"
    elif metric.interval == "wilson":
        method = f"Wilson and the {method}"
    return f"{method} on {'one test set' if layout.kind == 'one' else 'the pooled test rows'}"


def _system_data(system: System) -> JsonDict:
    identity = {"name": system.name, "pipeline": system.pipeline}
    return identity | {"seconds": asdict(system.seconds), "error": system.error}


def _describe_data(rows: Rows) -> str:
    facts, target = [rows.source.name, f"{len(rows):,} rows"], rows.target
    if target.classes:
        facts.append(f"{len(target.classes):,} classes")
        facts.append(f"positive {target.classes[target.positive]!r}")
    roles = [_describe_columns(role, names) for role, names in rows.source.roles.items()]
    return f"Data: {', '.join(facts)}." + (f" Columns: {', '.join(roles)}." if roles else "")


def _describe_columns(role: str, names: Sequence[str]) -> str:
    if len(names) > 3:
        return f"{len(names):,} {role}"
    return role if list(names) == [role] else f"{join_names(names)} ({role})"


def _describe_split(run: Run, layout: SplitLayout) -> str:
    first, splitter, test_name = run.folds[0], run.provenance.split, run.rows.source.test_name
    repeats = f" × {len(layout.repeats)} repeats" if len(layout.repeats) > 1 else ""
    if layout.kind == "folds":
        kind = "" if splitter == "predictions" else f"{splitter} "
        return f"{layout.folds:,}-fold {kind}cross-validation{repeats}"
    if layout.folds > 1:
        return f"{layout.folds:,} {splitter} folds{repeats}"
    tested = f"{len(first.test):,} test rows" + (f" from {test_name}" if test_name else "")
    if not first.train_size:
        return tested
    kind = "" if test_name else f"a {splitter} of "
    return f"{kind}{first.train_size:,} training and {tested}{repeats}"
