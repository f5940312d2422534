"""What analysis concludes from a run. Every report format shows these same numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evalkit.core.finding import Finding
from evalkit.core.run import Run, System
from evalkit.metrics import Undefined as Undefined
from evalkit.stats import Estimate, Posterior

Measured = Estimate | Undefined


@dataclass(frozen=True)
class ClassScores:
    precision: Measured
    recall: Measured
    f1: Measured
    support: int


@dataclass(frozen=True)
class Confusion:
    """The occupied cells, in order: `rows[i]` rows of class `true[i]` were given `predicted[i]`."""

    labels: tuple[str, ...]
    true: NDArray[np.int64]
    predicted: NDArray[np.int64]
    rows: NDArray[np.int64]
    invalid: int
    """Answers that are not a class. They are wrong, and in no cell."""

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Rows are true classes, columns predictions. Dense: 800 MB for 10,000 classes."""
        counts = np.zeros((len(self.labels), len(self.labels)), np.int64)
        counts[self.true, self.predicted] = self.rows
        return counts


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
    notes: tuple[str, ...] = ()
    """Sentences that explain it."""
    equivalent: bool | None = None
    """With a margin: whether the interval lies inside it."""
    detectable: float | None = None
    """When inconclusive: the smallest difference that this experiment finds four times in five."""
    rows_needed: int | None = None
    """When inconclusive: about how many tested rows would so find the observed difference."""
    posterior: Posterior | None = None
    """From the Bayesian test."""


@dataclass(frozen=True)
class Requirement:
    """The outcome of one `--require` claim."""

    claim: str
    shown: bool
    sentence: str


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
    """The system against the majority baseline, outside the Holm family; against the random one
    where the metric is undefined for a constant answer."""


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
    """The run's own, then the known weaknesses of the method that apply here."""
    percent: frozenset[str] = frozenset()
    """The metrics that are shown as percentages, and their differences as points."""
    requirements: tuple[Requirement, ...] = ()
    class_note: str | None = None
    """How to read the per-class scores, where they could mislead."""
