"""What can be had without looking at a row."""

from dataclasses import dataclass

import numpy as np

from evalkit.plugin import Additive, ClassSums, Codes, Floats, Matrix, Model, Task


@dataclass(frozen=True)
class _Baseline(Additive):
    probabilities = True
    reads_features = False
    threads = True


@dataclass(frozen=True, eq=False)
class _Constant:
    probabilities: Floats

    def scores(self, x: Matrix) -> Floats:
        return np.broadcast_to(np.log(self.probabilities), (x.shape[0], len(self.probabilities)))


@dataclass(frozen=True)
class Majority(_Baseline):
    """Always the commonest training class. Its probabilities are the classes' shares."""

    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        return _Constant(sums.rows / sums.rows.sum())


@dataclass(frozen=True, eq=False)
class _Draws(_Constant):
    seed: int

    def predict(self, x: Matrix) -> Codes:
        """A hash of the row's number and the seed (SplitMix64), so that batches do not matter."""
        state = (x[:, 0].astype(np.uint64) + ((self.seed << 32) + 1)) * 0x9E3779B97F4A7C15
        state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9
        state = (state ^ (state >> 27)) * 0x94D049BB133111EB
        return np.asarray((state >> 32) * len(self.probabilities) >> 32, np.int32)


@dataclass(frozen=True)
class Random(_Baseline):
    """A training class drawn uniformly, seeded."""

    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        return _Draws(np.full(len(task.classes), 1 / len(task.classes)), task.seed)
