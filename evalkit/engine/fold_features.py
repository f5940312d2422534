"""Fits a pipeline's featurizers and transformers on one fold's training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evalkit.core.arrays import Matrix
from evalkit.core.component import Component, attribute_errors
from evalkit.core.errors import ComponentError
from evalkit.engine.training_fold import ClassificationFold, TrainingFold
from evalkit.engine.validation import validate_features
from evalkit.pipeline.passthrough import Given
from evalkit.pipeline.planning import Pipeline
from evalkit.plugin import Additive, ClassSums, Counter, Features, Featurizer, Transformer


@dataclass(frozen=True, eq=False)
class FoldFeatures:
    """The input of a classifier. `train` is the training matrix, or only its per-class sums."""

    train: Matrix | ClassSums
    test: Features
    training_rows: Callable[[], Features]
    """Builds the features of the training rows, for training scores."""


def fits_from_sums(pipeline: Pipeline) -> bool:
    """Return whether the pipeline can be fitted from per-class feature sums alone."""
    counters = [isinstance(each.featurizer, Counter) for each in pipeline.extractions]
    direct = all(counters) and not pipeline.transformers
    return direct and isinstance(pipeline.classifier, Additive)


def featurize_sums(training: TrainingFold, pipeline: Pipeline) -> FoldFeatures:
    classifier = pipeline.classifier
    assert isinstance(training, ClassificationFold)
    assert isinstance(classifier, Additive)
    if not pipeline.extractions:
        sizes = training.store.class_sizes(training.fold)[training.classes]
        return _baseline_features(training, ClassSums.from_class_counts(sizes))
    parts, tests, kept = [], [], []
    for extraction in pipeline.extractions:
        counter = extraction.featurizer
        assert isinstance(counter, Counter)
        features = training.store.features[extraction]
        test = features.rows(training.fold.test)
        sums = training.store.sums(extraction, Additive.summand, training.fold, test.values)
        with attribute_errors(counter):
            columns = counter.select_columns(sums.by_feature)
        columns = np.arange(test.width) if classifier.fixed_features else columns
        if classifier.summand is not Additive.summand:
            sums = training.store.sums(extraction, classifier.summand, training.fold, test.values)
        parts.append(sums.select(columns, training.classes))
        tests.append(test.columns(columns))
        kept.append((features, columns))
    test = Features.hstack(tests)
    _require_features(test, [each.featurizer for each in pipeline.extractions])

    def training_rows() -> Features:
        return Features.hstack([f.rows(training.rows).columns(columns) for f, columns in kept])

    return FoldFeatures(ClassSums.concatenate(parts), test, training_rows)


def featurize_rows(training: TrainingFold, pipeline: Pipeline) -> FoldFeatures:
    if not pipeline.extractions:
        return _baseline_features(training, training.rows[:, None])
    pairs = []
    for extraction in pipeline.extractions:
        features = training.store.features[extraction]
        train, test = features.rows(training.rows), features.rows(training.fold.test)
        if isinstance(counter := extraction.featurizer, Counter):
            with attribute_errors(counter):
                totals = training.store.totals(extraction, training.fold, test.values)
                columns = counter.select_columns(totals)
            pairs.append((train.columns(columns), test.columns(columns)))
        else:
            pairs.append(_fit_transform(extraction.featurizer, training, train, test))
    train, test = (Features.hstack(each) for each in zip(*pairs, strict=True))
    _require_features(train, [each.featurizer for each in pipeline.extractions])
    for transformer in pipeline.transformers:
        train, test = _fit_transform(transformer, training, train, test)
        _require_features(train, [transformer])
    return FoldFeatures(train.values, test, lambda: train)


def _baseline_features(training: TrainingFold, train: Matrix | ClassSums) -> FoldFeatures:
    """Give a baseline the row numbers in place of features."""
    test = Features(training.fold.test[:, None])
    return FoldFeatures(train, test, lambda: Features(training.rows[:, None]))


def _fit_transform(
    step: Featurizer | Transformer, training: TrainingFold, train: Features, test: Features
) -> tuple[Features, Features]:
    if isinstance(step, Given):
        return train, test
    with attribute_errors(step):
        transform = step.fit(train, training.y, training.task)
        train = validate_features(transform(train), len(training.rows))
        test = validate_features(transform(test), len(training.fold.test))
        if train.width != test.width:
            raise ValueError(f"it made {train.width:,} features in training, then {test.width:,}.")
    return train, test


def _require_features(features: Features, steps: Sequence[Component]) -> None:
    if features.values.shape[1:] == (0,):
        raise ComponentError(f"{'+'.join(map(str, steps))}: it leaves no features to learn from.")
