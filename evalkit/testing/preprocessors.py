"""What a preprocessor must do."""

from typing import Any

import polars as pl

from evalkit.engine.extraction import replacements, rewritten, tokenized
from evalkit.plugin import TextStep, Tokenizer, TokenStep
from evalkit.plugin.preprocessors import Preprocessor
from evalkit.testing import strategies
from evalkit.testing.check import require, rules


def _output(step: Preprocessor, text: pl.Series) -> list[Any]:
    if isinstance(step, TokenStep):
        words = text.str.split(" ").list.first()
        return replacements(step, words.filter(words != "")).to_lists()
    result = rewritten(step, text) if isinstance(step, TextStep) else tokenized(step, text)
    return result.to_list()


def the_same_input_gives_the_same_output(step: Preprocessor, text: pl.Series) -> None:
    require(_output(step, text.clone()) == _output(step, text.clone()), "A second call differed.")


def inputs_are_not_changed(step: Preprocessor, text: pl.Series) -> None:
    before = text.to_list()
    _output(step, text)
    require(text.to_list() == before, "It changed the series that it was given.")


def a_row_does_not_depend_on_its_batch(step: Preprocessor, text: pl.Series) -> None:
    alone = [_output(step, pl.Series([row]))[0] for row in text]
    require(_output(step, text) == alone, "A row on its own gave another result.")


def empty_text_works(step: Preprocessor, text: pl.Series) -> None:
    _output(step, pl.Series(["", " ", *text]))


RULES = (
    *rules(Preprocessor, lambda _: strategies.texts(), the_same_input_gives_the_same_output),
    *rules(
        TextStep | Tokenizer,
        lambda _: strategies.texts(),
        inputs_are_not_changed,
        a_row_does_not_depend_on_its_batch,
        empty_text_works,
    ),
)
