"""The built-in featurizers and transformers."""

from evalkit.builtin.featurizers.columns import BinnedColumns, Columns
from evalkit.builtin.featurizers.counts import Chars, Words
from evalkit.builtin.featurizers.orthography import Letters, Shape
from evalkit.builtin.featurizers.selection import Select
from evalkit.builtin.featurizers.tfidf_scaling import Scale, Tfidf
from evalkit.pipeline.passthrough import Given
from evalkit.plugin import hookimpl


@hookimpl
def evalkit_featurizers() -> list[type]:
    return [Words, Chars, Letters, Shape, Columns, BinnedColumns, Given, Tfidf, Scale, Select]
