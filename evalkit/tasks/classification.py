"""Classification: each row has one class."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from evalkit.analysis.checks import classes, overlap, statistics
from evalkit.analysis.checks.leakage import find_leaks
from evalkit.analysis.checks.time_order import find_time_neighbours
from evalkit.analysis.classification.best_guess import find_best_guess
from evalkit.analysis.classification.evaluation import ClassificationEvaluation
from evalkit.analysis.out_of_fold import OutOfFold
from evalkit.builtin.metrics import CLASSIFICATION_METRICS
from evalkit.core.arrays import Codes, is_sparse
from evalkit.core.dataset import Dataset, Finding, Inputs
from evalkit.core.run import Fold, Run, System
from evalkit.core.target import ClassTarget, Target
from evalkit.engine.training_fold import ClassificationFold
from evalkit.io.labels import find_positive_class, read_classes
from evalkit.metrics.base import Metric
from evalkit.plugin.readers import Table
from evalkit.report.frames import errors_table
from evalkit.report.sections.classification import scores
from evalkit.report.sections.classification.classes import Classes
from evalkit.report.sections.classification.curves import CurvesSection
from evalkit.report.sections.classification.errors import ErrorsSection
from evalkit.report.sections.classification.findings import describe_leaks, describe_time_neighbours
from evalkit.report.sections.findings import ComparisonFindings
from evalkit.report.sections.scores import AllMetrics, ForestPlots, Hyperparameters
from evalkit.tasks.base import TaskType

_MANY_ROWS = 100_000


class Classification(TaskType):
    target_type = ClassTarget
    fold_type = ClassificationFold
    evaluation_type = ClassificationEvaluation
    metrics = CLASSIFICATION_METRICS
    baselines = ("majority", "random")
    checks = (
        *overlap.CHECKS,
        *(classes.check_unseen_classes, classes.check_skewed_folds, statistics.check_baseline),
        *(classes.check_imbalance, classes.check_small_classes, classes.check_conflicting_labels),
        *(statistics.check_metric, statistics.check_test),
    )
    verdict = scores.ClassVerdict
    sections = (
        *(ForestPlots, ComparisonFindings, scores.ClassSystems, scores.ClassPairs),
        *(scores.WilsonIntervals, scores.ClassTrainingScores, Hyperparameters, AllMetrics),
        *(Classes, scores.ClassSlices, CurvesSection, ErrorsSection),
    )

    def read_target(
        self, tables: Sequence[Table], column: str, given: Collection[str]
    ) -> tuple[Target, Sequence[Finding]]:
        return read_classes(tables, column, given)

    def default_pipelines(self, inputs: Inputs, metric: Metric) -> Sequence[str]:
        many = inputs.rows > _MANY_ROWS
        svm = "logistic(C=10)" if metric.needs == "probabilities" else "svm"
        if inputs.mixed:
            if many:
                return ["nb", "columns+sgd", "tfidf+sgd"]
            return ["columns+logistic", "columns+forest", "tfidf+logistic(C=10)"]
        if inputs.text is not None:
            sample = inputs.text.head(1000)
            if sample.str.contains(r"[\s\p{Han}]").sum() < len(sample) / 2:
                return ["letters+bernoulli_nb", "chars+nb", "chars+tfidf+logistic(C=10)"]
            if many:
                return ["nb", "words(ngrams=2)+nb", "words(ngrams=2, binary=true)+sgd"]
            return ["nb", "tfidf+logistic(C=10)", f"words(ngrams=2)+tfidf+{svm}"]
        if many:
            return ["columns+logistic", "columns+sgd", "columns+tree(min_leaf=20)"]
        if inputs.matrix is not None and is_sparse(inputs.matrix):
            return ["logistic", "forest", "knn(distance=cosine)"]
        return ["columns+logistic", "columns+forest", "columns+knn"]

    def set_positive(
        self, target: Target, asked: object, training: slice | Codes = np.s_[:]
    ) -> Target:
        positive = find_positive_class(target.classes, target.values[training], asked)
        return replace(target, positive=positive)

    def choose_baseline(self, run: Run, metric: Metric) -> System | None:
        return find_best_guess(OutOfFold.of(run), metric)

    def check_features(
        self, dataset: Dataset, clusters: Codes | None, folds: Sequence[Fold]
    ) -> Sequence[Finding]:
        leaks, neighbours = find_leaks(dataset, clusters), find_time_neighbours(dataset, folds)
        findings = [describe_leaks(leaks)] if leaks else []
        return findings + ([describe_time_neighbours(neighbours)] if neighbours else [])

    def errors_table(self, result: ClassificationEvaluation) -> pl.DataFrame | None:
        return None if result.errors is None else errors_table(result.run, result.errors)


TASK = Classification()
