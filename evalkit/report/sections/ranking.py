"""The report of systems ranked over many data sets."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib import metadata
from typing import Any

from evalkit.analysis.ranking import Ranking
from evalkit.report import numbers
from evalkit.report.blocks import Block, Bullets, Extent, Figure, Paragraph, TableBlock
from evalkit.report.charts import CriticalDifference
from evalkit.report.data import FORMAT
from evalkit.report.sections import opening
from evalkit.report.system_names import SystemNames
from evalkit.report.views.cells import NOTHING


def ranking(result: Ranking, extent: Extent) -> Iterator[Block]:
    standings = sorted(result.systems, key=lambda each: each.mean_rank)
    names = SystemNames([each.name for each in standings])
    yield from opening.verdict(result.verdict)
    if extent.page:
        ranks = [each.mean_rank for each in standings]
        yield Figure(
            "critical-difference",
            "A bar joins systems that Nemenyi's test cannot tell apart. The winners below come "
            "from Wilcoxon's test, and may differ.",
            CriticalDifference(names.names, ranks, result.critical_difference),
        )
    yield from opening.warnings(result.findings)
    yield TableBlock(
        "Systems, best first",
        ["System", "Mean rank", "Mean score"],
        [[names.full(s.name), f"{s.mean_rank:.2f}", f"{s.mean_score:#.4g}"] for s in standings],
        note=(
            f"Friedman's test, with Iman and Davenport's correction: "
            f"{numbers.p_value(result.friedman.iman_davenport.p)}. Nemenyi's critical difference: "
            f"{result.critical_difference:.2f} mean ranks."
        ),
        plain=True,
    )
    rows = [
        [
            f"{names.key(pair.a)} − {names.key(pair.b)}",
            names.key(pair.winner) if pair.winner else NOTHING,
            f"{pair.wins} : {pair.ties} : {pair.losses}",
            f"{pair.median_difference:+.3g}".replace("-", "−"),
            *map(numbers.p_number, (pair.p, pair.p_adjusted)),
        ]
        for pair in result.comparisons
    ]
    headers = ["Pair", "Better", "Won : tied : lost", "Median difference", "p", "Adjusted p"]
    yield TableBlock("Pairs", headers, rows, 2, plain=True)
    if extent.paper:
        yield Paragraph(_paragraph(result))
    else:
        yield Bullets([f"Method: {_design(result)}; {result.method}."])


def _design(result: Ranking) -> str:
    better = "higher" if result.higher_is_better else "lower"
    return f"{len(result.data_sets):,} data sets, on which {better} is better"


def _paragraph(result: Ranking) -> str:
    return (
        f"We ranked {numbers.together([each.name for each in result.systems], 8)} over "
        f"{_design(result)}. Tests are two-sided, at the {numbers.level(1 - result.level)} level: "
        f"{result.method}. Software: evalkit-core {metadata.version('evalkit-core')}."
    )


def ranking_data(result: Ranking, details: bool) -> dict[str, Any]:
    told = {"verdict": " ".join(result.verdict), "methods": _paragraph(result)}
    return {"format": FORMAT, **asdict(result), **told}
