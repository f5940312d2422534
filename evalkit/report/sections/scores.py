"""The report of a comparison: the verdict, what undermines it, the scores, why, and the method."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evalkit.analysis.classification.evaluation import Diagnosis
from evalkit.analysis.results import Comparison, Evaluated
from evalkit.report import numbers
from evalkit.report.blocks import Block, Bullets, Extent, Figure, Heading, TableBlock
from evalkit.report.charts import Axis, ForestPlot
from evalkit.report.sections import classes, curves, errors, method, opening, slices
from evalkit.report.system_names import SystemNames
from evalkit.report.views.cells import NOTHING, capital, gap, interval, p, score, with_interval
from evalkit.stats import Estimate

_PAIRS = 10
_LABEL = 60


def comparison(result: Diagnosis, extent: Extent) -> Iterator[Block]:
    names = SystemNames([each.system.name for each in result.ranked])
    yield from opening.verdict(result.verdict)
    if result.requirements:
        unmet = not all(each.shown for each in result.requirements)
        claims = [
            each.sentence.removesuffix(f" {result.verdict[0]}") for each in result.requirements
        ]
        yield Bullets(claims, warning=unmet)
    if extent.page and result.ranked:
        yield from _forests(result, names)
    # The verdict on a single system already says whether it beats the baseline.
    told = {"baseline_not_beaten"} if len(result.ranked) == 1 else set()
    findings = [each for each in result.findings if each.code not in told]
    yield from opening.warnings(findings, result.run.systems)
    if result.ranked:
        for title, blocks in _sections(result, names, extent).items():
            if (listed := list(blocks)) and extent.details:
                yield Heading(title)
            yield from listed
    yield from method.closing(result.run, method.of_comparison(result), extent)


def _sections(result: Diagnosis, names: SystemNames, extent: Extent) -> dict[str, Iterator[Block]]:
    """Each is computed only if it is shown."""
    sections = {"Scores": _scores(result, names, extent)}
    if extent.details or len(result.systems) == 1:
        sections["Classes"] = classes.in_detail(result, names, extent)
    if extent.details or result.sliced:
        title = "Where the gap comes from" if len(result.ranked) > 1 else "Slices"
        sections[title] = slices.gaps(result, names, extent)
    if extent.details:
        sections["Curves"] = curves.curves(result, names, extent)
        sections["Errors"] = errors.mistakes(result, names, extent)
    return sections


def _scores(result: Diagnosis, names: SystemNames, extent: Extent) -> Iterator[Block]:
    own = result.ranked[0].performance
    assert own is not None
    accuracy = own.metrics["accuracy"]
    same = result.metric == "accuracy" and interval(accuracy, True) == interval(own.wilson, True)
    tabled = bool(own.against) or (extent.details and not same)
    yield _systems(result, names, wilson=not same and not tabled)
    if result.comparisons:
        yield _pairs(result, names, extent.details)
    if tabled:
        yield _textbook(result, names, same)
    yield from classes.training(result, names)
    yield from _chosen(result.ranked, names)
    if extent.details or len(result.systems) == 1:
        yield classes.metrics(result, names)


def _systems(result: Diagnosis, names: SystemNames, *, wilson: bool) -> TableBlock:
    rows, metric, percent = result.run.rows, result.metric, result.metric in result.percent
    macro = len(rows.classes) > 2 and metric not in method.OF_POSITIVE
    others = ["macro_" * macro + name for name in method.OF_POSITIVE]
    timed = any(each.system.fits for each in result.ranked)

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

    lines = [line(each, names.full(each.system.name), False) for each in result.ranked]
    lines += [line(b, f"{b.system.name} baseline", True) for b in result.baselines if b.performance]
    floor = next((each.gain.b for each in result.ranked if each.gain), "majority")
    averaged = "macro averages" if macro else f"for {rows.classes[result.run.positive]!r}"
    rising = result.decisive.higher_is_better
    versus = "Gain is over" if rising else "Lower is better, and change is from"
    note = f"{versus} the {floor} baseline. Precision, recall and F1 are {averaged}."
    if wilson:
        spelled = interval if metric == "accuracy" else with_interval
        textbook = (
            f"{names.key(each.system.name)} {spelled(each.performance.wilson, True)}"
            for each in result.ranked
            if each.performance
        )
        note += f" Wilson's textbook intervals for accuracy: {'; '.join(textbook)}."
    headers = ["System", capital(result.decisive.title), f"{numbers.level(result.level)} interval"]
    headers += ["Gain" if rising else "Change", "Precision", "Recall", "F1", *["Time"] * timed]
    return TableBlock("Systems, best first", headers, lines, note=note, plain=True)


def _textbook(result: Diagnosis, names: SystemNames, same: bool) -> TableBlock:
    """Wilson's interval and the binomial test."""
    scores = {each.system.name: each.performance for each in result.ranked if each.performance}
    headers = ["System", "Correct", "Wilson interval"]
    if against := next(iter(scores.values())).against:
        headers += [f"Binomial p against {against.value:g}", *["p for this design"] * (not same)]
    rows = []
    for name, own in scores.items():
        tests = [own.against.binomial_p, own.against.p] if own.against else []
        cells = [names.key(name), f"{own.correct:,} of {own.tested:,}", interval(own.wilson, True)]
        rows.append([*cells, *map(p, tests)][: len(headers)])
    pooled = "the first repeat's rows" if result.repeats > 1 else "the rows"
    title = f"Textbook figures, which take {pooled} as independent tests of one model"
    return TableBlock(title, headers, rows, plain=same)


def _chosen(ranked: Sequence[Evaluated], names: SystemNames) -> Iterator[Block]:
    """What tuning, or the model itself, chose in each fold."""
    items = []
    for each in ranked:
        choices = [{**fit.tuned, **fit.chosen} for fit in each.system.fits]
        for name in choices[0] if choices else ():
            counts = Counter(_spelled(choice.get(name)) for choice in choices).most_common()
            folds = [f"{value} in {n} fold{'s' * (n > 1)}" for value, n in counts[:3]]
            rest = f"; and {len(counts) - 3} other choices" * (len(counts) > 3)
            told = counts[0][0] if len(choices) == 1 else "; ".join(folds) + rest
            items.append(f"{names.key(each.system.name)} chose {name}: {told}.")
    if items:
        yield Bullets(items)


def _spelled(value: object) -> str:
    if isinstance(value, list | tuple):
        return numbers.together(list(map(str, value)), 12) if value else "none"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _few_pairs(result: Diagnosis) -> Sequence[Comparison]:
    best, pairs = result.ranked[0].system.name, result.comparisons
    return [pair for pair in pairs if best in (pair.a, pair.b) or len(pairs) <= _PAIRS]


def _pairs(result: Diagnosis, names: SystemNames, everything: bool) -> TableBlock:
    percent = result.decisive.percent

    def line(pair: Comparison) -> list[str]:
        counts = pair.mcnemar
        return [
            f"{names.key(pair.a)} − {names.key(pair.b)}",
            names.key(pair.winner) if pair.winner else "equivalent" if pair.equivalent else NOTHING,
            gap(pair.difference, percent),
            interval(pair.difference, percent),
            p(pair.p_adjusted),
            f"{counts.only_a:,} : {counts.only_b:,}",
            p(counts.p),
        ]

    pairs = result.comparisons if everything else _few_pairs(result)
    note = "Only right: the rows that only the first, and only the second, got right."
    if len(pairs) < len(result.comparisons):
        note += (
            f" These are the best system's pairs; --details shows all {len(result.comparisons)}."
        )
    headers = ["Pair", "Better", "Difference", "Interval", "Adjusted p", "Only right", "McNemar p"]
    return TableBlock("Pairs", headers, list(map(line, pairs)), labels=2, note=note, plain=True)


def _forests(result: Diagnosis, names: SystemNames) -> Iterator[Block]:
    metric, level = result.decisive, numbers.level(result.level)
    gains = [each.gain for each in result.ranked if each.gain and not result.comparisons]

    def label(pair: Comparison) -> str:
        keyed = result.comparisons and len(pair.a + pair.b) > _LABEL
        return " − ".join(names.key(name) if keyed else name for name in (pair.a, pair.b))

    differences = [
        (label(pair), pair.difference, pair.winner is not None)
        for pair in (*_few_pairs(result), *gains)
        if isinstance(pair.difference, Estimate)
    ]
    if differences:
        caption = f"Differences, with {level} intervals. A filled mark has a winner."
        yield Figure("differences", caption, ForestPlot(slices.axis(metric), differences))
    scores = [
        (names.full(each.system.name), value, True)
        for each in result.ranked
        if each.performance and isinstance(value := each.performance.metrics[metric.name], Estimate)
    ]
    if len(scores) > 1:
        caption = f"Scores, with {level} intervals. Overlap does not rule out a winner."
        axis = Axis(capital(metric.title), metric.percent)
        yield Figure("scores", caption, ForestPlot(axis, scores, zero=False))
