"""The verdict: which system is better, by how much, and how certain that is."""

from collections.abc import Iterator
from dataclasses import asdict

from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.required_claims import Requirement
from evalkit.analysis.scores import ScoredSystem
from evalkit.metrics.measurement import Undefined
from evalkit.report import numbers
from evalkit.report.blocks import Block, Bullets, ReportScope
from evalkit.report.names import capitalize, join_names
from evalkit.report.sections.base import (
    EvaluationSection,
    EvaluationT,
    JsonDict,
    change_data,
    verdict_blocks,
)
from evalkit.stats.results import Estimate


class Verdict(EvaluationSection[EvaluationT]):
    def blocks(self, scope: ReportScope) -> Iterator[Block]:
        sentences, requirements = self.sentences(), self.result.requirements
        yield from verdict_blocks(sentences)
        if requirements:
            claims = [self._requirement(r).removesuffix(f" {sentences[0]}") for r in requirements]
            yield Bullets(claims, warning=not all(each.shown for each in requirements))

    def data(self, details: bool) -> JsonDict:
        result = self.result
        gains = [result.gains.get(system.name) for system in result.run.systems]
        return {
            "verdict": " ".join(self.sentences()),
            "systems": [{"gain": self.pair_data(gain)} if gain else {} for gain in gains],
            "comparisons": list(map(self.pair_data, result.comparisons)),
            "requirements": [
                {"claim": each.claim.text, "shown": each.shown, "sentence": self._requirement(each)}
                for each in result.requirements
            ],
        }

    def pair_data(self, pair: Comparison) -> JsonDict:
        data = {key: value for key, value in asdict(pair).items() if key != "family"}
        words = {"sentence": self.pair_sentence(pair), "notes": self.notes(pair)}
        return data | change_data(pair) | words

    def sentences(self) -> list[str]:
        """Return the verdict, then the sentences that explain it."""
        result = self.result
        if not result.ranked:
            return ["No system finished, so there is no verdict."]
        unscored = [each for each in result.ranked if isinstance(result.score(each), Undefined)]
        others, leader = list(map(self._score, unscored)), result.ranked[0]
        if len(unscored) == len(result.ranked):
            return others
        if not (rivals := result.rivals[: len(result.rivals) - len(unscored)]):
            return [self._score(leader), *self._gain(result.gains.get(leader.name)), *others]
        closest = next((pair for pair in rivals if pair.winner != leader.name), rivals[0])
        wins = [pair for pair in rivals if pair.winner == leader.name and pair is not closest]
        beaten = [pair.other(leader.name) for pair in wins]
        if beaten:
            also = closest.winner == leader.name
            others.insert(0, f"{self._beats(leader.name, join_names(beaten), also=also)}.")
        return [self.pair_sentence(closest), *self.notes(closest), *others]

    def pair_sentence(self, pair: Comparison) -> str:
        gap, percent = pair.difference, self.result.metric.percent
        if isinstance(gap, Undefined):
            return f"{pair.a} and {pair.b} cannot be compared by {self._title}: {gap.reason}."
        adjusted = "adjusted " if pair.family > 1 else ""
        evidence = f"{adjusted}{numbers.p_equals(pair.p_adjusted)}, {pair.test}"
        if pair.winner is not None:
            low, high = sorted([abs(gap.low), abs(gap.high)])
            size = Estimate(abs(gap.value), low, high, gap.method)
            return (
                f"{self._scope(self._beats(pair.winner, pair.other(pair.winner)))}: by "
                f"{numbers.amount(size.value, gap, percent)} ({self._interval(size)}; {evidence})."
            )
        low_end = numbers.number(gap.low, percent, numbers.decimals(gap, percent))
        plausible = (
            f"{pair.a} − {pair.b} is plausibly between {low_end} and "
            f"{numbers.amount(gap.high, gap, percent)} {'of' if percent else 'in'} {self._title} "
            f"({evidence})."
        )
        if pair.equivalent:
            return f"{pair.a} and {pair.b} are equivalent within {self._margin}: {plausible}"
        return f"Not enough evidence to say which is better: {plausible}"

    def notes(self, pair: Comparison) -> list[str]:
        """Explain a pair's verdict."""
        if isinstance(gap := pair.difference, Undefined):
            return []
        negligible = f"That is too small to matter: they are equivalent within {self._margin}."
        notes = [
            negligible if pair.winner is not None and pair.equivalent else None,
            self._posterior(pair),
            self._why_no_winner(pair, gap),
            self.task_note(pair),
            self._power(pair, gap),
        ]
        return list(filter(None, notes))

    def task_note(self, pair: Comparison) -> str | None:
        """Return a further note on a pair, if the task has one."""
        return None

    @property
    def _margin(self) -> str:
        margin = self.result.options.margin or 0
        if not self.result.metric.percent:
            return f"the margin of {margin:g}"
        return f"the margin of {100 * margin:g} {'point' if margin == 0.01 else 'points'}"

    @property
    def _title(self) -> str:
        title, target = self.result.metrics.title, self.result.run.target
        if self.result.metric.of_positive_class:
            return f"{title} for {target.classes[target.positive]!r}"
        return title

    def _beats(self, winner: str, loser: str, *, also: bool = False) -> str:
        adverb = "also " if also else ""
        if self.result.metrics.primary_name == "accuracy":
            return f"{winner} is {adverb}more accurate than {loser}"
        better = "higher" if self.result.metric.higher_is_better else "lower"
        return f"{winner} {adverb}has a {better} {self._title} than {loser}"

    def _scope(self, claim: str) -> str:
        """Limit a claim to the question that the design answers."""
        layout = self.result.design.layout
        if layout.compares_algorithms:
            size = f"about {numbers.rough_count(layout.train_size)} " if layout.train_size else ""
            return f"Trained on {size}rows like these, {claim}"
        if layout.kind == "one":
            return f"{claim} on data like this test set"
        return f"As these models were fitted, {claim} on data like the test rows"

    def _interval(self, estimate: Estimate) -> str:
        ends = numbers.interval(estimate, self.result.metric.percent)
        return f"{numbers.level(self.result.level)} confidence interval {ends}"

    def _score(self, system: ScoredSystem) -> str:
        if isinstance(score := self.result.score(system), Undefined):
            return f"{system.name} has no {self._title}: {score.reason}."
        value = numbers.score(score, self.result.metric.percent, precise=True)
        claim = self._scope(f"the {self._title} of {system.name} is {value}")
        return f"{capitalize(claim)} ({self._interval(score)})."

    def _gain(self, gain: Comparison | None) -> list[str]:
        if gain is None or isinstance(gap := gain.difference, Undefined):
            return []
        percent = self.result.metric.percent
        if gain.winner is None:
            ends = numbers.interval(gap, percent) + numbers.points(percent)
            return [f"It is not shown to beat the {gain.b} baseline: the difference is {ends}."]
        side = "better" if gain.winner == gain.a else "worse"
        size = numbers.amount(abs(gap.value), gap, percent)
        return [f"That is {side} than the {gain.b} baseline, by {size}."]

    def _requirement(self, requirement: Requirement) -> str:
        claim, pair = requirement.claim, requirement.comparison
        if pair is None:
            return f"{claim.text} is not shown: a system failed."
        meaning = f"{claim.new} is better than {claim.old}"
        if not claim.strict and isinstance(pair.difference, Estimate):
            meaning = f"{claim.new} is not worse than {claim.old} by more than {self._margin}"
        if requirement.only_guesses:
            return (
                f"It is not shown that {meaning}: {claim.new} is not shown to do better than a "
                f"constant answer, and {claim.old} is. To go by {self._title} regardless, add "
                f"--metric {self.result.metrics.primary_name}."
            )
        shown = "shown" if requirement.shown else "not shown"
        return f"It is {shown} that {meaning}. {self.pair_sentence(pair)}"

    def _posterior(self, pair: Comparison) -> str | None:
        if (odds := pair.posterior) is None:
            return None
        a, b = (odds.above, odds.below)[:: 1 if self.result.metric.higher_is_better else -1]
        within = f", {odds.within:.1%} that they are within {self._margin},"
        return (
            f"The probability is {a:.1%} that {pair.a} is better"
            f"{within if self.result.options.margin else ''} and {b:.1%} that {pair.b} is better."
        )

    def _why_no_winner(self, pair: Comparison, gap: Estimate) -> str | None:
        """Explain why there is no winner although the interval or the p-value suggests one."""
        alpha = 1 - self.result.level
        if pair.winner is not None or pair.p is None or pair.p_adjusted is None:
            return None
        if pair.p_adjusted <= alpha:
            return "The p-value is small, but the interval includes 0, and a winner needs both."
        if gap.low <= 0 <= gap.high:
            return None
        if pair.p <= alpha:
            return (
                "The interval excludes 0, but it is for this pair alone "
                f"({numbers.p_equals(pair.p)}); among several pairs, the adjusted p-value decides."
            )
        return "The interval excludes 0, but the test is stricter here, and the test decides."

    def _power(self, pair: Comparison, gap: Estimate) -> str | None:
        if pair.detectable is None:
            return None
        least, most = self.result.metric.bounds_for(self.result.run.target)
        size = numbers.amount(pair.detectable, gap, self.result.metric.percent)
        power = f"The minimum detectable difference is about {size}"
        if pair.detectable > most - least:
            power = "This experiment is too small to detect any difference reliably"
        if pair.rows_needed is None:
            return f"{power}."
        rows = numbers.rough_count(pair.rows_needed)
        return f"{power}; detecting the observed one would take about {rows} test rows."
