"""Ranks systems over many data sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np

from evalkit import stats
from evalkit.analysis.design import Design
from evalkit.analysis.intervals_and_tests import estimate
from evalkit.core.arrays import Floats
from evalkit.core.errors import InputError
from evalkit.core.run import Run
from evalkit.metrics.base import MetricSet
from evalkit.metrics.measurement import Undefined
from evalkit.stats import Friedman, validation
from evalkit.stats.results import Estimate


@dataclass(frozen=True)
class SystemRank:
    name: str
    mean_rank: float
    """1 is best."""
    mean_score: float


@dataclass(frozen=True)
class RankedPair:
    a: str
    b: str
    wins: int
    """Data sets on which a is better."""
    ties: int
    losses: int
    median_difference: float
    """a minus b."""
    test: str
    p: float
    p_adjusted: float
    winner: str | None


@dataclass(frozen=True)
class IncompleteDataSets:
    names: Sequence[str]


@dataclass(frozen=True)
class ScoreUndefined:
    data_set: str
    system: str
    metric: str
    reason: str


@dataclass(frozen=True)
class SameDataSet:
    runs: Sequence[str]


@dataclass(frozen=True)
class DirectionAssumed:
    """The scores have no name, so higher was taken as better."""


@dataclass(frozen=True)
class Ranking:
    data_sets: tuple[str, ...]
    """Those that were used."""
    systems: tuple[SystemRank, ...]
    """In the order given."""
    higher_is_better: bool
    level: float
    friedman: Friedman
    critical_difference: float
    """Nemenyi's, in mean ranks."""
    comparisons: tuple[RankedPair, ...]
    findings: tuple[object, ...]
    measure: str | None = None
    """What the scores are called."""

    @property
    def ranked(self) -> list[SystemRank]:
        return sorted(self.systems, key=lambda system: system.mean_rank)

    def beaten_by(self, name: str) -> list[str]:
        return [p.b if p.a == name else p.a for p in self.comparisons if p.winner == name]

    @property
    def winner(self) -> str | None:
        """The system that is significantly better than each of the others."""
        others = len(self.systems) - 1
        return next((s.name for s in self.systems if len(self.beaten_by(s.name)) == others), None)

    def data_sets_needed(self, pairs: int) -> int:
        """Winning on all n data sets gives p = 2/2ⁿ, which Holm multiplies by the pairs."""
        return math.ceil(math.log2(2 * pairs / (1 - self.level)))


def rank_systems(
    scores: Floats,
    data_sets: Sequence[str],
    systems: Sequence[str],
    *,
    higher_is_better: bool = True,
    level: float = 0.95,
) -> Ranking:
    """Rank the systems (columns) over the data sets (rows). A missing score is NaN.

    Winners come from Wilcoxon's test with Holm's adjustment: unlike a difference of mean ranks,
    a pair's own p-value does not depend on the other systems (Benavoli, Corani and Mangili, 2016).
    """
    complete = np.asarray(np.isfinite(scores).all(axis=1))
    table, used = scores[complete], tuple(compress(data_sets, complete))
    if len(used) < 2 or len(systems) < 2:
        raise InputError(
            "Ranking needs 2 or more systems, and 2 or more data sets with a score for every one; "
            f"there are {len(systems)} and {len(used)}. For one data set, use evalkit compare."
        )
    friedman = stats.friedman(table, higher_is_better=higher_is_better)
    critical = stats.nemenyi(len(systems), len(used), level)
    ranks = tuple(map(SystemRank, systems, friedman.mean_ranks, table.mean(axis=0).tolist()))
    pairs = _compare_pairs(table, systems, 1 if higher_is_better else -1, level)
    dropped = list(compress(data_sets, ~complete))
    findings = (IncompleteDataSets(dropped),) if dropped else ()
    return Ranking(used, ranks, higher_is_better, level, friedman, critical, pairs, findings)


def score_run(
    run: Run, name: str, metrics: MetricSet, level: float
) -> tuple[dict[str, float | None], list[ScoreUndefined]]:
    """Score each system of a saved run, which counts as one data set with this name."""
    design, scores, undefined = Design.of(run.rows, run.folds), {}, []
    for system in run.systems:
        failed = system.error and Undefined("it failed")
        score = failed or estimate(design, metrics.primary, system.tested, level)
        scores[system.name] = score.value if isinstance(score, Estimate) else None
        if isinstance(score, Undefined):
            undefined.append(ScoreUndefined(name, system.name, metrics.primary_name, score.reason))
    if len(undefined) == len(scores):
        raise InputError(
            f"In {name}, {undefined[0].system} has no {metrics.primary_name}: "
            f"{undefined[0].reason}. Use another --metric, or leave it out."
        )
    return scores, undefined


def _compare_pairs(
    table: Floats, names: Sequence[str], sign: int, level: float
) -> tuple[RankedPair, ...]:
    pairs_at = list(combinations(range(len(names)), 2))
    tests = [stats.wilcoxon(table[:, a], table[:, b]) for a, b in pairs_at]
    pairs = []
    for (a, b), test, adjusted in zip(pairs_at, tests, stats.holm(t.p for t in tests), strict=True):
        assert adjusted is not None
        assert test.statistic is not None
        gaps = validation.paired(table[:, a], table[:, b])
        wins, ties, losses = (int((np.sign(gaps) == side).sum()) for side in (sign, 0, -sign))
        ahead = names[a if sign * test.statistic > 0 else b]
        winner = ahead if adjusted <= 1 - level else None
        record = wins, ties, losses, float(np.median(gaps))
        pairs.append(RankedPair(names[a], names[b], *record, test.method, test.p, adjusted, winner))
    return tuple(pairs)
