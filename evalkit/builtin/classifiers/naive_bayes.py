"""Multinomial, Bernoulli and Gaussian naive Bayes, computed with log-probabilities."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from evalkit.builtin.classifiers.one_vs_rest import OneVsRest, check_class_names, one_vs_rest_option
from evalkit.core.arrays import Codes, Floats, Index, Matrix, is_sparse
from evalkit.features.matrix import check_dense_size, mapped, moments, presence
from evalkit.plugin import Additive, Classifier, ClassSums, Linear, Model, Task, param

_PRIOR_HELP = "The class priors: learned, uniform, {class: p, ...} or a list in the classes' order."


@dataclass(frozen=True)
class _NaiveBayes(Classifier):
    probabilities = True
    threads = True

    prior: Literal["learned", "uniform"] | Mapping[str, float] | tuple[float, ...] = field(
        default="learned", kw_only=True, metadata={"help": _PRIOR_HELP}
    )
    one_vs_rest: bool = one_vs_rest_option()

    def check(self, task: Task) -> None:
        if isinstance(self.prior, str):
            return
        check_class_names(self.prior, task)
        values = list(self.prior.values() if isinstance(self.prior, Mapping) else self.prior)
        if len(values) != len(task.classes):
            raise ValueError(f"prior needs a value for each of the {len(task.classes)} classes.")
        if min(values) <= 0 or not math.isclose(sum(values), 1, abs_tol=0.02):
            raise ValueError("the prior's values must be positive, and add up to 1.")

    def class_prior(self, class_counts: Floats, task: Task) -> Floats:
        if isinstance(self.prior, Mapping):
            class_counts = np.array([self.prior[name] for name in task.classes])
        elif isinstance(self.prior, tuple):
            if len(self.prior) != len(class_counts):
                raise ValueError("these training rows lack a class; give prior as {class: p, ...}.")
            class_counts = np.array(self.prior)
        elif self.prior == "uniform":
            class_counts = np.ones(len(class_counts))
        return super().class_prior(class_counts, task)

    def _is_one_vs_rest(self, task: Task) -> bool:
        return self.one_vs_rest and len(task.classes) > 2


def _binary_priors(prior: Floats) -> Iterable[tuple[int, Floats]]:
    """Pair each class with the priors of its one-vs-rest problem: the rest, then that class."""
    return enumerate(np.column_stack([1 - prior, prior]))


@dataclass(frozen=True)
class _DiscreteNaiveBayes(_NaiveBayes, Additive):
    alpha: float = param(1.0, "Additive smoothing: this is added to every count.", above=0)

    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        prior = self.class_prior(sums.rows.astype(float), task)
        if not self._is_one_vs_rest(task):
            return self._make_model(sums, prior)
        models = [self._make_model(sums.one_vs_rest(k), pair) for k, pair in _binary_priors(prior)]
        return OneVsRest(models, probabilities=True)

    @abstractmethod
    def _make_model(self, sums: ClassSums, prior: Floats) -> Model: ...

    def _log_counts(self, counts: Matrix) -> Matrix:
        """ln(count + alpha) − ln(alpha), which is 0 for 0 and so keeps sparse counts sparse."""
        if counts.dtype.kind == "i" and (largest := counts.max(initial=0)) < counts.size:
            return np.log1p(np.arange(largest + 1) / self.alpha)[counts]
        return np.log1p(counts / self.alpha)


@dataclass(frozen=True, eq=False)
class _OffsetLinear(Linear):
    """A linear model that adds a per-class offset to every weight, so weights can stay sparse."""

    offsets: Floats = field(kw_only=True)
    presence: bool = False

    def scores(self, x: Matrix) -> Floats:
        x = mapped(presence(x) if self.presence else x, lambda v: v.astype(float, copy=False))
        scores = super().scores(x)
        scores += np.outer(self.offsets, x.sum(axis=1)).T
        return scores

    def strongest(self, count: int) -> list[tuple[Index, Floats]]:
        offsets = self.offsets
        shifts = offsets - (offsets.sum() - offsets) / max(len(offsets) - 1, 1)
        ranked = zip(super().strongest(count), shifts, strict=True)
        return [(top, margins + shift) for (top, margins), shift in ranked]


@dataclass(frozen=True)
class Nb(_DiscreteNaiveBayes):
    """Multinomial naive Bayes, for counts."""

    non_negative = True

    def _make_model(self, sums: ClassSums, prior: Floats) -> Model:
        offsets = -np.log(sums.by_class / self.alpha + sums.values.shape[0])
        return _OffsetLinear(mapped(sums.values, self._log_counts), np.log(prior), offsets=offsets)


@dataclass(frozen=True)
class BernoulliNb(_DiscreteNaiveBayes):
    """Bernoulli naive Bayes, which uses the presence or absence of each feature."""

    summand = staticmethod(presence)

    def _make_model(self, sums: ClassSums, prior: Floats) -> Model:
        counts, alpha = sums.values, self.alpha
        rows = sums.rows[counts.indices] if is_sparse(counts) else sums.rows
        # Absence costs ln((n + alpha) / (n + 2 alpha)) for an unseen feature, and this much more.
        absent = mapped(counts, lambda values: np.log1p(-values / (rows + alpha)))
        unseen = np.log((sums.rows + alpha) / (sums.rows + 2 * alpha))
        return _OffsetLinear(
            mapped(counts, self._log_counts) - absent,
            np.log(prior) + absent.sum(axis=0) + counts.shape[0] * unseen,
            offsets=-self._log_counts(sums.rows.astype(float)),
            presence=True,
        )


@dataclass(frozen=True)
class GaussianNb(_NaiveBayes):
    """Gaussian naive Bayes, for continuous features. Sparse features stay sparse."""

    smoothing: float = param(1e-9, "The fraction of the largest variance added to all.", above=0)

    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        prior = self.class_prior(np.bincount(y).astype(float), task)
        mean, variance = moments(x)
        epsilon = self.smoothing * (variance.max() or 1)
        centre = None if is_sparse(x) else mean

        def fit_model(labels: Codes, prior: Floats) -> _GaussianModel:
            check_dense_size(len(prior), x.shape[1])
            by_class = (moments(x[labels == label]) for label in range(len(prior)))
            means, variances = map(np.array, zip(*by_class, strict=True))
            means, variances = means if centre is None else means - centre, variances + epsilon
            bias = np.log(prior) - (np.log(variances) + means**2 / variances).sum(axis=1) / 2
            linear = Linear(np.ascontiguousarray((means / variances).T), bias)
            return _GaussianModel(linear, np.ascontiguousarray(-0.5 / variances.T), centre)

        if not self._is_one_vs_rest(task):
            return fit_model(y, prior)
        models = [fit_model((y == k).astype(np.int32), pair) for k, pair in _binary_priors(prior)]
        return OneVsRest(models, probabilities=True)


@dataclass(frozen=True, eq=False)
class _GaussianModel:
    """Gaussian log-likelihoods, with (x − mean)² expanded so that zeros cost nothing."""

    linear: Linear
    quadratic: Floats
    centre: Floats | None
    """Subtracted from dense rows first, to avoid cancellation between large values."""

    def scores(self, x: Matrix) -> Floats:
        x = x if self.centre is None else x - self.centre
        squares = mapped(x, lambda values: np.square(values, dtype=float))
        return np.asarray(self.linear.scores(x) + squares @ self.quadratic)
