"""The report of transfer between domains."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.intervals_and_tests import Measured
from evalkit.analysis.transfer import (
    DomainsLackClasses,
    Transfer,
    TransferCell,
    TransferMatrix,
    UnequalDomains,
)
from evalkit.core.dataset import Finding
from evalkit.core.errors import listing
from evalkit.report import numbers
from evalkit.report.blocks import Axis, Block, Figure, HeatMap, Paragraph, ReportScope, TableBlock
from evalkit.report.names import SystemNames, capitalize
from evalkit.report.sections.base import (
    DIFFERENCE_HEADERS,
    JsonDict,
    Section,
    change_data,
    estimate_data,
)
from evalkit.report.sections.findings import Findings, describe
from evalkit.report.sections.method import Method, describe_inference

_WORST_SHOWN = 6
_ANNOTATED_DOMAINS = 12


def transfer_sections(result: Transfer) -> list[Section[Any]]:
    run, domains = result.run, result.domains
    split = (
        f"one stratified holdout of each of {len(domains)} domains by {domains.by}, "
        f"{len(run.folds[0].test):,} test rows in all"
    )
    inference = describe_inference(result.design, result.metrics.primary)
    inference += "; Holm over each system's changes"
    extra = " A model was trained on each domain and tested on the held-out rows of every domain."
    layout = result.design.layout
    method = Method(run, result.metrics, result.level, layout, split, inference, extra)
    return [_Summary(result), Findings(result), _Matrices(result), method]


class _TransferSection(Section[Transfer]):
    def finished(self) -> list[tuple[TransferMatrix, str]]:
        """Return the matrices of the systems that finished, each with the words for its title."""
        matrices = [matrix for matrix in self.result.matrices if matrix.cells]
        names = SystemNames([matrix.system.name for matrix in matrices])
        return [(matrix, names.of(matrix.system.name)) for matrix in matrices]

    def grid(self, matrix: TransferMatrix) -> list[list[Measured]]:
        """Return the scores, with a row for each training domain."""
        count, scores = len(self.result.domains), [cell.score for cell in matrix.cells]
        return [scores[start : start + count] for start in range(0, count**2, count)]


class _Summary(_TransferSection):
    def blocks(self, scope: ReportScope) -> Iterator[Block]:
        for number, sentence in enumerate(self._sentences()):
            yield Paragraph(sentence, strong=not number)
        for number, (matrix, of) in enumerate(self.finished() if scope.page else (), 1):
            caption = f"{capitalize(self.result.metrics.title)}{of}. Darker is better."
            yield Figure(f"transfer-{number}", caption, self._heat_map(matrix))

    def data(self, details: bool) -> JsonDict:
        return {"verdict": " ".join(self._sentences())}

    def _sentences(self) -> list[str]:
        return [self._sentence(matrix) for matrix, _ in self.finished()] or ["No system finished."]

    def _sentence(self, matrix: TransferMatrix) -> str:
        name, metric = matrix.system.name, self.result.metrics.primary
        if not (changes := [each for each in matrix.changes if each.p is not None]):
            return f"{name} has no {metric.title} to compare between domains."
        drops = [each for each in changes if each.winner == each.b]
        worst = (drops or changes)[0]
        change, interval, _ = numbers.difference_cells(worst, metric.percent)
        shown = f"does worse on {len(drops)} of" if drops else "is not shown to do worse on any of"
        return (
            f"Trained on another domain, {name} {shown} the {len(changes)} pairs. The worst is "
            f"{worst.a!r} to {worst.b!r}: {change}{' points of' if metric.percent else ' in'} "
            f"{metric.title} against training on {worst.b!r} ({numbers.level(self.result.level)} "
            f"confidence interval {interval}; adjusted {numbers.p_equals(worst.p_adjusted)})."
        )

    def _heat_map(self, matrix: TransferMatrix) -> HeatMap:
        grid, metric = self.grid(matrix), self.result.metrics.primary
        values = np.array([[getattr(score, "value", np.nan) for score in row] for row in grid])
        values *= 1 if metric.higher_is_better else -1
        values -= np.fmin.reduce(values, axis=None)
        shades = (0.1 + 0.8 * values / (np.fmax.reduce(values, axis=None) or 1)) ** 2
        text = [[numbers.score(each, metric.percent).rstrip("%") for each in row] for row in grid]
        axes, names = (Axis("Tested on"), Axis("Trained on")), self.result.domains.names
        cells = text if len(grid) <= _ANNOTATED_DOMAINS else None
        return HeatMap(*axes, shades, names=names, cells=cells)


class _Matrices(_TransferSection):
    def blocks(self, scope: ReportScope) -> Iterator[Block]:
        for matrix, of in self.finished():
            yield self._scores(matrix, of)
            yield self._changes(matrix.changes, of, scope)

    def data(self, details: bool) -> JsonDict:
        def cell_data(cell: TransferCell) -> JsonDict:
            score = {"train": cell.train, "test": cell.test, "score": estimate_data(cell.score)}
            return score | {"change": cell.change and change_data(cell.change)}

        folds, domains = self.result.run.folds, self.result.domains
        sizes = zip(domains.names, folds, domains.sizes(folds[0].test), strict=True)
        named = [{"name": name, "train": fold.train_size, "test": n} for name, fold, n in sizes]
        systems = [{"cells": list(map(cell_data, each.cells))} for each in self.result.matrices]
        return {"by": domains.by, "domains": named, "systems": systems}

    def _scores(self, matrix: TransferMatrix, of: str) -> TableBlock:
        result, rows = self.result, []
        metric, names = result.metrics.primary, result.domains.names
        for name, fold, scores in zip(names, result.run.folds, self.grid(matrix), strict=True):
            values = (numbers.score(score, metric.percent) for score in scores)
            ends = (numbers.interval(score, metric.percent) for score in scores)
            rows.append([name, f"{fold.train_size:,}", *values])
            rows.append(["", "", *(e if "−" in e else e.replace(" to ", "–") for e in ends)])
        level = numbers.level(result.level)
        title = f"{capitalize(metric.title)}{of}, with {level} confidence intervals"
        return TableBlock(title, ["Trained \\ tested", "Rows", *(n[:40] for n in names)], rows)

    def _changes(self, changes: Sequence[Comparison], of: str, scope: ReportScope) -> TableBlock:
        percent = self.result.metrics.primary.percent
        shown = changes if scope.details else changes[:_WORST_SHOWN]
        rows = [[each.a, each.b, *numbers.difference_cells(each, percent)] for each in shown]
        note = "Against the model trained on the test domain, on the same test rows."
        note += f" --details shows all {len(changes):,}." if len(rows) < len(changes) else ""
        headers = ["Trained on", "Tested on", "Change", *DIFFERENCE_HEADERS[1:]]
        return TableBlock(f"Drops{of}, largest first", headers, rows, 2, note)


@describe.register
def _lacking_classes(found: DomainsLackClasses, result: Transfer) -> Finding:
    return Finding(
        "class_not_in_training",
        f"Training on {listing(found.domains, 3)} lacks a class of the test set, so up to "
        f"{found.rows:,} of the {found.tested:,} test rows cannot be predicted correctly.",
    )


@describe.register
def _unequal_domains(found: UnequalDomains, result: Transfer) -> Finding:
    (large, most), (small, fewest) = found.largest, found.smallest
    return Finding(
        "unequal_domains",
        f"{large!r} has {most:,} training rows and {small!r} has {fewest:,}, so a change may come "
        "from the amount of data and not from the domain.",
    )
