"""Verdicts in words. The design decides which question they answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.analysis.design import Design
from evalkit.analysis.results import Comparison, Evaluated, Measured
from evalkit.metrics import Metric
from evalkit.metrics.classification import OfClass
from evalkit.metrics.measurement import Undefined
from evalkit.report import numbers
from evalkit.stats import Estimate


@dataclass(frozen=True)
class Sentences:
    design: Design
    metric: Metric
    level: float
    margin: float | None

    def pair(self, pair: Comparison, family: int) -> str:
        gap, percent = pair.difference, self.metric.percent
        if isinstance(gap, Undefined):
            return f"{pair.a} and {pair.b} cannot be compared by {self._title}: {gap.reason}."
        assert pair.p_adjusted is not None
        adjusted = "adjusted " * (family > 1)
        evidence = f"{adjusted}{numbers.p_value(pair.p_adjusted)}, {pair.test}"
        places = numbers.decimals(gap, percent)
        if pair.winner is not None:
            loser = pair.b if pair.winner == pair.a else pair.a
            ends = sorted([abs(gap.low), abs(gap.high)])
            size = Estimate(abs(gap.value), ends[0], ends[1], gap.method)
            return (
                f"{self._scoped(self._beats(pair.winner, loser))}: by "
                f"{numbers.gap(size.value, percent, places)} ({self._interval(size)}; {evidence})."
            )
        low, high = numbers.number(gap.low, percent, places), numbers.gap(gap.high, percent, places)
        plausibly = f"{pair.a} − {pair.b} is plausibly between {low} and {high}"
        plausibly += f" {'of' if percent else 'in'} {self._title} ({evidence})."
        if pair.equivalent:
            return f"{pair.a} and {pair.b} are equivalent within {self.the_margin}: {plausibly}"
        return f"Not enough evidence to say which is better: {plausibly}"

    def notes(self, pair: Comparison, mcnemar_applies: bool) -> tuple[str, ...]:
        if isinstance(pair.difference, Undefined):
            return ()
        notes = [
            self._posterior(pair),
            self._conflict(pair, pair.difference),
            self._mcnemar(pair) if mcnemar_applies else None,
            self._reach(pair),
        ]
        if pair.winner is not None and pair.equivalent:
            notes.insert(
                0, f"That is too small to matter: they are equivalent within {self.the_margin}."
            )
        return tuple(filter(None, notes))

    def verdict(self, systems: Sequence[Evaluated], pairs: Sequence[Comparison]) -> tuple[str, ...]:
        scores = {
            each.system.name: each.performance.metrics[self.metric.name]
            for each in systems
            if each.performance
        }
        if not scores:
            return ("No system finished, so there is no verdict.",)
        defined = {name: each for name, each in scores.items() if isinstance(each, Estimate)}
        left_out = [self._alone(name, each) for name, each in scores.items() if name not in defined]
        sign = -1 if self.metric.higher_is_better else 1
        ranked = sorted(defined, key=lambda name: sign * defined[name].value)
        if not ranked:
            return tuple(left_out)
        best = ranked[0]
        if len(ranked) == 1:
            gain = next(each.gain for each in systems if each.system.name == best)
            return self._alone(best, defined[best]), *self._gain(gain), *left_out
        rivals = {p.b if p.a == best else p.a: p for p in pairs if best in (p.a, p.b)}
        beaten = [name for name in ranked[1:] if rivals[name].winner == best]
        closest = next((name for name in ranked[1:] if name not in beaten), ranked[1])
        others = []
        if rest := [name for name in beaten if name != closest]:
            others = [f"{self._beats(best, numbers.together(rest), also=closest in beaten)}."]
        return rivals[closest].sentence, *rivals[closest].notes, *others, *left_out

    @property
    def the_margin(self) -> str:
        assert self.margin is not None
        if not self.metric.percent:
            return f"the margin of {self.margin:g}"
        return f"the margin of {100 * self.margin:g} point{'s' * (self.margin != 0.01)}"

    @property
    def _title(self) -> str:
        if isinstance(self.metric, OfClass):
            return f"{self.metric.title} for {self.design.rows.classes[self.design.positive]!r}"
        return self.metric.title

    def _beats(self, winner: str, loser: str, *, also: bool = False) -> str:
        if self.metric.name == "accuracy":
            return f"{winner} is {'also ' * also}more accurate than {loser}"
        better = "higher" if self.metric.higher_is_better else "lower"
        return f"{winner} {'also ' * also}has a {better} {self._title} than {loser}"

    def _scoped(self, claim: str) -> str:
        layout = self.design.layout
        if layout.retrains:
            size = f"about {numbers.roughly(layout.train_size)} " if layout.train_size else ""
            return f"Trained on {size}rows like these, {claim}"
        if layout.kind == "one":
            return f"{claim} on data like this test set"
        return f"As these models were fitted, {claim} on data like the tested rows"

    def _interval(self, estimate: Estimate) -> str:
        return f"{numbers.level(self.level)} interval {numbers.span(estimate, self.metric.percent)}"

    def _alone(self, name: str, score: Measured) -> str:
        if isinstance(score, Undefined):
            return f"{name} has no {self._title}: {score.reason}."
        percent = self.metric.percent
        value = numbers.score(score.value, percent, numbers.decimals(score, percent))
        claim = self._scoped(f"the {self._title} of {name} is {value}")
        return f"{claim[0].upper()}{claim[1:]} ({self._interval(score)})."

    def _gain(self, gain: Comparison | None) -> list[str]:
        if gain is None or isinstance(gap := gain.difference, Undefined):
            return []
        percent = self.metric.percent
        size = numbers.gap(abs(gap.value), percent, numbers.decimals(gap, percent))
        if gain.winner is None:
            ends = numbers.span(gap, percent) + " points" * percent
            return [f"It is not shown to beat the {gain.b} baseline: the difference is {ends}."]
        side = "better" if gain.winner == gain.a else "worse"
        return [f"That is {side} than the {gain.b} baseline, by {size}."]

    def _posterior(self, pair: Comparison) -> str | None:
        if (odds := pair.posterior) is None:
            return None
        a, b = (odds.above, odds.below)[:: 1 if self.metric.higher_is_better else -1]
        within = (
            f", {odds.within:.1%} that they are within {self.the_margin}," if self.margin else ""
        )
        return (
            f"The probability is {a:.1%} that {pair.a} is better{within} "
            f"and {b:.1%} that {pair.b} is better."
        )

    def _conflict(self, pair: Comparison, gap: Estimate) -> str | None:
        """Why there is no winner although the interval, or the p, suggests one."""
        assert pair.p is not None
        assert pair.p_adjusted is not None
        if pair.winner is not None:
            return None
        if pair.p_adjusted <= 1 - self.level:
            return "The p is small, but the interval includes 0, and a winner needs both."
        if gap.low <= 0 <= gap.high:
            return None
        if pair.p <= 1 - self.level:
            return (
                f"The interval excludes 0, but it is for this pair alone "
                f"({numbers.p_value(pair.p)}); among several pairs, a winner needs the adjusted p."
            )
        return "The interval excludes 0, but the test, which decides, is stricter here."

    def _mcnemar(self, pair: Comparison) -> str | None:
        """Why the textbook test says otherwise."""
        assert pair.p is not None
        alpha, layout = 1 - self.level, self.design.layout
        if (pair.mcnemar.p <= alpha) == (pair.p <= alpha):
            return None
        opening = f"McNemar's test gives {numbers.p_value(pair.mcnemar.p)}, but it"
        if pair.p <= alpha:
            return f"{opening} sees only the first repeat."
        if not layout.retrains:
            fault = (
                "counts related rows as independent" if self.design.grouped else "sees one repeat"
            )
            return f"{opening} {fault}."
        remedy = "; --repeats 3 wins back much of the power" * (len(layout.repeats) == 1)
        return f"{opening} ignores variation from training and so names false winners{remedy}."

    def _reach(self, pair: Comparison) -> str | None:
        if pair.detectable is None or isinstance(gap := pair.difference, Undefined):
            return None
        percent = self.metric.percent
        least, most = self.metric.bounds_for(len(self.design.rows.classes))
        size = numbers.gap(pair.detectable, percent, numbers.decimals(gap, percent))
        reach = f"This experiment could reliably detect a difference of about {size}"
        if pair.detectable > most - least:
            reach = "This experiment is too small to detect any difference reliably"
        if pair.rows_needed is None:
            return f"{reach}."
        rows = numbers.roughly(pair.rows_needed)
        return f"{reach}; settling the one observed would take about {rows} tested rows."
