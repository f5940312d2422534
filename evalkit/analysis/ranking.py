"""Which system is better over many data sets."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from evalkit import stats
from evalkit.core.arrays import Floats
from evalkit.core.errors import InputError, listing
from evalkit.core.finding import Finding
from evalkit.report import numbers
from evalkit.stats import Friedman, validation


@dataclass(frozen=True)
class Standing:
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
class Ranking:
    data_sets: tuple[str, ...]
    """Those that were used."""
    systems: tuple[Standing, ...]
    """In the order given."""
    higher_is_better: bool
    level: float
    friedman: Friedman
    critical_difference: float
    """Nemenyi's, in mean ranks."""
    comparisons: tuple[RankedPair, ...]
    method: str
    verdict: tuple[str, ...]
    findings: tuple[Finding, ...]


def rank_systems(
    scores: ArrayLike,
    data_sets: Sequence[str],
    systems: Sequence[str],
    *,
    higher_is_better: bool = True,
    level: float = 0.95,
) -> Ranking:
    """Ranks the systems (columns) over the data sets (rows). A missing score is NaN.

    Winners come from Wilcoxon's test with Holm's adjustment: unlike a difference of mean ranks,
    a pair's own p does not depend on the other systems (Benavoli, Corani and Mangili, 2016).
    """
    table, used, findings = _complete(scores, data_sets, systems)
    friedman = stats.friedman(table, higher_is_better=higher_is_better)
    critical = stats.nemenyi(len(systems), len(used), level)
    means = table.mean(axis=0).tolist()
    standings = tuple(map(Standing, systems, friedman.mean_ranks, means))
    pairs = _pairs(table, systems, 1 if higher_is_better else -1, level)
    method = "Friedman with Iman–Davenport; Wilcoxon signed-rank with Holm over all pairs"
    verdict = _verdict(standings, pairs, friedman, len(used), level)
    return Ranking(
        used,
        standings,
        higher_is_better,
        level,
        friedman,
        critical,
        pairs,
        method,
        verdict,
        findings,
    )


def _complete(
    scores: ArrayLike, data_sets: Sequence[str], systems: Sequence[str]
) -> tuple[Floats, tuple[str, ...], tuple[Finding, ...]]:
    table = validation.floats(scores, "scores", 2, finite=False)
    if table.shape != (len(data_sets), len(systems)):
        raise InputError(
            f"The scores have the shape {table.shape}, for {len(data_sets)} data sets and "
            f"{len(systems)} systems. Give a row for each data set and a column for each system."
        )
    for noun, names in (("data set", data_sets), ("system", systems)):
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise InputError(
                f"Each {noun} must appear once, and these repeat: {listing(repeated)}."
            )
    complete = np.asarray(np.isfinite(table).all(axis=1))
    used = tuple(name for name, whole in zip(data_sets, complete, strict=True) if whole)
    if len(used) < 2 or len(systems) < 2:
        raise InputError(
            "Ranking needs 2 or more systems, and 2 or more data sets with a score for every one; "
            f"there are {len(systems)} and {len(used)}. For one data set, use evalkit compare."
        )
    if complete.all():
        return table, used, ()
    dropped = [name for name, whole in zip(data_sets, complete, strict=True) if not whole]
    message = f"Left out for want of a score for every system: {listing(dropped)}."
    return table[complete], used, (Finding("incomplete_data_sets", message),)


def _pairs(table: Floats, names: Sequence[str], sign: int, level: float) -> tuple[RankedPair, ...]:
    places = list(combinations(range(len(names)), 2))
    tests = [stats.wilcoxon(table[:, a], table[:, b]) for a, b in places]
    pairs = []
    for (a, b), test, adjusted in zip(places, tests, stats.holm(t.p for t in tests), strict=True):
        assert adjusted is not None
        assert test.statistic is not None
        gaps = validation.paired(table[:, a], table[:, b])
        wins, ties, losses = (int((np.sign(gaps) == side).sum()) for side in (sign, 0, -sign))
        ahead = names[a if sign * test.statistic > 0 else b]
        winner = ahead if adjusted <= 1 - level else None
        record = wins, ties, losses, float(np.median(gaps))
        pairs.append(RankedPair(names[a], names[b], *record, test.method, test.p, adjusted, winner))
    return tuple(pairs)


def _verdict(
    standings: Sequence[Standing],
    pairs: Sequence[RankedPair],
    friedman: Friedman,
    data_sets: int,
    level: float,
) -> tuple[str, ...]:
    ranked = sorted(standings, key=lambda each: each.mean_rank)
    beaten = {
        each.name: [p.b if p.a == each.name else p.a for p in pairs if p.winner == each.name]
        for each in ranked
    }
    wins = [f"{name} is better than {numbers.together(of)}" for name, of in beaten.items() if of]
    opening = f"Over {data_sets:,} data sets, "
    if wins:
        worst = max(pair.p_adjusted for pair in pairs if pair.winner is not None)
        bound = "" if sum(map(len, beaten.values())) == 1 else " at most"
        evidence = f"Wilcoxon with Holm, adjusted {numbers.p_value(worst)}{bound}"
        sentences = [f"{opening}{'; '.join(wins)} ({evidence})."]
    else:
        sentences = [f"{opening}there is not enough evidence to say that any system is better."]
    first = [each.name for each in ranked if each.mean_rank == ranked[0].mean_rank]
    sentences.append(
        f"{numbers.together(first)} {'has' if len(first) == 1 else 'share'} the best mean rank, "
        f"{ranked[0].mean_rank:.2f} of {len(ranked)}."
    )
    # Winning on all n data sets gives p = 2/2ⁿ, which Holm multiplies by the number of pairs.
    needed = math.ceil(math.log2(2 * len(pairs) / (1 - level)))
    omnibus = friedman.iman_davenport.p
    if data_sets < needed:
        alone = math.ceil(math.log2(2 / (1 - level)))
        more = f", and with {len(ranked)} systems it takes {needed}" * (needed > alone)
        sentences.append(f"With fewer than {alone} data sets no pair can be significant{more}.")
    elif not wins and omnibus <= 1 - level:
        sentences.append(
            f"Friedman's test suggests that they do not all rank alike "
            f"({numbers.p_value(omnibus)}), but no single pair is shown to differ."
        )
    return tuple(sentences)
