"""Stratified assignment to folds of rows that must stay together, such as groups or duplicates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy import sparse

from evalkit.plugin import Codes, Index, Matrix

_MAX_GREEDY_CLUSTERS = 2_000


@dataclass(frozen=True, eq=False)
class Clusters:
    """Sets of rows that must be in the same fold. A single row is a cluster of its own."""

    of_row: Index
    counts: Matrix
    """A sparse matrix of row counts, of shape (n_clusters, n_classes)."""
    sizes: Index

    @classmethod
    def of(cls, labels: Codes, clusters: Codes | None) -> Self:
        of_row = np.arange(len(labels), dtype=np.int32) if clusters is None else clusters
        counts = sparse.csr_array((np.ones(len(labels), np.int32), (of_row, labels)))
        return cls(of_row, counts, np.bincount(of_row))

    def __len__(self) -> int:
        return len(self.sizes)

    def assign_folds(self, quotas: Index, rng: Generator) -> Index:
        """Return each cluster's fold, keeping close to `quotas`, of shape (n_classes, n_folds).

        The quotas are met exactly if every cluster is a single row.
        """
        folds = np.full(len(self), -1, np.int32)
        multi_row = np.flatnonzero(self.sizes > 1)
        # Place roughly the largest first; an exact order would make every repeat the same.
        noisy_sizes = self.sizes[multi_row] * rng.uniform(0.5, 1.5, len(multi_row))
        placed = np.zeros(quotas.shape)
        shares = np.maximum(quotas.sum(axis=0), 0.5)
        weights = 1 / np.maximum(quotas.sum(axis=1), 1)
        for cluster in multi_row[np.argsort(-noisy_sizes)[:_MAX_GREEDY_CLUSTERS]]:
            span = slice(*self.counts.indptr[cluster : cluster + 2])
            classes, counts = self.counts.indices[span], self.counts.data[span]
            # Sainte-Laguë's quotient, summed over the cluster's classes. Ties go to emptier folds.
            load = (counts * weights[classes]) @ (placed[classes] + counts[:, None] / 2) / shares
            fold = np.lexsort((rng.random(len(shares)), placed.sum(axis=0) / shares, load))[0]
            folds[cluster] = fold
            placed[classes, fold] += counts
        rest = rng.permutation(np.flatnonzero(folds < 0))
        if len(rest):
            self._fill_folds(rest, np.maximum(quotas - placed, 0), folds, rng)
        return self._fill_empty_folds(folds, quotas.shape[1])

    def _fill_folds(self, clusters: Index, capacity: Matrix, folds: Index, rng: Generator) -> None:
        """Fill the folds in turn, class by class, going by each cluster's majority class."""
        majority = self.counts.indices[self.counts.indptr[:-1]]
        mixed = np.flatnonzero(np.diff(self.counts.indptr) > 1)
        if len(mixed):
            counts = self.counts[mixed].astype(float)
            counts.data += rng.random(counts.nnz) / 2
            majority[mixed] = sparse.coo_array(counts).argmax(axis=1)
        clusters = clusters[np.argsort(majority[clusters].astype(np.uint16), kind="stable")]
        starts = np.flatnonzero(np.diff(majority[clusters])) + 1
        for members in np.split(clusters, starts):
            ends, sizes = np.cumsum(capacity[majority[members[0]]]), self.sizes[members]
            middles = (np.cumsum(sizes) - sizes / 2) * (ends[-1] / sizes.sum())
            folds[members] = np.searchsorted(ends, middles)

    def _fill_empty_folds(self, folds: Index, n_folds: int) -> Index:
        for empty in np.flatnonzero(np.bincount(folds, minlength=n_folds) == 0):
            spare = np.flatnonzero(np.bincount(folds)[folds] > 1)
            folds[spare[self.sizes[spare].argmin()]] = empty
        return folds

    def cover_both_sides(self, sides: Index) -> Index:
        """Move clusters so that each class is on both sides, unless another class loses a side."""
        present = sparse.csr_array(self.counts > 0, dtype=np.int32)
        tally = np.array([(sides == side).astype(np.int32) @ present for side in (0, 1)])
        one_sided = np.flatnonzero((tally.min(axis=0) == 0) & (tally.max(axis=0) > 1))
        by_class = present.tocsc() if len(one_sided) else present
        for label in one_sided:
            members = by_class.indices[by_class.indptr[label] : by_class.indptr[label + 1]]
            for cluster in members[np.argsort(self.sizes[members], kind="stable")]:
                side, classes = sides[cluster], present[[cluster]].indices
                if tally[1 - side, label] == 0 and tally[side, classes].min() > 1:
                    sides[cluster] = 1 - side
                    tally[side, classes] -= 1
                    tally[1 - side, classes] += 1
                    break
        return sides
