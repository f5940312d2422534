"""What a featurizer or a transformer must do."""

from typing import Any

import numpy as np
import polars as pl
from hypothesis import strategies as st

from evalkit.builtin.preprocessors import Tokenize
from evalkit.engine.validation import checked_features
from evalkit.pipeline.given import Given
from evalkit.plugin import (
    Counter,
    Features,
    Featurizer,
    Inputs,
    Matrix,
    Task,
    Tokens,
    Traits,
    Transformer,
    dense,
    is_sparse,
    stored,
)
from evalkit.testing import strategies
from evalkit.testing.check import require, rules, same, snapshot

Step = Featurizer | Transformer
_TRAIN = np.arange(8)
_Y = _TRAIN.astype(np.int32) % 2
_TASK = Task(("a", "b"), positive=1)


def _examples(step: Step) -> st.SearchStrategy[Inputs]:
    """Twelve rows or more, of which the first eight train."""
    if isinstance(step, Transformer | Given):
        sets = strategies.training_sets(negative=not getattr(step, "non_negative", False))
        return sets.map(lambda each: Inputs(len(each.y), matrix=each.x))
    return strategies.texts().map(_with_table)


def _with_table(text: pl.Series) -> Inputs:
    first = text.str.slice(0, 1)
    kinds = first.cast(pl.Enum(first.unique().sort()))
    sizes = text.str.len_chars().cast(pl.Float64).replace(0, None)
    return Inputs(len(text), text, pl.DataFrame({"size": sizes, "first": kinds}))


def _taken(inputs: Inputs, rows: Any) -> Inputs:
    if inputs.text is None:
        assert inputs.matrix is not None
        return Inputs(len(rows), matrix=inputs.matrix[rows])
    return _with_table(inputs.text.gather(rows))


def _source(step: Step, inputs: Inputs) -> Any:
    if isinstance(step, Transformer):
        return Features(inputs.matrix)
    if step.reads == "inputs" or inputs.text is None:
        return inputs
    return inputs.text if step.reads == "text" else Tokens.of(Tokenize().split(inputs.text))


def _extracted(step: Step, source: Any, rows: int) -> Features:
    features = source if isinstance(step, Transformer) else step.extract(source)
    return checked_features(features, rows, missing=True)


def _output(step: Step, inputs: Inputs) -> Matrix:
    """The features of the rows after the training rows."""
    features = _extracted(step, _source(step, inputs), inputs.rows)
    transform = step.fit(features.rows(_TRAIN), _Y.copy(), _TASK)
    test = np.arange(len(_TRAIN), inputs.rows)
    return dense(checked_features(transform(features.rows(test)), len(test)).values)


def the_same_seed_gives_the_same_output(step: Step, inputs: Inputs) -> None:
    require(same(_output(step, inputs), _output(step, inputs)), "A second fit differed.")


def inputs_are_not_changed(step: Step, inputs: Inputs) -> None:
    before = snapshot(source := _source(step, inputs))
    features, y = _extracted(step, source, inputs.rows), _Y.copy()
    require(same(snapshot(source), before), "extract changed what it was given.")
    before = snapshot([train := features.rows(_TRAIN), y, features])
    step.fit(train, y, _TASK)(features)
    require(
        same(snapshot([train, y, features]), before), "Fitting or applying it changed its input."
    )


def a_row_does_not_depend_on_other_test_rows(step: Step, inputs: Inputs) -> None:
    alone = _output(step, _taken(inputs, [*_TRAIN, inputs.rows - 1]))
    require(
        same(_output(step, inputs)[-1:], alone),
        "Without the other test rows, a row's features changed. Learn only in fit.",
    )


def empty_text_and_unseen_tokens_work(step: Featurizer, inputs: Inputs) -> None:
    assert inputs.text is not None
    _output(step, _with_table(pl.Series(["", *inputs.text, "", " ", "zyzzyva quux"])))


def its_features_are_as_declared(step: Step, inputs: Inputs) -> None:
    if isinstance(step, Transformer):
        x = inputs.matrix
        traits = step.gives(Traits(is_sparse(x), bool((stored(x) < 0).any())))
    else:
        traits = step.gives(inputs)
    negative = (_output(step, inputs) < 0).any()
    require(traits.negative or not negative, "It gives negative features: say so in gives().")


def the_shortcut_equals_the_plain_fit(step: Counter, inputs: Inputs) -> None:
    features = _extracted(step, _source(step, inputs), inputs.rows)
    require(features.values.dtype.kind in "iu", "A counter's features must be integers.")
    counts = dense(features.values)
    kept = counts[len(_TRAIN) :, step.keeps(counts[_TRAIN].sum(axis=0))]
    require(same(_output(step, inputs), kept), "fit does more than keep the columns of keeps().")


RULES = (
    *rules(
        Step,
        _examples,
        the_same_seed_gives_the_same_output,
        inputs_are_not_changed,
        a_row_does_not_depend_on_other_test_rows,
        its_features_are_as_declared,
    ),
    *rules(
        Featurizer,
        _examples,
        empty_text_and_unseen_tokens_work,
        when=lambda s: not isinstance(s, Given),
    ),
    *rules(Counter, _examples, the_shortcut_equals_the_plain_fit),
)
