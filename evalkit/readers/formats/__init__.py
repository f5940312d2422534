"""The built-in readers."""

from collections.abc import Iterable

from evalkit.plugin.hookspecs import hookimpl
from evalkit.readers.formats.arff import Arff
from evalkit.readers.formats.binary import Excel, Idx, Npz, Parquet
from evalkit.readers.formats.delimited import Csv, Tsv
from evalkit.readers.formats.libsvm import Libsvm
from evalkit.readers.formats.lines import FastText, Hashtag, Lines, Spaces
from evalkit.readers.formats.records import Json


@hookimpl
def evalkit_readers() -> Iterable[type]:
    """The first to claim a file reads it, so the surest signs come first."""
    return [
        Parquet,
        Excel,
        Npz,
        Idx,
        Csv,
        Tsv,
        Json,
        Arff,
        FastText,
        Libsvm,
        Hashtag,
        Spaces,
        Lines,
    ]
