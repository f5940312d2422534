"""How the experiment was done: in two lines, in a paragraph for a paper, and as a command."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalkit.analysis.classification.evaluation import Diagnosis
from evalkit.core.run import Run
from evalkit.metrics import Metric
from evalkit.report import numbers
from evalkit.report.blocks import Block, Bullets, Code, Extent, Heading, Paragraph

OF_POSITIVE = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Method:
    split: str
    rule: str
    """How intervals and tests were computed."""
    metric: Metric
    level: float
    extra: str = ""
    """Sentences for the paragraph only."""


def of_comparison(result: Diagnosis) -> Method:
    return Method(_split(result), result.method, result.decisive, result.level)


def closing(run: Run, method: Method, extent: Extent) -> Iterator[Block]:
    if extent.details:
        yield Heading("Method")
    if extent.paper:
        yield Paragraph(paragraph(run, method))
    lines = [_data(run)]
    if not extent.paper:
        lines.append(f"Method: {method.split}, seed {run.provenance.seed}; {method.rule}.")
    if extent.details:
        lines += [f"{each.name}: {each.pipeline}" for each in run.systems]
    yield Bullets(lines)
    if extent.details and run.provenance.command:
        yield Paragraph("To make this again:")
        yield Code(run.provenance.command)


def paragraph(run: Run, method: Method) -> str:
    rows, names = run.rows, [each.name for each in run.systems if not each.error]
    subject = numbers.together(names, 8) if names else "no system"
    related = ""
    if rows.units is not None:
        kind = "Copies of a row" if rows.groups is None else "The rows of a group"
        related = f" {kind} were not counted as independent."
    fitted = ""
    if any(each.fits for each in run.systems):
        tuned = any(fit.tuned for each in run.systems for fit in each.fits)
        fitted = f" All fitting{' and tuning' * tuned} used training rows only."
    libraries = [f"{name} {version}" for name, version in run.provenance.versions.items()]
    return (
        f"We evaluated {subject} by {method.metric.title} on {len(rows):,} rows of "
        f"{len(rows.classes):,} classes, with {method.split} (seed {run.provenance.seed})."
        f"{method.extra}{fitted} Intervals are at the {numbers.level(method.level)} level, and "
        f"tests are two-sided: {method.rule}.{related}"
        + (f" Software: {', '.join(libraries)}." if libraries else "")
    )


def _data(run: Run) -> str:
    rows, source = run.rows, run.rows.source
    facts = [source.name, f"{len(rows):,} rows", f"{len(rows.classes):,} classes"]
    facts.append(f"positive {rows.classes[run.positive]!r}")
    taken = [_columns(role, names) for role, names in source.roles.items()]
    return f"Data: {', '.join(facts)}." + f" Columns: {', '.join(taken)}." * bool(taken)


def _columns(role: str, names: Sequence[str]) -> str:
    if len(names) > 3:
        return f"{len(names):,} {role}"
    return role if list(names) == [role] else f"{numbers.together(names)} ({role})"


def _split(result: Diagnosis) -> str:
    run, first = result.run, result.run.folds[0]
    repeats = f" × {result.repeats} repeats" * (result.repeats > 1)
    if result.folds > 1:
        return f"{result.folds:,} {run.provenance.split} folds{repeats}"
    tested = f"{len(first.test):,} test rows"
    if run.rows.source.test_name:
        tested += f" from {run.rows.source.test_name}"
    if not first.train_size:
        return tested
    kind = "" if run.rows.source.test_name else f"a {run.provenance.split} of "
    return f"{kind}{first.train_size:,} training and {tested}{repeats}"
