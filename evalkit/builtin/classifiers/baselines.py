"""Baseline classifiers, which ignore the features."""

from dataclasses import dataclass

import numpy as np

from evalkit.plugin import Additive, ClassSums, Codes, Floats, Matrix, Model, Task


@dataclass(frozen=True)
class _Baseline(Additive):
    probabilities = True
    reads_features = False
    threads = True


@dataclass(frozen=True, eq=False)
class _ConstantModel:
    probabilities: Floats

    def scores(self, x: Matrix) -> Floats:
        return np.broadcast_to(np.log(self.probabilities), (x.shape[0], len(self.probabilities)))


@dataclass(frozen=True)
class Majority(_Baseline):
    """Always predict the most frequent training class.

    Its probabilities are the class frequencies. As a report's baseline under cross-validation, it
    counts the classes of all test rows, so that it has one answer.
    """

    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        return _ConstantModel(sums.rows / sums.rows.sum())


@dataclass(frozen=True, eq=False)
class _RandomModel(_ConstantModel):
    seed: int

    def predict(self, x: Matrix) -> Codes:
        """Hash the row number and the seed (SplitMix64), so that batching has no effect."""
        state = (x[:, 0].astype(np.uint64) + ((self.seed << 32) + 1)) * 0x9E3779B97F4A7C15
        state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9
        state = (state ^ (state >> 27)) * 0x94D049BB133111EB
        return np.asarray((state >> 32) * len(self.probabilities) >> 32, np.int32)


@dataclass(frozen=True)
class Random(_Baseline):
    """Predict a training class uniformly at random, using the seed."""

    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        return _RandomModel(np.full(len(task.classes), 1 / len(task.classes)), task.seed)
