"""What every section of a report has in common."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.intervals_and_tests import Measured
from evalkit.analysis.scores import ScoredSystem
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Undefined
from evalkit.report.blocks import Axis, Block, Paragraph, ReportScope
from evalkit.report.names import SystemNames

ResultT = TypeVar("ResultT")
EvaluationT = TypeVar("EvaluationT", bound=Evaluation)
JsonDict: TypeAlias = dict[str, Any]
DIFFERENCE_HEADERS = ("Difference", "CI", "Adjusted p")


@dataclass(frozen=True)
class Section(Generic[ResultT]):
    """Puts a part of a result into words and into JSON. It computes no statistic."""

    result: ResultT
    heading: ClassVar[str | None] = None
    """Shown above its blocks in a detailed report."""

    def blocks(self, scope: ReportScope) -> Iterable[Block]:
        return ()

    def data(self, details: bool) -> JsonDict:
        """Return its share of the JSON. Shares are merged by key, and lists item by item."""
        return {}


class EvaluationSection(Section[EvaluationT]):
    """A section about the systems of an evaluation. It is left out if none of them finished."""

    @cached_property
    def names(self) -> SystemNames:
        return SystemNames([system.name for system in self.result.ranked])

    def blocks(self, scope: ReportScope) -> Iterable[Block]:
        return self.system_blocks(scope) if self.result.ranked else ()

    def system_blocks(self, scope: ReportScope) -> Iterable[Block]:
        return ()

    def for_each_system(
        self, data: Callable[[ScoredSystem], JsonDict], failed: JsonDict
    ) -> JsonDict:
        """Build `systems` and `baselines`, with an item for each, failed or not."""
        result = self.result
        scored = {id(each.system): each for each in (*result.systems, *result.baselines)}
        groups = {"systems": result.run.systems, "baselines": result.run.baselines}
        return {
            key: [data(scored[id(each)]) if id(each) in scored else failed for each in systems]
            for key, systems in groups.items()
        }

    def includes_costly_json(self, details: bool) -> bool:
        """Whether the JSON gets the costly parts, which a large run has only with `details`."""
        run = self.result.run
        predictions = sum(len(fold.test) for fold in run.folds) * len(run.systems)
        intervals = (len(run.folds) + 10) * len(run.systems) * (len(run.target.classes) + 4)
        return details or (predictions <= 50_000 and intervals <= 1_500)


def estimate_data(value: Measured) -> JsonDict:
    if isinstance(value, Undefined):
        return {"value": None, "low": None, "high": None, "method": None, "reason": value.reason}
    return asdict(value)


def estimates_data(values: Mapping[str, Measured]) -> JsonDict:
    return {name: estimate_data(value) for name, value in values.items()}


def change_data(pair: Comparison) -> JsonDict:
    difference = estimate_data(pair.difference)
    return {"difference": difference, "p": pair.p, "p_adjusted": pair.p_adjusted}


def difference_axis(metric: Metric) -> Axis:
    unit = ", in points" if metric.percent else ""
    return Axis(f"Difference in {metric.title}{unit}", metric.percent, mark="")


def verdict_blocks(sentences: Sequence[str]) -> Iterator[Block]:
    yield Paragraph(sentences[0], strong=True)
    if sentences[1:]:
        yield Paragraph(" ".join(sentences[1:]))
