"""The report of systems ranked over many data sets."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from evalkit.analysis import Ranking, wording
from evalkit.report.blocks import Block, Bullets, Paragraph, Table
from evalkit.report.cells import NOTHING
from evalkit.report.data import FORMAT


def ranking(result: Ranking, details: bool) -> Iterator[Block]:
    yield Paragraph(result.verdict[0], strong=True)
    yield Paragraph(" ".join(result.verdict[1:]))
    if result.findings:
        yield Bullets([finding.message for finding in result.findings])
    standings = sorted(result.systems, key=lambda each: each.mean_rank)
    yield Table(
        "",
        ["System", "Mean rank", "Mean score"],
        [[each.name, f"{each.mean_rank:.2f}", f"{each.mean_score:#.4g}"] for each in standings],
        note=(
            f"Friedman's test, with Iman and Davenport's correction: "
            f"{wording.p_value(result.friedman.iman_davenport.p)}. Nemenyi's critical difference: "
            f"{result.critical_difference:.2f} mean ranks."
        ),
    )
    rows = [
        [
            f"{pair.a} − {pair.b}",
            pair.winner or NOTHING,
            f"{pair.wins} : {pair.ties} : {pair.losses}",
            f"{pair.median_difference:+.3g}".replace("-", "−"),
            *map(wording.p_number, (pair.p, pair.p_adjusted)),
        ]
        for pair in result.comparisons
    ]
    yield Table(
        "", ["Pair", "Better", "Won : tied : lost", "Median difference", "p", "Adjusted p"], rows, 2
    )
    better = "higher" if result.higher_is_better else "lower"
    yield Bullets(
        [f"Method: {len(result.data_sets):,} data sets, {better} is better; {result.method}."]
    )


def ranking_data(result: Ranking) -> dict[str, Any]:
    return {"format": FORMAT, **asdict(result), "verdict": " ".join(result.verdict)}
