"""The row-wise, label-free work: done once, for all folds and all pipelines that start alike."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np
import pandas  # noqa: F401 (Numbering tokens needs it, and threads must not race to import it.)
import polars as pl

from evalkit.core.component import Component, blame
from evalkit.core.dataset import Inputs
from evalkit.engine.once import Once
from evalkit.engine.validation import checked_features
from evalkit.engine.workers import Workers
from evalkit.features.tokens import Mapper
from evalkit.pipeline.given import Given
from evalkit.pipeline.planning import Extraction
from evalkit.plugin import Features, TextStep, Tokenizer, Tokens, TokenStep
from evalkit.plugin.preprocessors import Preprocessor

T = TypeVar("T")
Steps = tuple[Preprocessor, ...]
_CHUNK_BYTES = 2**22


@dataclass(frozen=True)
class Timed(Generic[T]):
    value: T
    seconds: float = 0.0
    """Those of the steps before it included."""

    def then(self, step: Component, work: Callable[[T], Any]) -> "Timed[Any]":
        start = time.perf_counter()
        with blame(step):
            value = work(self.value)
        return Timed(value, self.seconds + time.perf_counter() - start)


class Extractor:
    def __init__(self, inputs: Inputs, workers: Workers) -> None:
        self._inputs = inputs
        self._workers = workers
        self._once = Once()

    def features(self, extraction: Extraction) -> Timed[Features]:
        featurizer, steps = extraction.featurizer, extraction.preprocessors
        source: Timed[Any] = Timed(self._inputs)
        if featurizer.reads == "tokens":
            source = self._tokens(steps)
        elif featurizer.reads == "text":
            source = self._text(_on_text(steps))
        elif _on_text(steps):
            text = self._text(_on_text(steps))
            source = Timed(replace(self._inputs, text=text.value, given=None), text.seconds)

        def extract(source: Any) -> Features:
            features = featurizer.extract(source)
            if isinstance(featurizer, Given):
                return features
            return checked_features(features, self._inputs.rows, missing=True)

        with self._workers.core:
            return source.then(featurizer, extract)

    def _text(self, steps: Steps) -> Timed[pl.Series]:
        if not steps:
            assert self._inputs.text is not None
            return Timed(self._inputs.text)
        step = steps[-1]
        assert isinstance(step, TextStep)

        def rewrite(text: pl.Series) -> pl.Series:
            parts = self._map(step)(lambda chunk: rewritten(step, chunk), _chunks(text))
            return pl.concat(list[pl.Series](parts))

        return self._once(steps, lambda: self._text(steps[:-1]).then(step, rewrite))

    def _tokens(self, steps: Steps) -> Timed[Tokens]:
        step = steps[-1]

        def apply(source: Any) -> Tokens:
            if isinstance(step, Tokenizer):
                tokens = Tokens.from_chunks(
                    _chunks(source), lambda c: tokenized(step, c), self._map(step)
                )
            else:
                tokens = source.replace(replacements(step, source.vocabulary))
            if not len(tokens.ids):
                raise ValueError("it leaves no tokens in any row.")
            return replace(tokens, map=self._workers.map)

        before = self._text if isinstance(step, Tokenizer) else self._tokens
        return self._once(steps, lambda: before(steps[:-1]).then(step, apply))

    def _map(self, step: Component) -> Mapper:
        return self._workers.map if step.threads else map


def _on_text(steps: Steps) -> Steps:
    """The steps before the tokenizer."""
    return steps[: next((i for i, s in enumerate(steps) if not isinstance(s, TextStep)), None)]


def _chunks(text: pl.Series) -> list[pl.Series]:
    ends = np.cumsum(text.str.len_bytes().to_numpy(), dtype=np.int64)
    cuts = np.unique([0, *np.searchsorted(ends, np.arange(0, ends[-1], _CHUNK_BYTES)), len(text)])
    return [text[int(start) : int(end)] for start, end in pairwise(cuts)]


def _series(result: object, dtype: Any, rows: int) -> pl.Series:
    series = result if isinstance(result, pl.Series) else pl.Series(values=result, dtype=dtype)  # type: ignore[arg-type]
    if len(series) != rows or series.dtype != dtype:
        raise ValueError(
            f"it gave {len(series):,} values of type {series.dtype} for {rows:,} rows, where each "
            f"row needs one of type {dtype}."
        )
    return series


def rewritten(step: TextStep, text: pl.Series) -> pl.Series:
    return _series(step.rewrite(text), pl.String, len(text)).fill_null("")


def tokenized(step: Tokenizer, text: pl.Series) -> pl.Series:
    return _series(step.split(text), pl.List(pl.String), len(text))


def replacements(step: TextStep | TokenStep, vocabulary: pl.Series) -> Tokens:
    """For each distinct token, the tokens that take its place."""
    if isinstance(step, TextStep):
        words = rewritten(step, vocabulary)
        return Tokens.from_flat(words.filter(words != ""), (words != "").to_numpy())
    flat: list[str] = []
    lengths = []
    for token in vocabulary.to_list():
        result = step(token)
        flat += result
        lengths.append(len(result))
    if odd := [each for each in flat if not isinstance(each, str)]:
        raise ValueError(f"it gave {odd[0]!r} as a token, which is not a string.")
    return Tokens.from_flat(pl.Series(flat, dtype=pl.String), np.array(lengths))
