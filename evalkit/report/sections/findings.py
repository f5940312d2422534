"""The findings: what undermines the verdict, each with its consequence in numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import singledispatch
from typing import Any

from evalkit.analysis.checks.overlap import SYSTEMS_QUOTED, LargeCluster, Overlap
from evalkit.analysis.checks.statistics import BaselineNotBeaten, Caveat
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.transfer import Transfer
from evalkit.core.dataset import Finding
from evalkit.metrics.base import Metric
from evalkit.report import numbers
from evalkit.report.blocks import Block, Bullets, ReportScope
from evalkit.report.names import capitalize, join_names
from evalkit.report.sections.base import JsonDict, Section

CLASS_METRIC_CAVEAT = (
    "A class's precision and recall describe these fitted models. With other training rows they "
    "could move further than their confidence intervals suggest."
)
_CAVEATS = {
    "class_metric_of_these_models": CLASS_METRIC_CAVEAT,
    "folds_not_ranked": "{metric} leaves out {count:,} of the folds ({rows:,} rows), whose test "
    "rows all have one class: scores are ranked only within a fold.",
    "few_rows_to_rank": "The rarer class has only {rows} test rows. With so few, confidence "
    "intervals for {metric} miss the true value more often than they should.",
    "small_classes_flattered": "With {count:,} classes, typically of {rows:.0f} rows, stratified "
    "folds match training to test more closely than new data would. Accuracy can be up to 5 "
    "points too high, for all systems; --split shuffled avoids that.",
    "narrow_f1_win": "A win in {metric} is narrow. For unstable learners such as deep trees, this "
    "test names a false winner more often than its p-value says.",
    "test_ignores_training": "--significance {test} uses only the first repeat's pooled rows and "
    "ignores variation from training, so it names false winners more often than its p-value says.",
    "test_ignores_groups": "McNemar's test treats {rows:,} rows as independent, but they form "
    "{count:,} groups, so its p-value may be too small.",
}


class Findings(Section[Any]):
    """The failed systems and the findings, of any result that has `findings`."""

    def blocks(self, scope: ReportScope) -> Iterator[Block]:
        systems = self.result.run.systems if hasattr(self.result, "run") else ()
        items = [f"{system.name} failed: {system.error}" for system in systems if system.error]
        items += [finding.message for finding in self._findings() if self.is_shown(finding)]
        if items:
            yield Bullets(items, warning=True)

    def is_shown(self, finding: Finding) -> bool:
        return True

    def data(self, details: bool) -> JsonDict:
        return {"findings": list(map(asdict, self._findings()))}

    def _findings(self) -> list[Finding]:
        return [describe(found, self.result) for found in self.result.findings]


class ComparisonFindings(Findings):
    def is_shown(self, finding: Finding) -> bool:
        """The verdict on a single system already says whether it beats the baseline."""
        return finding.code != "baseline_not_beaten" or len(self.result.ranked) != 1


@singledispatch
def describe(found: object, result: Any) -> Finding:
    """Put a check's numbers into words. Each kind of finding registers its own function."""
    assert isinstance(found, Finding), found
    return found


@describe.register
def _caveat(found: Caveat, result: Evaluation) -> Finding:
    context = {"metric": result.metric.title, "test": result.options.significance}
    return Finding(found.code, _CAVEATS[found.code].format(**asdict(found), **context))


@describe.register
def _baseline(found: BaselineNotBeaten, result: Evaluation) -> Finding:
    gains, percent = found.gains, result.metric.percent
    gaps = [
        f"{gain.a} {numbers.interval(gain.difference, percent)}{numbers.points(percent)}"
        for gain in gains[:SYSTEMS_QUOTED]
    ]
    return Finding(
        "baseline_not_beaten",
        f"{join_names([gain.a for gain in gains])} {'are' if gains[1:] else 'is'} not shown to "
        f"beat the {gains[0].b} baseline, which ignores the input. Plausible difference in "
        f"{result.metric.title}: {'; '.join(gaps)}.",
    )


@describe.register
def _overlap(found: Overlap, result: Evaluation | Transfer) -> Finding:
    has, are = ("have", "are") if found.rows > 1 else ("has", "is")
    exact = f" ({found.exact:,} exactly, the rest nearly)" if found.exact < found.rows else ""
    predicate = {
        "copies_in_training": f"{has} a duplicate in the training rows{exact}.",
        "groups_in_training": f"{are} from a group that is in the training rows too.",
        "repeated_rows": f"{has} the same features as a training row. That may be chance; if "
        "they are duplicates, remove them.",
    }[found.code]
    scores = describe_scores(found.scores, "on those and on the rest", result.metrics.primary)
    rows = f"{found.rows:,} of the {found.tested:,} test rows"
    return Finding(found.code, f"{rows} {predicate}{scores}")


@describe.register
def _large_cluster(found: LargeCluster, result: Evaluation) -> Finding:
    rows = result.run.rows
    return Finding(
        "large_cluster",
        f"{found.rows:,} of the {len(rows):,} rows are duplicates of row "
        f"{rows.positions[found.first]} (from 0). They count as one observation, which unbalances "
        "the splits and widens the confidence intervals. If they are equal by chance, add "
        "--independent duplicates.",
    )


def describe_scores(
    scores: Mapping[str, Sequence[float | None]], where: str, metric: Metric
) -> str:
    """Return a sentence with some systems' scores on subsets of the test rows."""

    def show(value: float | None) -> str:
        return "undefined" if value is None else numbers.score(value, metric.percent)

    parts = [f"{name} {' and '.join(map(show, values))}" for name, values in scores.items()]
    return f" {capitalize(metric.title)} {where}: {'; '.join(parts)}." if parts else ""
