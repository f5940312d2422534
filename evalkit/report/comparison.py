"""The report of a comparison: the verdict, what undermines it, the scores, and the method."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evalkit.analysis import Evaluation, wording
from evalkit.analysis.results import Comparison, Evaluated
from evalkit.report import classes
from evalkit.report.blocks import Block, Bullets, Paragraph, Table
from evalkit.report.cells import NOTHING, gap, interval, score
from evalkit.report.method import method
from evalkit.stats import Estimate

_SHORT_NAME = 16
_PAIRS = 10


def comparison(result: Evaluation, details: bool) -> Iterator[Block]:
    yield Paragraph(result.verdict[0], strong=True)
    if len(result.verdict) > 1:
        yield Paragraph(" ".join(result.verdict[1:]))
    failed = [each.system for each in result.systems if each.system.error]
    warnings = [each.sentence for each in result.requirements]
    warnings += [f"{system.name} failed: {system.error}" for system in failed]
    if warnings := warnings + [finding.message for finding in result.findings]:
        yield Bullets(warnings)

    ranked = best_first(result)
    if ranked:
        keys = _keys(ranked)
        yield _systems(result, ranked, keys)
        yield from _textbook(result, ranked, keys)
        yield from classes.training(result, ranked)
        yield from _chosen(ranked, keys)
        if result.comparisons:
            yield _pairs(result, keys, details)
    if details or len(result.systems) == 1:
        yield from classes.in_detail(result, ranked, everything=details)
    yield from method(result, details)


def best_first(result: Evaluation) -> list[Evaluated]:
    """The systems that finished."""

    def badness(each: Evaluated) -> float:
        assert each.performance is not None
        value = each.performance.metrics[result.metric]
        sign = -1 if result.higher_is_better else 1
        return sign * value.value if isinstance(value, Estimate) else float("inf")

    return sorted((each for each in result.systems if each.performance), key=badness)


def _keys(ranked: Sequence[Evaluated]) -> dict[str, str]:
    """What later tables call each system: its name, or its place where names are long."""
    names = [each.system.name for each in ranked]
    if max(map(len, names)) <= _SHORT_NAME:
        return {name: name for name in names}
    return {name: f"({place})" for place, name in enumerate(names, 1)}


def _systems(result: Evaluation, ranked: Sequence[Evaluated], keys: dict[str, str]) -> Table:
    rows, metric, percent = result.run.rows, result.metric, result.metric in result.percent
    macro = len(rows.classes) > 2 and metric not in ("precision", "recall", "f1")
    others = ["macro_" * macro + name for name in ("precision", "recall", "f1")]
    timed = any(each.system.fits for each in ranked)

    def line(each: Evaluated, name: str, baseline: bool) -> list[str]:
        assert each.performance is not None
        metrics, seconds = each.performance.metrics, each.system.seconds
        total = seconds.shared + seconds.fit + seconds.predict
        return [
            name,
            score(metrics[metric], percent, precise=True),
            interval(metrics[metric], percent),
            "" if baseline else gap(each.gain.difference, percent) if each.gain else NOTHING,
            *(score(metrics[other], other in result.percent) for other in others),
            *["" if baseline else f"{total:.2f} s"] * timed,
        ]

    def label(name: str) -> str:
        return name if keys[name] == name else f"{keys[name]} {name}"

    lines = [line(each, label(each.system.name), False) for each in ranked]
    lines += [line(b, f"{b.system.name} baseline", True) for b in result.baselines if b.performance]
    floor = next((each.gain.b for each in ranked if each.gain), "majority")
    positive = f"the positive class, {rows.classes[result.run.positive]!r}"
    averaged = "macro averages" if macro else f"those of {positive}"
    headers = ["System", metric, f"{wording.level(result.level)} interval", "Gain"]
    return Table(
        "",
        [*headers, "Precision", "Recall", "F1", *["Time"] * timed],
        lines,
        note=f"Gain is over the {floor} baseline. Precision, recall and F1 are {averaged}.",
    )


def _textbook(
    result: Evaluation, ranked: Sequence[Evaluated], keys: dict[str, str]
) -> Iterator[Block]:
    """Wilson's interval and the binomial test, unless the first table said it all."""
    scores = [each.performance for each in ranked if each.performance]
    against, accuracy, wilson = scores[0].against, scores[0].metrics["accuracy"], scores[0].wilson
    same = isinstance(accuracy, Estimate) and interval(accuracy, True) == interval(wilson, True)
    if same and result.metric == "accuracy" and not against:
        return
    headers = ["System", "Correct", "Wilson interval"]
    if against:
        headers += [f"Binomial p against {against.value:g}", *["p for this design"] * (not same)]
    rows = []
    for each, own in zip(ranked, scores, strict=True):
        tests = [own.against.binomial_p, own.against.p] if own.against else []
        cells = [
            keys[each.system.name],
            f"{own.correct:,} of {own.tested:,}",
            interval(own.wilson, True),
        ]
        rows.append([*cells, *map(wording.p_number, tests)][: len(headers)])
    pooled = "the first repeat's rows" if result.repeats > 1 else "the rows"
    title = (
        "" if same else f"Textbook figures, which take {pooled} as independent tests of one model"
    )
    yield Table(title, headers, rows)


def _chosen(ranked: Sequence[Evaluated], keys: dict[str, str]) -> Iterator[Block]:
    """What tuning, or the model itself, chose in each fold."""
    items = []
    for each in ranked:
        choices = [{**fit.tuned, **fit.chosen} for fit in each.system.fits]
        for name in choices[0] if choices else ():
            counts = Counter(_spelled(choice.get(name)) for choice in choices).most_common()
            folds = [f"{value} in {n} fold{'s' * (n > 1)}" for value, n in counts[:3]]
            rest = f"; and {len(counts) - 3} other choices" * (len(counts) > 3)
            told = counts[0][0] if len(choices) == 1 else "; ".join(folds) + rest
            items.append(f"{keys[each.system.name]} chose {name}: {told}.")
    if items:
        yield Bullets(items)


def _spelled(value: object) -> str:
    if isinstance(value, list | tuple):
        return wording.together(list(map(str, value)), 12) if value else "none"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _pairs(result: Evaluation, keys: dict[str, str], details: bool) -> Table:
    percent, best = result.metric in result.percent, next(iter(keys))

    def p(value: float | None) -> str:
        return NOTHING if value is None else wording.p_number(value)

    def line(pair: Comparison) -> list[str]:
        counts = pair.mcnemar
        return [
            f"{keys[pair.a]} − {keys[pair.b]}",
            keys.get(pair.winner or "", "equivalent" if pair.equivalent else NOTHING),
            gap(pair.difference, percent),
            interval(pair.difference, percent),
            p(pair.p_adjusted),
            f"{counts.only_a:,} : {counts.only_b:,}",
            p(counts.p),
        ]

    pairs = [pair for pair in result.comparisons if pair.a in keys and pair.b in keys]
    note = None
    if len(pairs) > _PAIRS and not details:
        note = f"Only pairs with the best system; --details shows all {len(pairs)}."
        pairs = [pair for pair in pairs if best in (pair.a, pair.b)]
    headers = ["Pair", "Better", "Difference", "Interval", "Adjusted p", "Only right", "McNemar p"]
    return Table("", headers, list(map(line, pairs)), labels=2, note=note)
