"""Deals units of rows that must stay together into folds, as near to a quota as they allow."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from evalkit.plugin import Codes, Index, Matrix

_PLACED_WITH_CARE = 2_000


@dataclass(frozen=True, eq=False)
class Units:
    of_row: Index
    counts: Matrix
    """Units by classes, sparse."""
    sizes: Index

    @classmethod
    def of(cls, labels: Codes, units: Codes | None) -> Self:
        of_row = np.arange(len(labels), dtype=np.int32) if units is None else units
        counts = sparse.csr_array((np.ones(len(labels), np.int32), (of_row, labels)))
        return cls(of_row, counts, np.bincount(of_row))

    def __len__(self) -> int:
        return len(self.sizes)

    def deal(self, quotas: Index, random: np.random.Generator) -> Index:
        """Each unit's fold. `quotas` is classes by folds; single rows meet it exactly."""
        folds = np.full(len(self), -1, np.int32)
        several = np.flatnonzero(self.sizes > 1)
        # Roughly the largest first: an exact order would deal every repeat alike.
        rough = self.sizes[several] * random.uniform(0.5, 1.5, len(several))
        placed = np.zeros(quotas.shape)
        shares = np.maximum(quotas.sum(axis=0), 0.5)
        weights = 1 / np.maximum(quotas.sum(axis=1), 1)
        for unit in several[np.argsort(-rough)[:_PLACED_WITH_CARE]]:
            span = slice(*self.counts.indptr[unit : unit + 2])
            classes, counts = self.counts.indices[span], self.counts.data[span]
            # Sainte-Laguë's quotient for each of the unit's classes; the emptier fold among equals.
            fullness = (
                (counts * weights[classes]) @ (placed[classes] + counts[:, None] / 2) / shares
            )
            fold = np.lexsort((random.random(len(shares)), placed.sum(axis=0) / shares, fullness))[
                0
            ]
            folds[unit] = fold
            placed[classes, fold] += counts
        rest = random.permutation(np.flatnonzero(folds < 0))
        if len(rest):
            self._pour(rest, np.maximum(quotas - placed, 0), folds, random)
        return self._none_empty(folds, quotas.shape[1])

    def _pour(self, units: Index, room: Matrix, folds: Index, random: np.random.Generator) -> None:
        """Fill each class's folds in turn with the units that are mostly of that class."""
        main = self.counts.indices[self.counts.indptr[:-1]]
        mixed = np.flatnonzero(np.diff(self.counts.indptr) > 1)
        if len(mixed):
            counts = self.counts[mixed].astype(float)
            counts.data += random.random(counts.nnz) / 2
            main[mixed] = sparse.coo_array(counts).argmax(axis=1)
        units = units[np.argsort(main[units].astype(np.uint16), kind="stable")]
        starts = np.flatnonzero(np.diff(main[units])) + 1
        for members in np.split(units, starts):
            ends, sizes = np.cumsum(room[main[members[0]]]), self.sizes[members]
            middles = (np.cumsum(sizes) - sizes / 2) * (ends[-1] / sizes.sum())
            folds[members] = np.searchsorted(ends, middles)

    def _none_empty(self, folds: Index, count: int) -> Index:
        for empty in np.flatnonzero(np.bincount(folds, minlength=count) == 0):
            spare = np.flatnonzero(np.bincount(folds)[folds] > 1)
            folds[spare[self.sizes[spare].argmin()]] = empty
        return folds

    def on_both_sides(self, sides: Index) -> Index:
        """Move units so that no class is on one side only, wherever that strands no other class."""
        present = sparse.csr_array(self.counts > 0, dtype=np.int32)
        tally = np.array([(sides == side).astype(np.int32) @ present for side in (0, 1)])
        lopsided = np.flatnonzero((tally.min(axis=0) == 0) & (tally.max(axis=0) > 1))
        by_class = present.tocsc() if len(lopsided) else present
        for each in lopsided:
            members = by_class.indices[by_class.indptr[each] : by_class.indptr[each + 1]]
            for unit in members[np.argsort(self.sizes[members], kind="stable")]:
                side, classes = sides[unit], present[[unit]].indices
                if tally[1 - side, each] == 0 and tally[side, classes].min() > 1:
                    sides[unit] = 1 - side
                    tally[side, classes] -= 1
                    tally[1 - side, classes] += 1
                    break
        return sides
