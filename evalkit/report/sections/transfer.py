"""The report of transfer between domains."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from evalkit.analysis.transfer import Cell, Transfer, TransferMatrix
from evalkit.report import data, numbers
from evalkit.report.blocks import Block, Extent, Figure, Paragraph, TableBlock
from evalkit.report.charts import Axis, HeatMap
from evalkit.report.sections import method, opening
from evalkit.report.system_names import SystemNames
from evalkit.report.views.cells import capital, gap, interval, p, score

_WORST = 6
_ANNOTATED = 12


def transfer(result: Transfer, extent: Extent) -> Iterator[Block]:
    finished = [each for each in result.matrices if each.cells]
    names = SystemNames([each.system.name for each in finished])
    for number, sentence in enumerate(result.verdict):
        yield Paragraph(sentence, strong=not number)
    for number, matrix in enumerate(finished if extent.page else (), 1):
        caption = f"{capital(result.metric.title)}{names.of(matrix.system.name)}. Darker is better."
        yield Figure(f"transfer-{number}", caption, _heat_map(result, matrix))
    yield from opening.warnings(result.findings, result.run.systems)
    for matrix in finished:
        yield _matrix(result, matrix, names.of(matrix.system.name))
        yield _changes(result, matrix, names.of(matrix.system.name), extent.details)
    yield from method.closing(result.run, _method(result), extent)


def _by_training(result: Transfer, matrix: TransferMatrix) -> list[tuple[Cell, ...]]:
    count = len(result.domains)
    return [matrix.cells[start : start + count] for start in range(0, count**2, count)]


def _matrix(result: Transfer, matrix: TransferMatrix, of: str) -> TableBlock:
    percent, rows = result.metric.percent, []
    for fold, cells in zip(result.run.folds, _by_training(result, matrix), strict=True):
        rows.append(
            [cells[0].train, f"{fold.train_size:,}", *(score(c.score, percent) for c in cells)]
        )
        ends = (interval(cell.score, percent) for cell in cells)
        rows.append(
            ["", "", *(each if "−" in each else each.replace(" to ", "–") for each in ends)]
        )
    return TableBlock(
        f"{capital(result.metric.title)}{of}, with {numbers.level(result.level)} intervals",
        ["Trained \\ tested", "Rows", *(name[:40] for name in result.domains.names)],
        rows,
    )


def _changes(result: Transfer, matrix: TransferMatrix, of: str, everything: bool) -> TableBlock:
    percent, sign = result.metric.percent, 1 if result.metric.higher_is_better else -1
    changes = [cell.change for cell in matrix.cells if cell.change]
    changes.sort(key=lambda each: sign * getattr(each.difference, "value", sign * np.inf))
    rows = [
        [
            each.a,
            each.b,
            gap(each.difference, percent),
            interval(each.difference, percent),
            p(each.p_adjusted),
        ]
        for each in (changes if everything else changes[:_WORST])
    ]
    note = "Against the model trained on the tested domain, on the same test rows."
    note += f" --details shows all {len(changes):,}." * (len(rows) < len(changes))
    headers = ["Trained on", "Tested on", "Change", "Interval", "Adjusted p"]
    return TableBlock(f"Drops{of}, largest first", headers, rows, 2, note)


def _heat_map(result: Transfer, matrix: TransferMatrix) -> HeatMap:
    grid, metric = _by_training(result, matrix), result.metric
    values = np.array([[getattr(cell.score, "value", np.nan) for cell in row] for row in grid])
    values *= 1 if metric.higher_is_better else -1
    values -= np.fmin.reduce(values, axis=None)
    shades = (0.1 + 0.8 * values / (np.fmax.reduce(values, axis=None) or 1)) ** 2
    cells = [[score(cell.score, metric.percent).rstrip("%") for cell in row] for row in grid]
    return HeatMap(
        Axis("Tested on"),
        Axis("Trained on"),
        shades,
        names=result.domains.names,
        cells=cells if len(grid) <= _ANNOTATED else None,
    )


def _method(result: Transfer) -> method.Method:
    split = (
        f"one stratified holdout of each of {len(result.domains)} domains by {result.domains.by}, "
        f"{len(result.run.folds[0].test):,} test rows in all"
    )
    extra = " A model was trained on each domain and tested on the held-out rows of every domain."
    return method.Method(split, result.method, result.metric, result.level, extra)


def transfer_data(result: Transfer, details: bool) -> dict[str, Any]:
    def cell(each: Cell) -> dict[str, Any]:
        own = {"train": each.train, "test": each.test, "score": data.estimate_data(each.score)}
        return {**own, "change": each.change and data.change_data(each.change)}

    run, domains = result.run, result.domains
    sizes = zip(domains.names, run.folds, domains.sizes(run.folds[0].test), strict=True)
    return {
        **data.heading(run, result.verdict, 1, 1, _method(result)),
        "metric": result.metric.name,
        "by": domains.by,
        "domains": [{"name": name, "train": f.train_size, "test": n} for name, f, n in sizes],
        "systems": [
            data.system_data(each.system, cells=list(map(cell, each.cells)))
            for each in result.matrices
        ],
        "findings": list(map(asdict, result.findings)),
    }
