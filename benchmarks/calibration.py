"""How often evalkit names a false winner, and how often its intervals cover the truth.

    python benchmarks/calibration.py [STUDY...] [--replicates 2000]

All data are synthetic and seeded, and every verdict and interval comes from evalkit's own
functions at the 5% level. It prints a Markdown table, and exits with 1 if a gate is missed.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import binom, t
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from evalkit import stats
from evalkit.analysis.design import Design
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.intervals_and_tests import estimate, estimate_difference
from evalkit.builtin.metrics import CLASSIFICATION_METRICS
from evalkit.core.dataset import Source
from evalkit.core.run import Fold, Predictions, Provenance, Rows, Run, Scores, System
from evalkit.core.target import ClassTarget
from evalkit.metrics.base import MetricSet
from evalkit.stats import t_distribution

METRICS = {metric.name: metric() for metric in CLASSIFICATION_METRICS}
ACCURACY = METRICS["accuracy"]
LEVEL, ALPHA, K = 0.95, 0.05, 10
WORDS, FRESH, BATCH = 16, 100, 100


@dataclass(frozen=True)
class Figure:
    check: str
    case: str
    rate: float
    at_most: float | None = None
    at_least: float | None = None

    def met(self, slack=0.0):
        return (self.at_least or 0) - slack <= self.rate <= (self.at_most or 1) + slack


def run_of(truth, classes, systems, fold_of=None, clusters=None):
    """One test set, or with `fold_of` a partition. A system is its predictions for all rows."""
    rows, none = np.arange(len(truth), dtype=np.int32), np.zeros(0, np.int32)
    tests = [rows] if fold_of is None else [rows[fold_of == f] for f in range(fold_of.max() + 1)]
    names = tuple(map(str, range(classes)))
    return Run(
        Rows(
            ClassTarget(truth.astype(np.int32), names, 1),
            Source("synthetic"),
            rows,
            clusters=clusters,
        ),
        tuple(Fold(test, none, len(rows)) for test in tests),
        tuple(System(str(i), "", tuple(s[test] for test in tests)) for i, s in enumerate(systems)),
        (),
        Provenance("synthetic"),
    )


def gap(run, metric, a=0, b=1):
    return estimate_difference(
        Design.of(run.rows, run.folds), metric, run.systems[a].tested, run.systems[b].tested, LEVEL
    )


def covers(run, metric, truth):
    score = estimate(Design.of(run.rows, run.folds), metric, run.systems[0].tested, LEVEL)
    return score.low <= truth <= score.high


def wins(result):
    return isinstance(result, stats.Difference) and result.p <= ALPHA


def mcnemar_wins(truth, a, b):
    a, b = a.labels == truth, b.labels == truth
    return stats.mcnemar(np.sum(a > b), np.sum(b > a)).p <= ALPHA


def answers(rng, truth, accuracy, classes=2):
    wrong = (truth + rng.integers(1, classes, len(truth))) % classes
    return Predictions(np.where(rng.random(len(truth)) < accuracy, truth, wrong).astype(np.int32))


# Learners take a batch of data sets. Rows of fold -1 are fresh: only fold 0's model sees them.


def naive_bayes(x, y, folds):
    train = (folds[..., None] != np.arange(K)) & (folds[..., None] >= 0)
    logs = []
    for label in (0, 1):
        chosen = (train & (y == label)[..., None]).astype(np.float32)
        counts = chosen.swapaxes(1, 2) @ x + 1
        weights = np.log(counts / counts.sum(axis=2, keepdims=True))
        logs.append(x @ weights.swapaxes(1, 2) + np.log(chosen.sum(axis=1, keepdims=True)))
    return np.take_along_axis(logs[1] - logs[0], np.maximum(folds, 0)[..., None], 2)[..., 0]


def perceptron(x, y, folds, averaged=True):
    """One pass, in the same order for every fold."""
    x = np.concatenate([x, np.ones_like(x[..., :1])], axis=2)
    weights, signs = np.zeros((len(x), K, x.shape[2]), np.float32), (2 * y - 1).astype(np.float32)
    total = np.zeros_like(weights)
    for row in range(x.shape[1] - FRESH):
        step = x[:, row] * signs[:, row, None]
        wrong = ((weights @ step[..., None])[..., 0] <= 0) & (folds[:, row, None] != np.arange(K))
        weights += wrong[..., None] * step[:, None]
        total += weights
    scores = x @ (total / x.shape[1] if averaged else weights).swapaxes(1, 2)
    return np.take_along_axis(scores, np.maximum(folds, 0)[..., None], 2)[..., 0]


def nearest_neighbour(x, y, folds):
    scores = np.empty(y.shape)
    for out, rows, labels, fold in zip(scores, x, y, folds, strict=True):
        for f in range(K):
            train, test = (fold != f) & (fold >= 0), np.maximum(fold, 0) == f
            closeness = rows[test] @ rows[train].T
            closeness -= (rows[train] ** 2).sum(axis=1) / 2
            out[test] = labels[train][closeness.argmax(axis=1)] - 0.5
    return scores


def tree(x, y, folds):
    """scikit-learn's, grown in full, trying √features at each split as in a random forest."""
    scores = np.empty(y.shape)
    model = DecisionTreeClassifier(max_features="sqrt", random_state=np.random.RandomState(0))
    with config_context(skip_parameter_validation=True):
        for out, rows, labels, fold in zip(scores, x, y, folds, strict=True):
            for f in range(K):
                train, test = (fold != f) & (fold >= 0), np.maximum(fold, 0) == f
                model.fit(rows[train], labels[train], check_input=False)
                out[test] = model.tree_.predict(rows[test])[:, 1] - 0.5
    return scores


LEARNERS = {
    "naive Bayes": naive_bayes,
    "perceptron": perceptron,
    "1-NN": nearest_neighbour,
    "tree": tree,
    "last weights": partial(perceptron, averaged=False),
}


def documents(rng, batch, rows):
    """Word counts of two classes, 60:40, in stratified folds, then some fresh rows."""
    y = (rng.random((batch, rows + FRESH)) < 0.4).astype(np.int32)
    rates = np.exp(np.outer([-1, 1], 0.3 * np.cos(2.4 * np.arange(WORDS))))
    rates *= 6 / np.sqrt(1 + np.arange(WORDS))
    x = rng.poisson(rates[y] * rng.gamma(4, 1 / 4, (*y.shape, 1)))
    folds = np.full(y.shape, -1)
    order = np.argsort(y[:, :rows] + rng.random((batch, rows)) / 2, axis=1)
    np.put_along_axis(folds[:, :rows], order, np.arange(rows) % K, axis=1)
    return x, y, folds


def scored(log_odds, truth):
    both = np.column_stack([np.zeros(len(truth)), log_odds])
    return Predictions((log_odds > 0).astype(np.int32), Scores.of(both, truth, probabilistic=True))


def plain_rule_wins(truth, fold, a, b):
    """The k-fold rule for accuracy, written out apart from evalkit."""
    gaps, n = (a.labels == truth) * 1.0 - (b.labels == truth), len(truth)
    without = np.array([gaps[fold != f].mean() for f in range(K)])
    by_row = ((np.abs(gaps).sum() + 2) / (n + 2) - (gaps.sum() / (n + 2)) ** 2) / (n + 2)
    se = np.sqrt((1 + K / (K - 1)) * max((K - 1) * without.var(), by_row))
    return abs(gaps.mean()) / se >= t.isf(ALPHA / 2, K - 1)


def k_fold(rng, replicates, learner, sizes=(100, 500, 2000), gap_at=500):
    """A coin deals each word of each row to A or to B, so the two are exactly as good.

    For a real gap, a third system gets all the words.
    """
    others = ["macro_f1", "mcc", "roc_auc", *["log_loss"] * (learner == "naive Bayes")]
    for n in sizes:
        seen, intervals, fresh = defaultdict(list), [], []
        for done in range(0, replicates, BATCH):
            x, y, folds = documents(rng, min(BATCH, replicates - done), n)
            dealt = rng.binomial(x, 0.5)
            hands = [dealt, x - dealt, *[x] * (n == gap_at)]
            odds = np.stack([LEARNERS[learner](h.astype(np.float32), y, folds) for h in hands], 1)
            fresh.extend(((odds[:, :2, n:] > 0) == y[:, None, n:]).mean(axis=(1, 2)))
            for truth, fold, own in zip(y[:, :n], folds[:, :n], odds[..., :n], strict=True):
                systems = [scored(each, truth) for each in own]
                run = run_of(truth, 2, systems, fold)
                design = Design.of(run.rows, run.folds)
                tested = [system.tested for system in run.systems]
                intervals.append(estimate(design, ACCURACY, tested[0], LEVEL))
                for name in ("accuracy", *others):
                    seen[name].append(
                        wins(estimate_difference(design, METRICS[name], *tested[:2], LEVEL))
                    )
                seen["mcnemar"].append(mcnemar_wins(truth, *systems[:2]))
                if n == gap_at:
                    seen["power"].append(wins(gap(run, ACCURACY, 2, 0)))
                    seen["plain"].append(plain_rule_wins(truth, fold, systems[2], systems[0]))
        case, rate = f"{learner}, n = {n:,}", {name: np.mean(each) for name, each in seen.items()}
        yield Figure("k-fold false winner: accuracy", case, rate["accuracy"], at_most=0.06)
        for name in others:
            yield Figure(f"k-fold false winner: {METRICS[name].title}", case, rate[name])
        control = 0.10 if learner == "1-NN" else None
        yield Figure("k-fold false winner: pooled McNemar", case, rate["mcnemar"], at_least=control)
        target = np.mean(fresh)
        covered = np.mean([each.low <= target <= each.high for each in intervals])
        yield Figure("k-fold coverage: accuracy", case, covered, at_least=0.94)
        if n == gap_at:
            yield Figure("k-fold power: accuracy", case, rate["power"], at_least=rate["plain"])


def last_weights(rng, replicates, sizes=(2000,)):
    """Where the k-fold rule fails. Without averaging, a perceptron is set by the last few rows it
    saw; nine of the ten folds share those, so their spread hides most of its variation."""
    for figure in k_fold(rng, replicates, "last weights", sizes, gap_at=None):
        yield Figure(figure.check, figure.case, figure.rate)


def mid_p(rng, replicates, sizes=(25, 50, 100, 200, 500, 1000, 2000)):
    """Exact: it sums over every outcome, so nothing is drawn."""
    rejects, most = np.zeros(max(sizes) + 1), -1
    for discordant in range(len(rejects)):
        while stats.mcnemar(most + 1, discordant - most - 1).p <= ALPHA:
            most += 1
        rejects[discordant] = 2 * binom.cdf(most, discordant, 0.5)
    for n in sizes:
        chances = binom.pmf(np.arange(n + 1), n, np.linspace(0.01, 0.6, 60)[:, None])
        size = (chances @ rejects[: n + 1]).max()
        yield Figure("mid-p size, worst of 60 discordances", f"n = {n:,}", size, at_most=0.0505)


F1_CASES = {
    "2 classes, 99.5% right": ([0.5, 0.5], 0.995, 0.98),
    "10 classes, 99% right": ([0.1] * 10, 0.99, 0.97),
    "10 classes, 70% right": ([0.1] * 10, 0.7, 0.65),
    "a class of 2%": ([0.68, 0.3, 0.02], 0.95, 0.9),
    "10 classes, Zipf": (1 / np.arange(1, 11) / np.sum(1 / np.arange(1, 11)), 0.85, 0.8),
}


def macro_f1(rng, replicates, sizes=(100, 1000)):
    """The truth is the mean, over the classes that the sample has, of their true F1."""
    metric = METRICS["macro_f1"]
    for (name, (shares, *accuracies)), n in ((c, n) for c in F1_CASES.items() for n in sizes):
        shares, k = np.array(shares), len(shares)
        y_pred = [a * shares + (1 - a) * (1 - shares) / (k - 1) for a in accuracies]
        f1 = 2 * np.outer(accuracies, shares) / (shares + y_pred)
        seen = []
        for _ in range(replicates):
            truth = rng.choice(k, n, p=shares)
            run = run_of(truth, k, [answers(rng, truth, each, k) for each in accuracies])
            found, (a, b) = gap(run, metric), f1[:, np.unique(truth)].mean(axis=1)
            seen.append((covers(run, metric, a), found.low <= a - b <= found.high))
        for what, rate in zip(("macro-F1", "its difference"), np.mean(seen, axis=0), strict=True):
            yield Figure(
                f"one test set coverage: {what}", f"{name}, n = {n:,}", rate, at_least=0.93
            )


def auc(rng, replicates, positives=(13, 100)):
    for count in positives:
        truth, seen = (np.arange(300) < count).astype(np.int32), []
        for _ in range(replicates):
            systems = [scored(rng.normal(size=300) + 1.5 * truth, truth) for _ in range(2)]
            run = run_of(truth, 2, systems)
            area = t_distribution.cdf(1.5 / np.sqrt(2))
            seen.append((covers(run, METRICS["roc_auc"], area), wins(gap(run, METRICS["roc_auc"]))))
        for what, rate in zip(("coverage", "false winner"), np.mean(seen, axis=0), strict=True):
            yield Figure(f"one test set {what}: ROC AUC", f"{count} positives of 300", rate)


def groups(rng, replicates, counts=(10, 30, 100)):
    """Groups of very unequal sizes, on each of which each system has an accuracy of its own."""
    for count, folded in ((count, folded) for count in counts for folded in (False, True)):
        seen = []
        for _ in range(replicates):
            clusters = np.repeat(np.arange(count, dtype=np.int32), rng.geometric(1 / 20, count))
            truth = rng.integers(2, size=len(clusters))
            systems = [answers(rng, truth, rng.beta(6, 2, count)[clusters]) for _ in range(2)]
            run = run_of(truth, 2, systems, clusters % K if folded else None, clusters)
            seen.append((wins(gap(run, ACCURACY)), mcnemar_wins(truth, *systems)))
        case = f"{count} groups, {'k-fold' if folded else 'one test set'}"
        ours, naive = np.mean(seen, axis=0)
        yield Figure("grouped false winner", case, ours, at_most=0.065)
        yield Figure("grouped false winner: McNemar", case, naive)


def holm(rng, replicates, counts=(3, 5, 10)):
    for count in counts:
        seen = []
        for _ in range(replicates):
            truth, ease = rng.integers(2, size=500), rng.beta(2, 0.5, 500)
            run = run_of(truth, 2, [answers(rng, truth, ease) for _ in range(count)])
            pairs = Evaluation(run, MetricSet({"accuracy": ACCURACY}, "accuracy")).comparisons
            seen.append((any(p.winner for p in pairs), any(p.p <= ALPHA for p in pairs)))
        ours, naive = np.mean(seen, axis=0)
        yield Figure("any false winner: Holm", f"{count} systems", ours, at_most=0.06)
        yield Figure("any false winner: unadjusted", f"{count} systems", naive)


STUDIES = {
    "mid-p": mid_p,
    **{name.replace(" ", "-").lower(): partial(k_fold, learner=name) for name in LEARNERS},
    "last-weights": last_weights,
    "macro-f1": macro_f1,
    "auc": auc,
    "groups": groups,
    "holm": holm,
}


def study(name, replicates, **smaller):
    with threadpool_limits(1):
        return list(
            STUDIES[name](np.random.default_rng(list(name.encode())), replicates, **smaller)
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--replicates", type=int, default=2000)
    options = parser.parse_args()
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"no such study: {', '.join(unknown)}")
    figures = [f for name in options.studies or STUDIES for f in study(name, options.replicates)]
    rows = []
    for each in sorted(figures, key=lambda each: each.check):
        bounds = (("≤", each.at_most), ("≥", each.at_least))
        gate = "".join(f"{sign} {bound:.2%}" for sign, bound in bounds if bound is not None)
        rows.append(
            (each.check, each.case, f"{each.rate:.2%}", gate if each.met() else f"{gate} MISSED")
        )
    print(tabulate(rows, ("check", "case", "rate", "gate"), "github"))
    return 0 if all(each.met() for each in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
