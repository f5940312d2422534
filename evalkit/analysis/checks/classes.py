"""Checks of an experiment's soundness. Each is silent, or gives its consequence in numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evalkit.analysis.out_of_fold import Pool
from evalkit.analysis.results import Evaluated
from evalkit.core.errors import listing
from evalkit.core.finding import Finding
from evalkit.metrics import Metric
from evalkit.metrics.classification import Accuracy
from evalkit.metrics.sample import occurring, pair
from evalkit.report import numbers
from evalkit.stats import Estimate

_SYSTEMS_QUOTED = 3
_SMALL_CLASS = (5, 10)
"""A class is small with fewer rows than there are folds, taken within these bounds."""
_SKEW = 0.1
_SKEW_BY_CHANCE = 1e-3
_IMBALANCE = 3
_FLATTERY = 0.1


@dataclass(frozen=True)
class Checks:
    pool: Pool
    metric: Metric
    ranked: Sequence[Evaluated]

    def __iter__(self) -> Iterator[Finding]:
        checks = (
            self._copies,
            self._groups,
            self._unseen_classes,
            self._skewed_folds,
            self._baseline,
            self._imbalance,
            self._small_classes,
            self._conflicts,
        )
        return filter(None, (check() for check in checks))

    @cached_property
    def _copied(self) -> Any:
        """For each input, whether several rows have it."""
        copies = self.pool.run.rows.copies
        assert copies is not None
        return np.bincount(copies) > 1

    @cached_property
    def _copy_rows(self) -> Any:
        return np.flatnonzero(self._copied[self.pool.run.rows.copies])

    @cached_property
    def _certainly_copies(self) -> bool:
        """Rows that may be identical by chance were not made into units."""
        rows = self.pool.run.rows
        if rows.text is not None or rows.units is None or rows.copies is None:
            return rows.text is not None
        copies, units = rows.copies[self._copy_rows], rows.units[self._copy_rows]
        return len(np.unique(pair(copies, units, len(rows)))) == len(np.unique(copies))

    def _copies(self) -> Finding | None:
        copies = self.pool.run.rows.copies
        if copies is None or not self.pool.trained:
            return None
        places, in_training = self.pool.in_training(copies, self._copied)
        if not len(leaked := places[in_training > 0]):
            return None
        share, verb = self._of_tested(len(leaked)), "have" if len(leaked) > 1 else "has"
        scores = self._scores("on those and on the rest", leaked, self._without(leaked))
        if self._certainly_copies:
            message = f"{share} {verb} a copy in training{self._exactly(len(leaked))}.{scores}"
            return Finding("copies_in_training", message)
        return Finding(
            "repeated_rows",
            f"{share} {verb} the same features as a training row. No column is continuous, so "
            f"that may be chance; if they are copies, remove them.{scores}",
        )

    def _exactly(self, leaked: int) -> str:
        """Someone who checks the file by hand finds only the copies that are padded alike."""
        rows = self.pool.run.rows
        if rows.text is None:
            return ""
        keys = np.zeros(len(rows), np.int32)
        keys[self._copy_rows] = rows.text.gather(self._copy_rows).rank("dense")
        exact = np.count_nonzero(self.pool.in_training(keys, np.arange(keys.max() + 1) > 0)[1])
        return f" ({exact:,} exactly, the others but for padding)" if exact < leaked else ""

    def _groups(self) -> Finding | None:
        """Only a given test set can cut a group."""
        rows = self.pool.run.rows
        if rows.groups is None or not rows.source.test_name or not self.pool.trained:
            return None
        keys = rows.groups.rank("dense").to_numpy().astype(np.int32)
        places, in_training = self.pool.in_training(keys, np.ones(keys.max() + 1, bool))
        if not len(known := places[in_training > 0]):
            return None
        scores = self._scores("on those and on the rest", known, self._without(known))
        verb = "are" if len(known) > 1 else "is"
        message = f"{self._of_tested(len(known))} {verb} from a group that is in training too."
        return Finding("groups_in_training", message + scores)

    def _conflicts(self) -> Finding | None:
        rows = self.pool.run.rows
        if rows.copies is None or not self._certainly_copies:
            return None
        several, width = self._copy_rows, len(rows.classes)
        cells = pair(rows.copies[several], rows.labels[several], width)
        cells, counts = occurring(cells, len(rows) * width)
        inputs, starts, labels = np.unique(cells // width, return_index=True, return_counts=True)
        if not (mixed := labels > 1).any():
            return None
        sizes = np.add.reduceat(counts, starts)
        lost = int((sizes - np.maximum.reduceat(counts, starts)).sum())
        example = several[rows.copies[several] == inputs[mixed.argmax()]]
        other = example[(rows.labels[example] != rows.labels[example[0]]).argmax()]
        noun = "input" if rows.text is None else "text"
        subject = f"{mixed.sum():,} {noun}s have" if mixed.sum() > 1 else f"One {noun} has"
        return Finding(
            "conflicting_labels",
            f"{subject} more than one label, in "
            f"{sizes[mixed].sum():,} rows (such as {self._row(example[0])} and {self._row(other)}, "
            f"from 0). Any one classifier must get {lost:,} of them wrong, which is "
            f"{_percent(lost / len(rows))} of the data.",
        )

    def _row(self, row: int) -> str:
        rows = self.pool.run.rows
        given = rows.source.test_name and row >= self.pool.folds[0].test[0]
        return f"{'test ' if given else ''}row {rows.positions[row]}"

    def _unseen_classes(self) -> Finding | None:
        pool, rows = self.pool, self.pool.run.rows
        if not len(unseen := pool.unseen):
            return None
        names = [rows.classes[each] for each in np.unique(pool.truth[unseen])]
        return Finding(
            "class_not_in_training",
            f"{self._of_tested(len(unseen))} {'have' if len(unseen) > 1 else 'has'} a class that "
            f"training lacked ({listing(names, 3)}), so accuracy cannot pass "
            f"{numbers.score(1 - len(unseen) / len(pool), True)}."
            + self._scores("without them", self._without(unseen)),
        )

    def _small_classes(self) -> Finding | None:
        sizes, classes = self.pool.class_sizes, self.pool.run.rows.classes
        least = int(np.clip(len(self.pool.folds), *_SMALL_CLASS))
        small = np.flatnonzero((sizes > 0) & (sizes < least))
        if not len(small):
            return None
        names = listing([classes[each] for each in small[np.argsort(sizes[small], stable=True)]], 3)
        trained, single = self.pool.trained, int((sizes == 1).sum())
        message = (
            f"{len(small):,} of the {np.count_nonzero(sizes):,} classes "
            f"{'have' if len(small) > 1 else 'has'} fewer than {least} rows ({names}), too few to "
            f"{'learn or ' * trained}test well"
        )
        if single and trained:
            message += f"; {single:,} with one row cannot be both learned and tested"
        if len(small) < np.count_nonzero(sizes):
            message += (
                f". That is {_percent(sizes[small].sum() / sizes.sum())} of the rows, but "
                f"{_percent(len(small) / np.count_nonzero(sizes))} of a macro average"
            )
        return Finding("small_classes", f"{message}.")

    def _skewed_folds(self) -> Finding | None:
        run, folds = self.pool.run, self.pool.folds
        given = run.provenance.split == "test"
        if given or not self.pool.trained or not all(_evenly_spaced(fold.test) for fold in folds):
            return None
        overall = self.pool.class_sizes / len(run.rows)
        # Chernoff's bound on a class's share of a random fold, with Bonferroni's correction.
        by_chance = math.log(len(folds) * len(overall) / _SKEW_BY_CHANCE)
        worst = (0.0, 0, 0, 0.0)
        for number, fold in enumerate(folds):
            counts = np.bincount(run.rows.labels[fold.test], minlength=len(overall))
            shares = counts / len(fold.test)
            excess = shares - overall
            if len(fold.test) >= 10 and np.abs(excess).sum() / 2 >= _SKEW:
                surprise = len(fold.test) * _divergence(shares, overall)
                if surprise.max() > by_chance:
                    label = int(excess.argmax())
                    worst = max(worst, (excess[label], -number, label, shares[label]))
        skew, number, label, share = worst
        if not skew:
            return None
        own = self.ranked[0] if self.ranked else None
        spread = ""
        if own and own.performance and len(folds) > 1:
            right = np.array(own.performance.fold_correct) / [len(fold.test) for fold in folds]
            spread = (
                f" The accuracy of {own.system.name} runs from {numbers.score(right.min(), True)} "
                f"to {numbers.score(right.max(), True)} by fold."
            )
        where = f"fold {-number}" if len(folds) > 1 else "the test set"
        return Finding(
            "skewed_folds",
            f"The file's order skews the split: {run.rows.classes[label]!r} is {_percent(share)} "
            f"of {where}, and {_percent(overall[label])} of all rows.{spread} The default split "
            "does not depend on the order.",
        )

    def _baseline(self) -> Finding | None:
        behind = [
            gain
            for each in self.ranked
            if (gain := each.gain) and gain.p is not None and gain.winner != gain.a
        ]
        if not behind:
            return None
        percent = self.metric.percent
        gaps = [
            f"{gain.a} {numbers.span(gain.difference, percent)}{' points' * percent}"
            for gain in behind[:_SYSTEMS_QUOTED]
            if isinstance(gain.difference, Estimate)
        ]
        return Finding(
            "baseline_not_beaten",
            f"{numbers.together([gain.a for gain in behind])} {'are' if behind[1:] else 'is'} not "
            f"shown to beat the {behind[0].b} baseline, which ignores the input. Plausible "
            f"difference in {self.metric.title}: {'; '.join(gaps)}.",
        )

    def _imbalance(self) -> Finding | None:
        if not isinstance(self.metric, Accuracy):
            return None
        for each in self.ranked:
            assert each.performance
            classes = {name: c for name, c in each.performance.classes.items() if c.support}
            support = np.array([own.support for own in classes.values()])
            recall = np.array([getattr(own.recall, "value", 0) for own in classes.values()])
            plain, balanced = recall @ support / support.sum(), recall.mean()
            if support.max() >= _IMBALANCE * support.min() and plain - balanced >= _FLATTERY:
                return Finding(
                    "imbalanced_classes",
                    f"Accuracy hides the rare classes: {list(classes)[support.argmax()]!r} has "
                    f"{_percent(support.max() / support.sum())} of the tested rows, and "
                    f"{each.system.name} scores {numbers.score(plain, True)}, but "
                    f"{numbers.score(balanced, True)} with each class counted equally. Consider "
                    "--metric macro_f1 or balanced_accuracy.",
                )
        return None

    def _of_tested(self, count: int) -> str:
        return f"{count:,} of the {len(self.pool):,} tested rows"

    def _without(self, places: Any) -> Any:
        rest = np.ones(len(self.pool), bool)
        rest[places] = False
        return rest

    def _scores(self, where: str, *subsets: Any) -> str:
        """A sentence with the best systems' scores on some of the tested rows, where defined."""
        told = []
        for each in self.ranked[:_SYSTEMS_QUOTED]:
            values = [self.pool.score(each.system, self.metric, rows) for rows in subsets]
            shown = [
                "undefined" if value is None else numbers.score(value, self.metric.percent)
                for value in values
            ]
            if values[-1] is not None:
                told.append(f"{each.system.name} {' and '.join(shown)}")
        title = self.metric.title[0].upper() + self.metric.title[1:]
        return f" {title} {where}: {'; '.join(told)}." if told else ""


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"


def _evenly_spaced(rows: Any) -> bool:
    """As when a row's place in the file decides its fold."""
    return len(rows) < 3 or bool((np.diff(rows) == rows[1] - rows[0]).all())


def _divergence(observed: Any, expected: Any) -> Any:
    from scipy.special import rel_entr

    return rel_entr(observed, expected) + rel_entr(1 - observed, 1 - expected)
