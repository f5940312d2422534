"""The tables of scores: systems, pairs, training rows, hyperparameters and every metric."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.intervals_and_tests import Measured
from evalkit.analysis.scores import ScoredSystem
from evalkit.metrics.measurement import Undefined
from evalkit.report import numbers
from evalkit.report.blocks import Axis, Block, Bullets, Figure, ForestPlot, ReportScope, TableBlock
from evalkit.report.names import capitalize, join_names
from evalkit.report.sections.base import (
    DIFFERENCE_HEADERS,
    EvaluationSection,
    EvaluationT,
    JsonDict,
    difference_axis,
    estimates_data,
)
from evalkit.stats.results import Estimate

_ALL_PAIRS = 10
"""With more pairs than this, a short report shows only the leader's."""
_LABEL_WIDTH = 60


class ForestPlots(EvaluationSection[Evaluation]):
    """The differences and the scores, with their confidence intervals."""

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        if not scope.page:
            return
        result, metric = self.result, self.result.metric
        intervals = f"{numbers.level(result.level)} confidence intervals"

        def label(pair: Comparison) -> str:
            numbered = result.comparisons and len(pair.a + pair.b) > _LABEL_WIDTH
            return " − ".join(self.names.short(n) if numbered else n for n in (pair.a, pair.b))

        differences = [
            (label(pair), pair.difference, pair.winner is not None)
            for pair in _main_pairs(result) or result.gains.values()
            if isinstance(pair.difference, Estimate)
        ]
        if differences:
            caption = f"Differences, with {intervals}. A filled mark has a winner."
            yield Figure("differences", caption, ForestPlot(difference_axis(metric), differences))
        scores = [
            (self.names.full(system.name), score, True)
            for system in result.ranked
            if isinstance(score := result.score(system), Estimate)
        ]
        if len(scores) > 1:
            caption = f"Scores, with {intervals}. Overlap does not rule out a winner."
            axis = Axis(capitalize(metric.title), metric.percent)
            yield Figure("scores", caption, ForestPlot(axis, scores, zero=False))


class Systems(EvaluationSection[EvaluationT]):
    """The main table: each system's score, its gain over the baseline, and its time."""

    heading = "Scores"

    def further_metrics(self) -> Mapping[str, str]:
        """Return the names of the metrics to show beside the primary one, by column header."""
        return {}

    def further_note(self, scope: ReportScope) -> str:
        return ""

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        result, percent, further = self.result, self.result.metric.percent, self.further_metrics()
        timed = any(each.system.fits for each in result.ranked)

        def row(scored: ScoredSystem, name: str, gain: str = "", time: str = "") -> list[str]:
            score = result.score(scored)
            cells = [numbers.score(score, percent, precise=True), numbers.interval(score, percent)]
            others = _score_cells(result, scored.scores, further.values())
            return [name, *cells, gain, *others, *([time] if timed else [])]

        rows = []
        for each in result.ranked:
            pair, time = result.gains.get(each.name), f"{each.system.seconds.total:.2f} s"
            gain = numbers.change(pair.difference, percent) if pair else numbers.BLANK
            rows.append(row(each, self.names.full(each.name), gain, time))
        rows += [row(each, f"{each.name} baseline") for each in result.baselines]
        rising = result.metric.higher_is_better
        used = {gain.b for gain in result.gains.values()}
        versus, note = "Gain is over" if rising else "Lower is better, and change is from", ""
        for baseline in (each for each in result.run.baselines if each.name in used):
            which = "" if baseline.pipeline == baseline.name else f", which {baseline.pipeline}"
            note = f"{versus} the {baseline.name} baseline{which}. "
        headers = ["System", capitalize(result.metrics.title), f"{numbers.level(result.level)} CI"]
        headers += ["Gain" if rising else "Change", *further, *(["Time"] if timed else [])]
        note = f"{note}{self.further_note(scope)}".strip()
        yield TableBlock("Systems, best first", headers, rows, note=note, plain=True)

    def data(self, details: bool) -> JsonDict:
        def scores(scored: ScoredSystem) -> JsonDict:
            train = {"train": {"metrics": estimates_data(scored.train_scores)}}
            data = {"metrics": estimates_data(scored.scores)}
            return data | train if scored.train_scores else data

        return self.for_each_system(scores, failed={"metrics": None})


class Pairs(EvaluationSection[EvaluationT]):
    def further_columns(self, pair: Comparison) -> Mapping[str, str]:
        """Return the task's own cells for a pair, by column header."""
        return {}

    further_note: ClassVar[str] = ""

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        result, short = self.result, self.names.short
        if not (pairs := result.comparisons if scope.details else _main_pairs(result)):
            return
        rows = []
        for pair in pairs:
            undecided = "equivalent" if pair.equivalent else numbers.BLANK
            better = short(pair.winner) if pair.winner else undecided
            cells = numbers.difference_cells(pair, result.metric.percent)
            cells += self.further_columns(pair).values()
            rows.append([f"{short(pair.a)} − {short(pair.b)}", better, *cells])
        note = self.further_note
        if len(pairs) < (count := len(result.comparisons)):
            note += f" These are the best system's pairs; --details shows all {count}."
        headers = ["Pair", "Better", *DIFFERENCE_HEADERS, *self.further_columns(pairs[0])]
        yield TableBlock("Pairs", headers, rows, labels=2, note=note.strip(), plain=True)


class TrainingScores(EvaluationSection[EvaluationT]):
    """The scores on the training rows, beside those on the test rows."""

    def further_metrics(self) -> Sequence[str]:
        return ()

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        result = self.result
        metrics = list(dict.fromkeys([result.metrics.primary_name, *self.further_metrics()]))
        systems = [(self.names.short(each.name), each) for each in result.ranked]
        systems += [(f"{each.name} baseline", each) for each in result.baselines]
        rows = [
            [name, side, *_score_cells(result, scores, metrics)]
            for name, each in systems
            if each.train_scores
            for side, scores in (("training", each.train_scores), ("test", each.scores))
        ]
        if rows:
            headers = ["System", "Rows", *metrics]
            yield TableBlock("Training and test rows", headers, rows, 2, plain=True)


class Hyperparameters(EvaluationSection[Evaluation]):
    """What tuning, or the model itself, chose in each fold."""

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        items = []
        for each in self.result.ranked:
            choices = [{**fit.tuned, **fit.chosen} for fit in each.system.fits]
            for name in choices[0] if choices else ():
                counts = Counter(_format_choice(fold.get(name)) for fold in choices).most_common()
                parts = [f"{value} in {n} fold{'s' if n > 1 else ''}" for value, n in counts[:3]]
                parts += [f"and {len(counts) - 3} other choices"] if counts[3:] else []
                summary = counts[0][0] if len(choices) == 1 else "; ".join(parts)
                items.append(f"{self.names.short(each.name)} chose {name}: {summary}.")
        if items:
            yield Bullets(items)

    def data(self, details: bool) -> JsonDict:
        def choices(scored: ScoredSystem) -> JsonDict:
            fits = scored.system.fits
            by_fold = {"tuned": [f.tuned for f in fits], "chosen": [f.chosen for f in fits]}
            return {key: folds for key, folds in by_fold.items() if any(folds)}

        return self.for_each_system(choices, failed={})


class AllMetrics(EvaluationSection[Evaluation]):
    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        result, alone = self.result, len(self.result.ranked) == 1
        if not scope.details and len(result.run.systems) > 1:
            return
        rows, undefined, of_positive = [], defaultdict[str, list[str]](list), False
        for name, metric in result.metrics.by_name.items():
            scores, percent = [each.scores[name] for each in result.ranked], metric.percent
            best = scores[0]
            if isinstance(best, Undefined) and not any(isinstance(s, Estimate) for s in scores):
                undefined[best.reason].append(name)
                continue
            cells = [numbers.score_with_interval(score, percent) for score in scores]
            if alone and isinstance(best, Estimate):
                value = numbers.score(best, percent, precise=True)
                cells = [best.method, value, numbers.interval(best, percent)]
            rows.append([name, *cells])
            of_positive |= metric.of_positive_class
        notes = [f"No {', '.join(names)} ({reason})." for reason, names in undefined.items()]
        if of_positive:
            positive = result.run.target.classes[result.run.target.positive]
            notes.insert(0, f"The unprefixed precision, recall and f1 are for {positive!r}.")
        headers = ["Method", "Value", "CI"] if alone else map(self.names.short, self.names.names)
        labels, note = 2 if alone else 1, " ".join(notes)
        yield TableBlock("Metrics", ["Metric", *headers], rows, labels, note, plain=True)


def _main_pairs(result: Evaluation) -> Sequence[Comparison]:
    leader, pairs = result.ranked[0].name, result.comparisons
    return [pair for pair in pairs if leader in (pair.a, pair.b) or len(pairs) <= _ALL_PAIRS]


def _score_cells(
    result: Evaluation, scores: Mapping[str, Measured], names: Iterable[str]
) -> list[str]:
    return [numbers.score(scores[name], result.metrics.by_name[name].percent) for name in names]


def _format_choice(value: object) -> str:
    if isinstance(value, list | tuple):
        return join_names(list(map(str, value)), 12) if value else "none"
    return f"{value:g}" if isinstance(value, float) else str(value)
