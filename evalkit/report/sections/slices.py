"""Where the differences between systems come from: slices of the data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.slices import Slice
from evalkit.metrics.base import Metric
from evalkit.report import numbers
from evalkit.report.blocks import Axis, Block, Bullets, Figure, ForestPlot, ReportScope, TableBlock
from evalkit.report.names import capitalize
from evalkit.report.sections.base import (
    DIFFERENCE_HEADERS,
    EvaluationSection,
    EvaluationT,
    JsonDict,
    change_data,
    difference_axis,
    estimates_data,
)
from evalkit.stats.results import Estimate

_SHOWN = 12
_WEAK_SHOWN = 5


@dataclass(frozen=True)
class SliceFamily:
    """Slices whose p-values are adjusted together."""

    noun: str
    slices: Sequence[Slice]
    metric: Metric

    def rows(self, pair: tuple[str, ...]) -> list[tuple[Slice, Comparison]]:
        return [(s, c) for s in self.slices for c in s.comparisons if (c.a, c.b) == pair]

    def by_p_value(self, pair: tuple[str, ...]) -> list[tuple[Slice, Comparison]]:
        """Return a pair's rows, with the smallest p-values first if there are many."""
        rows = self.rows(pair)
        return rows if len(rows) <= _SHOWN else sorted(rows, key=lambda r: (r[1].p is None, r[1].p))


class Slices(EvaluationSection[EvaluationT]):
    @property
    def heading(self) -> str:  # type: ignore[override]
        return "Where the difference comes from" if len(self.result.ranked) > 1 else "Slices"

    def families(self, scope: ReportScope) -> list[SliceFamily]:
        return [SliceFamily("slice", self.result.slices, self.result.metric)]

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        result, leader = self.result, self.result.ranked[0].name
        if not scope.details and not result.options.slice:
            return
        weak = sorted((s for s in result.slices if s.weak), key=lambda s: s.p_adjusted or 0)
        worse = f"has a worse {result.metrics.title}"
        worse = "is less accurate" if result.metrics.primary_name == "accuracy" else worse
        if warnings := [
            f"{leader} {worse} where {each.by} is {each.value} than on the other rows "
            f"(adjusted {numbers.p_equals(each.p_adjusted)})."
            for each in weak[:_WEAK_SHOWN]
        ]:
            yield Bullets(warnings)
        if len(result.ranked) == 1:
            yield from _one_system(result.slices, leader, result.metric, scope)
            return
        top_two = tuple(system.name for system in result.top_two)
        families = [family for family in self.families(scope) if family.slices]
        for family in families if scope.page else ():
            yield from _forest_plot(family, top_two)
        for family in families:
            decided = [(c.a, c.b) for each in family.slices for c in each.comparisons if c.winner]
            for pair in dict.fromkeys([top_two, *decided]):
                yield self._table(family, pair, scope)

    def data(self, details: bool) -> JsonDict:
        wanted = self.includes_costly_json(details) or self.result.options.slice
        return {"slices": list(map(slice_data, self.result.slices)) if wanted else None}

    def _table(self, family: SliceFamily, pair: tuple[str, ...], scope: ReportScope) -> TableBlock:
        noun, percent, short = family.noun, family.metric.percent, self.names.short
        shown = family.rows(pair)
        if noun != "slice":
            shown = family.by_p_value(pair)[: None if scope.page else _SHOWN]
        rows = []
        for each, comparison in shown:
            better = short(comparison.winner) if comparison.winner else numbers.BLANK
            cells = [numbers.score(each.scores[name], percent) for name in pair]
            cells += numbers.difference_cells(comparison, percent)
            rows.append([_label(each), better, f"{each.rows:,}", *cells])
        headers = [capitalize(noun), "Better", "Rows", *map(short, pair), *DIFFERENCE_HEADERS]
        note = f"p is adjusted over every {noun}, by Holm's method.{_length_note(family.slices)}"
        if len(rows) < len(family.slices):
            note = f"The {len(rows)} of {len(family.slices):,} with the smallest p-values. {note}"
        title = f"{capitalize(family.metric.title)} by {noun}: {' − '.join(pair)}"
        return TableBlock(title, headers, rows, labels=2, note=note)


def slice_data(each: Slice) -> JsonDict:
    return {
        "by": each.by,
        "value": each.value,
        "rows": each.rows,
        "scores": estimates_data(each.scores),
        "comparisons": [
            {"a": pair.a, "b": pair.b, **change_data(pair), "winner": pair.winner}
            for pair in each.comparisons
        ],
        "against_rest": {"p_adjusted": each.p_adjusted, "weak": each.weak},
    }


def _label(each: Slice) -> str:
    return each.value if each.by == "class" else f"{each.by}: {each.value}"


def _length_note(slices: Sequence[Slice]) -> str:
    return " Text length is in characters." if any(s.by == "text length" for s in slices) else ""


def _forest_plot(family: SliceFamily, pair: tuple[str, ...]) -> Iterator[Block]:
    rows = [
        (f"{_label(each)} ({each.rows:,} rows)", gap, comparison.winner is not None)
        for each, comparison in family.by_p_value(pair)[:_SHOWN]
        if isinstance(gap := comparison.difference, Estimate)
    ]
    count = len(family.slices)
    which = f": the {_SHOWN} of {count:,} with the smallest p-values" if count > _SHOWN else ""
    caption = f"{' − '.join(pair)}, by {family.noun}{which}. A filled mark has a winner."
    if rows:
        plot = ForestPlot(difference_axis(family.metric), rows)
        yield Figure(f"gap-by-{family.noun}", caption, plot)


def _one_system(
    slices: Sequence[Slice], name: str, metric: Metric, scope: ReportScope
) -> Iterator[Block]:
    if not slices:
        return
    title, percent = capitalize(metric.title), metric.percent
    weak_first = slices if len(slices) <= _SHOWN else sorted(slices, key=lambda each: not each.weak)
    marks = [
        (f"{_label(each)} ({each.rows:,} rows)", score, each.weak)
        for each in weak_first[:_SHOWN]
        if isinstance(score := each.scores[name], Estimate)
    ]
    if scope.page and marks:
        caption = f"{title} by slice. A filled mark is shown to be weaker than the other rows."
        yield Figure("slices", caption, ForestPlot(Axis(title, percent), marks, zero=False))
    rows = []
    for each in slices:
        score = each.scores[name]
        cells = numbers.score(score, percent, precise=True), numbers.interval(score, percent)
        rows.append([_label(each), f"{each.rows:,}", *cells, numbers.p(each.p_adjusted)])
    note = "p tests the score against that on the other rows, and is adjusted over every slice."
    headers = ["Slice", "Rows", title, "CI", "Adjusted p"]
    if all(each.p_adjusted is None for each in slices):
        note, headers, rows = "", headers[:-1], [row[:-1] for row in rows]
    yield TableBlock(f"{title} by slice", headers, rows, note=(note + _length_note(slices)).strip())
