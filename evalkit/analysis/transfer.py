"""Transfer between domains: train on each, and test on the held-out rows of every one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalkit import stats
from evalkit.analysis import inference
from evalkit.analysis.design import Design, Layout
from evalkit.analysis.results import Measured
from evalkit.analysis.slices import Gap, decided, gap
from evalkit.analysis.slicing import categories
from evalkit.core import limits
from evalkit.core.arrays import Codes
from evalkit.core.errors import InputError, LimitError, listing
from evalkit.core.finding import Finding
from evalkit.core.run import Fold, Rows, Run, System
from evalkit.metrics import Metric
from evalkit.metrics.sample import pair
from evalkit.report import numbers
from evalkit.stats import Estimate


@dataclass(frozen=True)
class Domains:
    by: str
    names: Sequence[str]
    index: Codes
    """Each row's position in `names`."""

    @classmethod
    def of(cls, rows: Rows, by: str) -> Self:
        names, index = categories(rows.columns[by])
        if len(names) < 2:
            raise InputError(f"--by {by} has the one value {names[0]!r}; transfer needs two.")
        if len(names) > limits.DOMAINS:
            raise LimitError(
                f"--by {by} has {len(names):,} values, past the limit of {limits.DOMAINS} domains."
            )
        domains = cls(by, names, index)
        if domains.strata(rows).max() < len(names):
            raise InputError(
                f"Each value of --by {by} has one class, so there is nothing to learn."
            )
        return domains

    def strata(self, rows: Rows) -> Codes:
        """A number for each class of each domain. One split of these splits every domain."""
        cells = pair(self.index, rows.labels, len(rows.classes))
        return np.unique(cells, return_inverse=True)[1].astype(np.int32)

    def folds(self, split: Fold) -> list[Fold]:
        """For each domain, a fold that trains on it alone and tests all domains."""
        train = split.train
        for side, rows in (("training", train), ("test", split.test)):
            if lacking := [self.names[at] for at in np.flatnonzero(self.sizes(rows) == 0).tolist()]:
                raise InputError(
                    f"The split leaves no {side} rows in {listing(lacking)}"
                    f" of --by {self.by}. Remove or merge so small a domain."
                )
        return [replace(split, unused=train[self.index[train] != at]) for at in range(len(self))]

    def sizes(self, rows: Codes) -> np.ndarray:
        return np.bincount(self.index[rows], minlength=len(self))

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class Cell:
    train: str
    test: str
    score: Measured
    change: Gap | None
    """Less the score of the model trained on `test`, on the same rows. None for that model."""


@dataclass(frozen=True)
class TransferMatrix:
    system: System
    cells: tuple[Cell, ...]
    """Row by row, a row for each training domain. Empty when the system failed."""


@dataclass(frozen=True)
class Transfer:
    run: Run
    domains: Domains
    metric: Metric
    level: float
    method: str
    matrices: tuple[TransferMatrix, ...]
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, run: Run, domains: Domains, metric: Metric, level: float) -> Self:
        """From a run of `domains.folds`."""
        split = run.folds[:1]
        whole = Design(Layout.of(split), run.rows, split, run.positive)
        designs = [whole.on(domains.index == at) for at in range(len(domains))]

        def matrix(system: System) -> TransferMatrix:
            cells = [] if system.error else list(_cells(system, domains, designs, metric, level))
            adjusted = stats.holm(cell.change.p if cell.change else None for cell in cells)
            return TransferMatrix(
                system,
                tuple(
                    replace(cell, change=cell.change and decided(cell.change, p, metric, level))
                    for cell, p in zip(cells, adjusted, strict=True)
                ),
            )

        method = inference.described(whole, metric) + "; Holm over each system's changes"
        findings = (*run.findings, *_findings(run, domains))
        return cls(run, domains, metric, level, method, tuple(map(matrix, run.systems)), findings)

    @property
    def verdict(self) -> tuple[str, ...]:
        finished = [matrix for matrix in self.matrices if matrix.cells]
        return tuple(map(self._sentence, finished)) or ("No system finished.",)

    def _sentence(self, matrix: TransferMatrix) -> str:
        name, metric = matrix.system.name, self.metric
        changes = [
            (cell, cell.change, cell.change.difference)
            for cell in matrix.cells
            if cell.change and isinstance(cell.change.difference, Estimate)
        ]
        if not changes:
            return f"{name} has no {metric.title} to compare between domains."
        drops = [each for each in changes if each[1].winner == each[0].test]
        sign = 1 if metric.higher_is_better else -1
        cell, change, size = min(drops or changes, key=lambda each: sign * each[2].value)
        assert change.p_adjusted is not None
        amount = numbers.number(
            size.value, metric.percent, numbers.decimals(size, metric.percent), sign=True
        )
        shown = f"does worse on {len(drops)} of" if drops else "is not shown to do worse on any of"
        return (
            f"Trained on another domain, {name} {shown} the {len(changes)} pairs. The worst is "
            f"{cell.train!r} to {cell.test!r}: {amount}{' points of' if metric.percent else ' in'} "
            f"{metric.title} against training on {cell.test!r} ({numbers.level(self.level)} "
            f"interval {numbers.span(size, metric.percent)}; adjusted "
            f"{numbers.p_value(change.p_adjusted)})."
        )


def _cells(
    system: System, domains: Domains, designs: Sequence[Design], metric: Metric, level: float
) -> Iterator[Cell]:
    for train, away in zip(domains.names, system.tested, strict=True):
        for test, home, design in zip(domains.names, system.tested, designs, strict=True):
            change = None
            if train != test:
                change = gap(
                    train, test, inference.difference(design, metric, [away], [home], level)
                )
            yield Cell(train, test, inference.estimate(design, metric, [away], level), change)


def _findings(run: Run, domains: Domains) -> Iterator[Finding]:
    labels, tested = run.rows.labels, run.rows.labels[run.folds[0].test]
    unseen = [np.count_nonzero(~np.isin(tested, labels[fold.train])) for fold in run.folds]
    if lacking := [name for name, count in zip(domains.names, unseen, strict=True) if count]:
        yield Finding(
            "class_not_in_training",
            f"Training on {listing(lacking, 3)} lacks a class that is tested, which makes up to "
            f"{max(unseen):,} of the {len(tested):,} tested rows wrong for certain.",
        )
    sizes = np.array([fold.train_size for fold in run.folds])
    if sizes.max() >= 2 * sizes.min():
        small, large = (domains.names[int(at)] for at in (sizes.argmin(), sizes.argmax()))
        yield Finding(
            "unequal_domains",
            f"{large!r} has {sizes.max():,} training rows and {small!r} has {sizes.min():,}, so a "
            "change may come from the amount of data and not from the domain.",
        )
