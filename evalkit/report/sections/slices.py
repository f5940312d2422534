"""Where the gap between systems comes from: classes and slices."""

from collections.abc import Iterator, Sequence

from evalkit.analysis.classification.evaluation import Diagnosis
from evalkit.analysis.slices import Gap, Slice
from evalkit.metrics import Metric
from evalkit.metrics.classification import Recall
from evalkit.report import numbers
from evalkit.report.blocks import Block, Bullets, Extent, Figure, TableBlock
from evalkit.report.charts import Axis, ForestPlot
from evalkit.report.system_names import SystemNames
from evalkit.report.views.cells import NOTHING, capital, gap, interval, p, score
from evalkit.stats import Estimate

_FEW = 12
_WEAKEST = 5


def axis(metric: Metric) -> Axis:
    return Axis(
        f"Difference in {metric.title}{', in points' * metric.percent}", metric.percent, mark=""
    )


def gaps(result: Diagnosis, names: SystemNames, extent: Extent) -> Iterator[Block]:
    best, slices = result.ranked[0].system.name, result.by_slice
    weak = sorted((each for each in slices if each.weak), key=lambda each: each.p_adjusted or 0)
    if weak:
        yield Bullets(
            [
                f"{best} is less accurate where {each.by} is {each.value} than on the other rows "
                f"(adjusted {numbers.p_value(each.p_adjusted or 0)})."
                for each in weak[:_WEAKEST]
            ]
        )
    if len(result.ranked) == 1:
        yield from _alone(slices, best, result.decisive, extent)
        return
    leaders = tuple(system.name for system in result.leaders)
    families = {"slice": (slices, result.decisive)}
    if extent.details:
        families = {"class": (result.by_class, Recall()), **families}
    for noun, (family, metric) in families.items() if extent.page else ():
        if family:
            yield from _forest(noun, _of_pair(family, leaders), metric)
    for noun, (family, metric) in families.items():
        decided = [(g.a, g.b) for each in family for g in each.gaps if g.winner]
        for pair in dict.fromkeys([leaders, *decided] if family else []):
            yield _table(noun, _of_pair(family, pair), metric, names, extent)


def _label(each: Slice) -> str:
    return each.value if each.by == "class" else f"{each.by}: {each.value}"


def _of_pair(slices: Sequence[Slice], pair: tuple[str, ...]) -> list[tuple[Slice, Gap]]:
    return [(each, own) for each in slices for own in each.gaps if (own.a, own.b) == pair]


def _clearest(lines: Sequence[tuple[Slice, Gap]]) -> list[tuple[Slice, Gap]]:
    if len(lines) <= _FEW:
        return list(lines)
    return sorted(lines, key=lambda line: 2 if line[1].p is None else line[1].p)


def _table(
    noun: str,
    lines: Sequence[tuple[Slice, Gap]],
    metric: Metric,
    names: SystemNames,
    extent: Extent,
) -> TableBlock:
    a, b, percent = lines[0][1].a, lines[0][1].b, metric.percent
    whole = extent.page or noun == "slice"
    rows = [
        [
            _label(each),
            names.key(own.winner) if own.winner else NOTHING,
            f"{each.rows:,}",
            *(score(each.scores[name], percent) for name in (a, b)),
            gap(own.difference, percent),
            interval(own.difference, percent),
            p(own.p_adjusted),
        ]
        for each, own in (lines if noun == "slice" else _clearest(lines))[: None if whole else _FEW]
    ]
    headers = [capital(noun), "Better", "Rows", names.key(a), names.key(b)]
    note = f"p is adjusted over every {noun}, by Holm's method."
    if len(rows) < len(lines):
        note = f"The {len(rows)} clearest of {len(lines):,}. {note}"
    return TableBlock(
        f"{capital(metric.title)} by {noun}: {a} − {b}",
        [*headers, "Difference", "Interval", "Adjusted p"],
        rows,
        labels=2,
        note=note + _lengths([each for each, _ in lines]),
    )


def _lengths(slices: Sequence[Slice]) -> str:
    return " Text length is in characters." * any(each.by == "text length" for each in slices)


def _forest(noun: str, lines: Sequence[tuple[Slice, Gap]], metric: Metric) -> Iterator[Block]:
    rows = [
        (f"{_label(each)} ({each.rows:,} rows)", own.difference, own.winner is not None)
        for each, own in _clearest(lines)[:_FEW]
        if isinstance(own.difference, Estimate)
    ]
    some = f": the {_FEW} clearest of {len(lines):,}" * (len(lines) > _FEW)
    caption = f"{lines[0][1].a} − {lines[0][1].b}, by {noun}{some}. A filled mark has a winner."
    if rows:
        yield Figure(f"gap-by-{noun}", caption, ForestPlot(axis(metric), rows))


def _alone(slices: Sequence[Slice], name: str, metric: Metric, extent: Extent) -> Iterator[Block]:
    if not slices:
        return
    title, percent = capital(metric.title), metric.percent
    lowest = slices if len(slices) <= _FEW else sorted(slices, key=lambda each: not each.weak)
    marks = [
        (f"{_label(each)} ({each.rows:,} rows)", value, each.weak)
        for each in lowest[:_FEW]
        if isinstance(value := each.scores[name], Estimate)
    ]
    if extent.page and marks:
        caption = f"{title} by slice. A filled mark is shown to be weaker than the other rows."
        yield Figure("slices", caption, ForestPlot(Axis(title, percent), marks, zero=False))
    rows = [
        [
            _label(each),
            f"{each.rows:,}",
            score(each.scores[name], percent, precise=True),
            interval(each.scores[name], percent),
            p(each.p_adjusted),
        ]
        for each in slices
    ]
    note = "p tests accuracy against that on the other rows, and is adjusted over every slice."
    headers = ["Slice", "Rows", title, "Interval", "Adjusted p"]
    yield TableBlock(f"{title} by slice", headers, rows, note=note + _lengths(slices))
