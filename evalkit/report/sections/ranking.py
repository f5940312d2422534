"""The report of systems ranked over many data sets."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib import metadata
from typing import Any

from evalkit.analysis.ranking import (
    DirectionAssumed,
    IncompleteDataSets,
    Ranking,
    SameDataSet,
    ScoreUndefined,
)
from evalkit.core.dataset import Finding
from evalkit.core.errors import listing
from evalkit.report import numbers
from evalkit.report.blocks import (
    Block,
    Bullets,
    CriticalDifference,
    Figure,
    Paragraph,
    ReportScope,
    TableBlock,
)
from evalkit.report.names import SystemNames, join_names
from evalkit.report.sections.base import JsonDict, Section, verdict_blocks
from evalkit.report.sections.findings import Findings, describe

_TESTS = "Friedman with Iman–Davenport; Wilcoxon signed-rank with Holm over all pairs"


def ranking_sections(result: Ranking) -> list[Section[Any]]:
    return [_Summary(result), Findings(result), _Ranks(result)]


class _Summary(Section[Ranking]):
    def blocks(self, scope: ReportScope) -> Iterator[Block]:
        yield from verdict_blocks(self.sentences())
        if scope.page:
            names, ranks = zip(*((s.name, s.mean_rank) for s in self.result.ranked), strict=True)
            yield Figure(
                "critical-difference",
                "A bar joins systems that Nemenyi's test cannot tell apart. The winners below come "
                "from Wilcoxon's test, and may differ.",
                CriticalDifference(names, ranks, self.result.critical_difference),
            )

    def data(self, details: bool) -> JsonDict:
        return {"verdict": " ".join(self.sentences())}

    def sentences(self) -> list[str]:
        result, ranked = self.result, self.result.ranked
        beaten = {system.name: result.beaten_by(system.name) for system in ranked}
        wins = [f"{name} is better than {join_names(of)}" for name, of in beaten.items() if of]
        verdict = "there is not enough evidence to say that any system is better"
        if p_values := [pair.p_adjusted for pair in result.comparisons if pair.winner is not None]:
            p = numbers.p_equals(max(p_values)) + (" at most" if p_values[1:] else "")
            verdict = f"{'; '.join(wins)} (Wilcoxon with Holm, adjusted {p})"
        best = [system.name for system in ranked if system.mean_rank == ranked[0].mean_rank]
        sentences = [
            f"Over {len(result.data_sets):,} data sets, {verdict}.",
            f"{join_names(best)} {'share' if best[1:] else 'has'} the best mean rank, "
            f"{ranked[0].mean_rank:.2f} of {len(ranked)}.",
        ]
        needed, alone = map(result.data_sets_needed, (len(result.comparisons), 1))
        if len(result.data_sets) < needed:
            more = f", and with {len(ranked)} systems it takes {needed}" if needed > alone else ""
            sentences.append(f"With fewer than {alone} data sets no pair can be significant{more}.")
        elif not wins and (omnibus := result.friedman.iman_davenport.p) <= 1 - result.level:
            sentences.append(
                "Friedman's test suggests that they do not all rank alike "
                f"({numbers.p_equals(omnibus)}), but no single pair is shown to differ."
            )
        return sentences


class _Ranks(Section[Ranking]):
    def blocks(self, scope: ReportScope) -> Iterator[Block]:
        result, ranked = self.result, self.result.ranked
        names = SystemNames([system.name for system in ranked])
        rows = [[names.full(s.name), f"{s.mean_rank:.2f}", f"{s.mean_score:#.4g}"] for s in ranked]
        note = (
            "Friedman's test, with Iman and Davenport's correction: "
            f"{numbers.p_equals(result.friedman.iman_davenport.p)}. Nemenyi's critical difference: "
            f"{result.critical_difference:.2f} mean ranks."
        )
        headers = ["System", "Mean rank", "Mean score"]
        yield TableBlock("Systems, best first", headers, rows, note=note, plain=True)
        rows = [
            [
                f"{names.short(pair.a)} − {names.short(pair.b)}",
                names.short(pair.winner) if pair.winner else numbers.BLANK,
                f"{pair.wins} : {pair.ties} : {pair.losses}",
                f"{pair.median_difference:+.3g}".replace("-", "−"),
                *map(numbers.p, (pair.p, pair.p_adjusted)),
            ]
            for pair in result.comparisons
        ]
        headers = ["Pair", "Better", "Won : tied : lost", "Median difference", "p", "Adjusted p"]
        yield TableBlock("Pairs", headers, rows, 2, plain=True)
        method = f"Method: {self._design}; {self._method}."
        yield Paragraph(self._paragraph()) if scope.paper else Bullets([method])

    def data(self, details: bool) -> JsonDict:
        data = {k: v for k, v in asdict(self.result).items() if k not in ("findings", "measure")}
        return data | {"method": self._method, "methods": self._paragraph()}

    @property
    def _design(self) -> str:
        better = "higher" if self.result.higher_is_better else "lower"
        return f"{len(self.result.data_sets):,} data sets, on which {better} is better"

    @property
    def _method(self) -> str:
        measure = f"by {self.result.measure}; " if self.result.measure else ""
        return f"{measure}{_TESTS}"

    def _paragraph(self) -> str:
        return (
            f"We ranked {join_names([system.name for system in self.result.systems], 8)} over "
            f"{self._design}. Tests are two-sided, at the {numbers.level(1 - self.result.level)} "
            f"level: {self._method}. Software: evalkit-core {metadata.version('evalkit-core')}."
        )


@describe.register
def _incomplete(found: IncompleteDataSets, result: Ranking) -> Finding:
    message = f"Left out because they lack a score for some system: {listing(found.names)}."
    return Finding("incomplete_data_sets", message)


@describe.register
def _undefined(found: ScoreUndefined, result: Ranking) -> Finding:
    message = f"In {found.data_set}, {found.system} has no {found.metric}: {found.reason}."
    return Finding("score_undefined", message)


@describe.register
def _same_data(found: SameDataSet, result: Ranking) -> Finding:
    return Finding(
        "same_data_set",
        f"The runs {listing(found.runs)} seem to be on the same data. The tests take them as "
        f"{len(found.runs):,} independent data sets, so their p-values may be too small.",
    )


@describe.register
def _direction(found: DirectionAssumed, result: Ranking) -> Finding:
    return Finding(
        "direction_assumed",
        "The measure is not named, so higher scores count as better. If they are errors or "
        "losses, add --lower-is-better.",
    )
