from dataclasses import dataclass

import numpy as np

from evalkit.plugin import Additive, ClassSums, Linear, Task, dense


@dataclass(frozen=True)
class Centroid(Additive):
    """Nearest centroid: predict the class whose mean feature vector is closest."""

    threads = True

    def from_sums(self, sums: ClassSums, task: Task) -> Linear:
        means = dense(sums.values) / sums.rows
        # The nearest mean m has the highest x·m − m·m / 2.
        return Linear(means, -np.square(means).sum(axis=0) / 2)
