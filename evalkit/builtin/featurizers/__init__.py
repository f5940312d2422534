from evalkit.builtin.featurizers.columns import Columns
from evalkit.builtin.featurizers.counts import Chars, Words
from evalkit.builtin.featurizers.select import Select
from evalkit.builtin.featurizers.spelling import Letters, Shape
from evalkit.builtin.featurizers.weights import Scale, Tfidf
from evalkit.plugin import Given, hookimpl

__all__ = ["Chars", "Columns", "Letters", "Scale", "Select", "Shape", "Tfidf", "Words"]


@hookimpl
def evalkit_featurizers() -> list[type]:
    return [Words, Chars, Letters, Shape, Columns, Given, Tfidf, Scale, Select]
