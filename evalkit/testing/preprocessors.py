"""Conformance checks for preprocessors."""

from typing import Any

import polars as pl

from evalkit.engine.extraction import replace_tokens, rewrite_text, tokenize_text
from evalkit.plugin import TextStep, Tokenizer, TokenStep
from evalkit.plugin.preprocessors import Preprocessor
from evalkit.testing import strategies
from evalkit.testing.check import require, rule


def _apply(step: Preprocessor, text: pl.Series) -> list[Any]:
    if isinstance(step, TokenStep):
        words = text.str.split(" ").list.first()
        return replace_tokens(step, words.filter(words != "")).to_lists()
    result = rewrite_text(step, text) if isinstance(step, TextStep) else tokenize_text(step, text)
    return result.to_list()


@rule(Preprocessor, lambda _: strategies.texts())
def the_same_input_gives_the_same_output(step: Preprocessor, text: pl.Series) -> None:
    require(_apply(step, text.clone()) == _apply(step, text.clone()), "A second call differed.")


@rule(TextStep | Tokenizer, lambda _: strategies.texts())
def inputs_are_not_changed(step: Preprocessor, text: pl.Series) -> None:
    before = text.to_list()
    _apply(step, text)
    require(text.to_list() == before, "It changed the series that it was given.")


@rule(TextStep | Tokenizer, lambda _: strategies.texts())
def a_row_does_not_depend_on_its_batch(step: Preprocessor, text: pl.Series) -> None:
    alone = [_apply(step, pl.Series([row]))[0] for row in text]
    require(_apply(step, text) == alone, "A row's output depends on the other rows in its batch.")


@rule(TextStep | Tokenizer, lambda _: strategies.texts())
def empty_text_works(step: Preprocessor, text: pl.Series) -> None:
    _apply(step, pl.Series(["", " ", *text]))
