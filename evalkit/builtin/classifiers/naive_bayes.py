"""Naive Bayes, in logs."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from evalkit.builtin.classifiers.one_vs_rest import OneVsRest, check_classes, one_vs_rest_option
from evalkit.builtin.moments import class_moments, moments
from evalkit.plugin import (
    Additive,
    Classifier,
    ClassSums,
    Codes,
    Floats,
    Index,
    Linear,
    Matrix,
    Model,
    Task,
    is_sparse,
    mapped,
    param,
    presence,
)

_PRIOR = "Class probabilities: learned, uniform, {class: p, ...} or a list in the classes' order."


@dataclass(frozen=True)
class _NaiveBayes(Classifier):
    probabilities = True
    threads = True

    prior: Literal["learned", "uniform"] | Mapping[str, float] | tuple[float, ...] = field(
        default="learned", kw_only=True, metadata={"help": _PRIOR}
    )
    one_vs_rest: bool = one_vs_rest_option()

    def check(self, task: Task) -> None:
        if isinstance(self.prior, str):
            return
        check_classes(self.prior, task)
        values = list(self.prior.values() if isinstance(self.prior, Mapping) else self.prior)
        if len(values) != len(task.classes):
            raise ValueError(f"prior needs a value for each of the {len(task.classes)} classes.")
        if min(values) <= 0 or not math.isclose(sum(values), 1, abs_tol=0.02):
            raise ValueError("the prior's values must be positive, and add up to 1.")

    def class_prior(self, rows: Floats, task: Task) -> Floats:
        if isinstance(self.prior, Mapping):
            rows = np.array([self.prior[name] for name in task.classes])
        elif isinstance(self.prior, tuple):
            if len(self.prior) != len(rows):
                raise ValueError("these training rows lack a class; give prior as {class: p, ...}.")
            rows = np.array(self.prior)
        elif self.prior == "uniform":
            rows = np.ones(len(rows))
        return super().class_prior(rows, task)

    def _splits(self, task: Task) -> bool:
        return self.one_vs_rest and len(task.classes) > 2


def _against_rest(prior: Floats, one: int) -> Floats:
    return np.array([1 - prior[one], prior[one]])


@dataclass(frozen=True)
class _CountingBayes(_NaiveBayes, Additive):
    alpha: float = param(1.0, "Added to every count.", above=0)

    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        prior = self.class_prior(sums.rows.astype(float), task)
        if not self._splits(task):
            return self._model(sums, prior)
        models = [
            self._model(sums.against_rest(k), _against_rest(prior, k)) for k in range(len(prior))
        ]
        return OneVsRest(models, probabilities=True)

    @abstractmethod
    def _model(self, sums: ClassSums, prior: Floats) -> Model: ...

    def _log_counts(self, counts: Matrix) -> Matrix:
        """ln(count + alpha) − ln(alpha), which is 0 for 0 and so keeps sparse counts sparse."""
        if counts.dtype.kind == "i" and (most := counts.max(initial=0)) < counts.size:
            return np.log1p(np.arange(most + 1) / self.alpha)[counts]
        return np.log1p(counts / self.alpha)


@dataclass(frozen=True, eq=False)
class _Offset(Linear):
    """Each weight is the stored one plus a term for its class."""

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
        found = zip(super().strongest(count), shifts, strict=True)
        return [(top, margins + shift) for (top, margins), shift in found]


@dataclass(frozen=True)
class Nb(_CountingBayes):
    """Multinomial naive Bayes, for counts."""

    non_negative = True

    def _model(self, sums: ClassSums, prior: Floats) -> Model:
        offsets = -np.log(sums.by_class / self.alpha + sums.values.shape[0])
        return _Offset(mapped(sums.values, self._log_counts), np.log(prior), offsets=offsets)


@dataclass(frozen=True)
class BernoulliNb(_CountingBayes):
    """Bernoulli naive Bayes: whether a feature is positive counts, and so does its absence."""

    summand = staticmethod(presence)

    def _model(self, sums: ClassSums, prior: Floats) -> Model:
        counts, alpha = sums.values, self.alpha
        rows = sums.rows[counts.indices] if is_sparse(counts) else sums.rows
        # Absence costs ln((n + alpha) / (n + 2 alpha)) for an unseen feature, and this much more.
        absent = mapped(counts, lambda values: np.log1p(-values / (rows + alpha)))
        unseen = np.log((sums.rows + alpha) / (sums.rows + 2 * alpha))
        return _Offset(
            mapped(counts, self._log_counts) - absent,
            np.log(prior) + absent.sum(axis=0) + counts.shape[0] * unseen,
            offsets=-self._log_counts(sums.rows.astype(float)),
            presence=True,
        )


@dataclass(frozen=True)
class GaussianNb(_NaiveBayes):
    """Gaussian naive Bayes, for measurements. Sparse features stay sparse."""

    smoothing: float = param(1e-9, "This share of the largest variance is added to each.", above=0)

    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        prior = self.class_prior(np.bincount(y).astype(float), task)
        mean, variance = moments(x)
        floor = self.smoothing * (variance.max() or 1)
        centre = None if is_sparse(x) else mean

        def model(labels: Codes, prior: Floats) -> _Gaussians:
            means, variances = class_moments(x, labels, len(prior))
            return _Gaussians.of(means, variances + floor, prior, centre)

        if not self._splits(task):
            return model(y, prior)
        models = [
            model((y == k).astype(np.int32), _against_rest(prior, k)) for k in range(len(prior))
        ]
        return OneVsRest(models, probabilities=True)


@dataclass(frozen=True, eq=False)
class _Gaussians:
    """(x − mean)² multiplied out, so that zeros need no work."""

    linear: Linear
    quadratic: Floats
    centre: Floats | None
    """Taken from dense rows first, so that large values do not cancel."""

    @staticmethod
    def of(means: Floats, variances: Floats, prior: Floats, centre: Floats | None) -> "_Gaussians":
        means = means if centre is None else means - centre
        bias = np.log(prior) - (np.log(variances) + means**2 / variances).sum(axis=1) / 2
        linear = Linear(np.ascontiguousarray((means / variances).T), bias)
        return _Gaussians(linear, np.ascontiguousarray(-0.5 / variances.T), centre)

    def scores(self, x: Matrix) -> Floats:
        x = x if self.centre is None else x - self.centre
        squares = mapped(x, lambda values: np.square(values, dtype=float))
        return np.asarray(self.linear.scores(x) + squares @ self.quadratic)
