"""Preprocessing and feature extraction. They use no labels, so they run once for all folds."""

import time
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile
from typing import Any

import numpy as np
import pandas  # noqa: F401 (Numbering tokens needs it, and threads must not race to import it.)
import polars as pl

from evalkit.core.component import attribute_errors
from evalkit.core.dataset import Inputs
from evalkit.engine.once import Once
from evalkit.engine.validation import validate_features
from evalkit.engine.workers import Workers
from evalkit.features.tokens import Mapper
from evalkit.pipeline.passthrough import Given
from evalkit.pipeline.planning import Extraction
from evalkit.plugin import Features, TextStep, Tokenizer, Tokens, TokenStep
from evalkit.plugin.preprocessors import Preprocessor

_CHUNK_BYTES = 2**22


class Extractor:
    """Runs preprocessors and featurizers on all rows, caching every prefix of the steps."""

    def __init__(self, inputs: Inputs, workers: Workers) -> None:
        self._inputs, self._workers, self._once = inputs, workers, Once()

    def extract(self, extraction: Extraction) -> tuple[Features, float]:
        """Return the features, and the seconds that all their steps took, cached or not."""
        featurizer, steps = extraction.featurizer, extraction.preprocessors
        if featurizer.reads != "tokens":
            steps = tuple(takewhile(lambda step: isinstance(step, TextStep), steps))
        source, seconds = self._preprocess(steps)
        if featurizer.reads == "inputs":
            source = replace(self._inputs, text=source, given=None) if steps else self._inputs
        with self._workers.core, attribute_errors(featurizer):
            start = time.perf_counter()
            features = featurizer.extract(source)
            if not isinstance(featurizer, Given):
                features = validate_features(features, self._inputs.rows, missing=True)
            return features, seconds + time.perf_counter() - start

    def _preprocess(self, steps: tuple[Preprocessor, ...]) -> tuple[Any, float]:
        """Return the text or the tokens after these steps, and the seconds that they took."""

        def compute() -> tuple[Any, float]:
            source, seconds = self._preprocess(steps[:-1])
            start = time.perf_counter()
            with attribute_errors(steps[-1]):
                return self._apply(steps[-1], source), seconds + time.perf_counter() - start

        return self._once(steps, compute) if steps else (self._inputs.text, 0.0)

    def _apply(self, step: Preprocessor, source: Any) -> pl.Series | Tokens:
        mapper: Mapper = self._workers.map if step.threads else map
        if isinstance(step, Tokenizer):
            tokens = Tokens.from_chunks(_split_text(source), partial(tokenize_text, step), mapper)
        elif isinstance(source, Tokens):
            tokens = source.replace(replace_tokens(step, source.vocabulary))
        else:
            assert isinstance(step, TextStep)
            chunks: list[pl.Series] = list(mapper(partial(rewrite_text, step), _split_text(source)))
            return pl.concat(chunks)
        if not len(tokens.ids):
            raise ValueError("it leaves no tokens in any row.")
        return replace(tokens, map=self._workers.map)


def _split_text(text: pl.Series) -> list[pl.Series]:
    ends = np.cumsum(text.str.len_bytes().to_numpy(), dtype=np.int64)
    cuts = np.unique([0, *np.searchsorted(ends, np.arange(0, ends[-1], _CHUNK_BYTES)), len(text)])
    return [text[int(start) : int(end)] for start, end in pairwise(cuts)]


def _check_series(result: object, dtype: Any, rows: int) -> pl.Series:
    series = result if isinstance(result, pl.Series) else pl.Series(values=result, dtype=dtype)  # type: ignore[arg-type]
    if len(series) != rows or series.dtype != dtype:
        raise ValueError(
            f"it returned {len(series):,} values of type {series.dtype} for {rows:,} rows, but "
            f"each row needs one of type {dtype}."
        )
    return series


def rewrite_text(step: TextStep, text: pl.Series) -> pl.Series:
    return _check_series(step.rewrite(text), pl.String, len(text)).fill_null("")


def tokenize_text(step: Tokenizer, text: pl.Series) -> pl.Series:
    return _check_series(step.split(text), pl.List(pl.String), len(text))


def replace_tokens(step: TextStep | TokenStep, vocabulary: pl.Series) -> Tokens:
    """Apply a step to each distinct token, and return the tokens that replace it."""
    if isinstance(step, TextStep):
        words = rewrite_text(step, vocabulary)
        return Tokens.from_flat(words.filter(words != ""), (words != "").to_numpy())
    flat: list[str] = []
    lengths = []
    for token in vocabulary.to_list():
        result = step(token)
        flat += result
        lengths.append(len(result))
    if invalid := [each for each in flat if not isinstance(each, str)]:
        raise ValueError(f"it returned {invalid[0]!r} as a token, which is not a string.")
    return Tokens.from_flat(pl.Series(flat, dtype=pl.String), np.array(lengths))
