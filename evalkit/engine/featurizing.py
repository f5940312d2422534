"""Fits a pipeline's featurizers and transformers on one fold's training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalkit.core.arrays import Codes, Matrix
from evalkit.core.component import Component, blame
from evalkit.core.errors import ComponentError
from evalkit.core.run import Fold
from evalkit.engine.feature_store import Corpus
from evalkit.engine.validation import checked_features
from evalkit.pipeline.given import Given
from evalkit.pipeline.planning import Pipeline
from evalkit.plugin import (
    Additive,
    ClassSums,
    Counter,
    Features,
    Featurizer,
    Task,
    Transform,
    Transformer,
)


@dataclass(frozen=True, eq=False)
class Side:
    """A fold's training side, with its classes renumbered to those that it has."""

    corpus: Corpus
    fold: Fold

    @cached_property
    def rows(self) -> Codes:
        return self.fold.train

    @cached_property
    def classes(self) -> Codes:
        return np.flatnonzero(self.corpus.class_sizes(self.fold)).astype(np.int32)

    @cached_property
    def y(self) -> Codes:
        y = self.corpus.labels.take(self.rows)
        if len(self.classes) <= self.classes[-1]:
            y = np.searchsorted(self.classes, y).astype(np.int32)
        y.flags.writeable = False
        return y

    @cached_property
    def task(self) -> Task:
        whole, classes = self.corpus.task, self.classes.tolist()
        positive = classes.index(whole.positive) if whole.positive in classes else None
        names = tuple(whole.classes[each] for each in classes)
        return Task(names, whole.seed, positive, directives=whole.directives)


@dataclass(frozen=True, eq=False)
class Featurized:
    """What a classifier is given: a matrix of training rows, or only their sums."""

    train: Matrix | ClassSums
    test: Features
    training_rows: Callable[[], Features]
    """For scoring them too."""


def summable(pipeline: Pipeline) -> bool:
    """Whether the fit needs nothing of the training rows but sums."""
    counters = [isinstance(each.featurizer, Counter) for each in pipeline.extractions]
    direct = all(counters) and not pipeline.transformers
    return direct and isinstance(pipeline.classifier, Additive)


def from_sums(side: Side, pipeline: Pipeline) -> Featurized:
    classifier = pipeline.classifier
    assert isinstance(classifier, Additive)
    if not pipeline.extractions:
        sizes = side.corpus.class_sizes(side.fold)[side.classes]
        return _row_numbers(side, ClassSums.of_sizes(sizes))
    parts, tests, kept = [], [], []
    for extraction in pipeline.extractions:
        counter = extraction.featurizer
        assert isinstance(counter, Counter)
        features = side.corpus.features[extraction]
        test = features.rows(side.fold.test)
        sums = side.corpus.sums(extraction, Additive.summand, side.fold, test.values)
        with blame(counter):
            keeps = counter.keeps(sums.by_feature)
        columns = np.arange(test.width) if classifier.fixed_features else np.flatnonzero(keeps)
        if classifier.summand is not Additive.summand:
            sums = side.corpus.sums(extraction, classifier.summand, side.fold, test.values)
        parts.append(sums.only(columns, side.classes))
        tests.append(test.columns(columns))
        kept.append((features, columns))
    test = Features.side_by_side(tests)
    _require_features(test, [each.featurizer for each in pipeline.extractions])

    def training_rows() -> Features:
        return Features.side_by_side([f.rows(side.rows).columns(columns) for f, columns in kept])

    return Featurized(ClassSums.stacked(parts), test, training_rows)


def from_rows(side: Side, pipeline: Pipeline) -> Featurized:
    if not pipeline.extractions:
        return _row_numbers(side, side.rows[:, None])
    pairs = []
    for extraction in pipeline.extractions:
        features = side.corpus.features[extraction]
        train, test = features.rows(side.rows), features.rows(side.fold.test)
        if isinstance(counter := extraction.featurizer, Counter):
            with blame(counter):
                columns = np.flatnonzero(
                    counter.keeps(side.corpus.totals(extraction, side.fold, test.values))
                )
            pairs.append((train.columns(columns), test.columns(columns)))
        else:
            pairs.append(_fitted(extraction.featurizer, side, train, test))
    train, test = (Features.side_by_side(each) for each in zip(*pairs, strict=True))
    _require_features(train, [each.featurizer for each in pipeline.extractions])
    for transformer in pipeline.transformers:
        train, test = _fitted(transformer, side, train, test)
        _require_features(train, [transformer])
    return Featurized(train.values, test, lambda: train)


def _row_numbers(side: Side, train: Matrix | ClassSums) -> Featurized:
    """All that a baseline is shown."""
    return Featurized(
        train, Features(side.fold.test[:, None]), lambda: Features(side.rows[:, None])
    )


def _fitted(
    step: Featurizer | Transformer, side: Side, train: Features, test: Features
) -> tuple[Features, Features]:
    if isinstance(step, Given):
        return train, test
    with blame(step):
        transform: Transform = step.fit(train, side.y, side.task)
        train = checked_features(transform(train), len(side.rows))
        test = checked_features(transform(test), len(side.fold.test))
        if train.width != test.width:
            raise ValueError(f"it gave {train.width:,} features in training, then {test.width:,}.")
    return train, test


def _require_features(features: Features, steps: Sequence[Component]) -> None:
    if features.values.shape[1:] == (0,):
        raise ComponentError(f"{'+'.join(map(str, steps))}: it leaves no features to learn from.")
