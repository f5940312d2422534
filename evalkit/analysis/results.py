"""What analysis concludes from a run. Every report format shows these same numbers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalkit.finding import Finding
from evalkit.run import Run, System
from evalkit.stats import Estimate


@dataclass(frozen=True)
class Undefined:
    """A quantity that has no value here, and why."""

    reason: str


Measured = Estimate | Undefined


@dataclass(frozen=True)
class ClassScores:
    precision: Measured
    recall: Measured
    f1: Measured
    support: int


@dataclass(frozen=True)
class Confusion:
    labels: tuple[str, ...]
    counts: NDArray[np.int64]
    """Rows are true classes, columns predictions."""


@dataclass(frozen=True)
class Against:
    """A test of accuracy against a stated value."""

    value: float
    binomial_p: float
    """The textbook exact test, on the pooled rows."""
    p: float
    """By the method that the design calls for."""


@dataclass(frozen=True)
class TrainScores:
    correct: int
    tested: int
    metrics: Mapping[str, Measured]


@dataclass(frozen=True)
class McNemar:
    only_a: int
    only_b: int
    p: float
    """Mid-p."""
    p_exact: float


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    difference: Measured
    """a minus b, in the verdict's metric."""
    test: str
    p: float | None
    p_adjusted: float | None
    winner: str | None
    mcnemar: McNemar
    sentence: str
    """This pair's verdict in words."""


@dataclass(frozen=True)
class Performance:
    """Counts, the confusion matrix and the textbook figures are the first repeat's."""

    correct: int
    tested: int
    fold_correct: tuple[int, ...]
    confusion: Confusion
    metrics: Mapping[str, Measured]
    classes: Mapping[str, ClassScores]
    wilson: Estimate
    against: Against | None
    train: TrainScores | None


@dataclass(frozen=True)
class Evaluated:
    system: System
    performance: Performance | None
    """None when the system failed."""
    gain: Comparison | None = None
    """The system against the majority baseline, outside the Holm family."""


@dataclass(frozen=True)
class Evaluation:
    run: Run
    metric: str
    higher_is_better: bool
    level: float
    folds: int
    """Per repeat."""
    repeats: int
    method: str
    """How intervals and tests were computed for this design, in a phrase."""
    verdict: tuple[str, ...]
    """The verdict, then any sentences that explain it."""
    systems: tuple[Evaluated, ...]
    """In the order given."""
    baselines: tuple[Evaluated, ...]
    comparisons: tuple[Comparison, ...]
    findings: tuple[Finding, ...]
