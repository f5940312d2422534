"""Conformance checks for featurizers and transformers."""

from typing import Any

import numpy as np
import polars as pl
from hypothesis import strategies as st

from evalkit.builtin.preprocessors import Tokenize
from evalkit.core.arrays import Matrix, is_sparse
from evalkit.engine.validation import validate_features
from evalkit.features.matrix import Features, dense, stored
from evalkit.pipeline.passthrough import Given
from evalkit.plugin import Counter, Featurizer, Inputs, Task, Tokens, Traits, Transformer
from evalkit.testing import strategies
from evalkit.testing.check import all_close, require, rule, snapshot

Step = Featurizer | Transformer
_TRAIN = np.arange(8)
_Y = _TRAIN.astype(np.int32) % 2
_TASK = Task(("a", "b"), positive=1)


def _examples(step: Step) -> st.SearchStrategy[Inputs]:
    """Generate inputs of twelve rows or more. The first eight are the training rows."""
    if isinstance(step, Transformer | Given):
        sets = strategies.training_sets(negative=not getattr(step, "non_negative", False))
        return sets.map(lambda data: Inputs(len(data.y), matrix=data.x))
    return strategies.texts().map(_with_table)


def _with_table(text: pl.Series) -> Inputs:
    first = text.str.slice(0, 1)
    categories = first.cast(pl.Enum(first.unique().sort()))
    sizes = text.str.len_chars().cast(pl.Float64).replace(0, None)
    return Inputs(len(text), text, pl.DataFrame({"size": sizes, "first": categories}))


def _take_rows(inputs: Inputs, rows: Any) -> Inputs:
    if inputs.text is None:
        assert inputs.matrix is not None
        return Inputs(len(rows), matrix=inputs.matrix[rows])
    return _with_table(inputs.text.gather(rows))


def _make_source(step: Step, inputs: Inputs) -> Any:
    if isinstance(step, Transformer):
        return Features(inputs.matrix)
    if step.reads == "inputs" or inputs.text is None:
        return inputs
    return inputs.text if step.reads == "text" else Tokens.of(Tokenize().split(inputs.text))


def _extract(step: Step, source: Any, rows: int) -> Features:
    features = source if isinstance(step, Transformer) else step.extract(source)
    return validate_features(features, rows, missing=True)


def _transform(step: Step, inputs: Inputs) -> Matrix:
    """Fit the step on the training rows, and return the features of the remaining rows."""
    features = _extract(step, _make_source(step, inputs), inputs.rows)
    transform = step.fit(features.rows(_TRAIN), _Y.copy(), _TASK)
    test = np.arange(len(_TRAIN), inputs.rows)
    return dense(validate_features(transform(features.rows(test)), len(test)).values)


@rule(Step, _examples)
def the_same_seed_gives_the_same_output(step: Step, inputs: Inputs) -> None:
    first, second = (_transform(step, inputs) for _ in range(2))
    require(all_close(first, second), "A second fit gave different output.")


@rule(Step, _examples)
def inputs_are_not_changed(step: Step, inputs: Inputs) -> None:
    before = snapshot(source := _make_source(step, inputs))
    features, y = _extract(step, source, inputs.rows), _Y.copy()
    require(all_close(snapshot(source), before), "extract changed what it was given.")
    before = snapshot([train := features.rows(_TRAIN), y, features])
    step.fit(train, y, _TASK)(features)
    require(all_close(snapshot([train, y, features]), before), "Its input was modified.")


@rule(Step, _examples)
def a_row_does_not_depend_on_other_test_rows(step: Step, inputs: Inputs) -> None:
    alone = _transform(step, _take_rows(inputs, [*_TRAIN, inputs.rows - 1]))
    together = _transform(step, inputs)[-1:]
    require(all_close(together, alone), "A row depends on other test rows. Learn only in fit.")


@rule(Step, _examples)
def its_features_are_as_declared(step: Step, inputs: Inputs) -> None:
    if isinstance(step, Transformer):
        x = inputs.matrix
        traits = step.gives(Traits(is_sparse(x), bool((stored(x) < 0).any())))
    else:
        traits = step.gives(inputs)
    negative = (_transform(step, inputs) < 0).any()
    require(traits.negative or not negative, "It gives negative features: say so in gives().")


@rule(Featurizer, _examples, when=lambda step: not isinstance(step, Given))
def empty_text_and_unseen_tokens_work(step: Featurizer, inputs: Inputs) -> None:
    assert inputs.text is not None
    _transform(step, _with_table(pl.Series(["", *inputs.text, "", " ", "zyzzyva quux"])))


@rule(Counter, _examples)
def the_shortcut_equals_the_plain_fit(step: Counter, inputs: Inputs) -> None:
    features = _extract(step, _make_source(step, inputs), inputs.rows)
    require(features.values.dtype.kind in "iu", "A counter's features must be integers.")
    counts = dense(features.values)
    kept = counts[len(_TRAIN) :, step.keeps(counts[_TRAIN].sum(axis=0))]
    require(all_close(_transform(step, inputs), kept), "fit must only select the keeps() columns.")
