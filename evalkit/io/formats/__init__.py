"""The built-in readers."""

from collections.abc import Iterable

from evalkit.io.formats.arff import Arff
from evalkit.io.formats.arrays import Idx, Npz
from evalkit.io.formats.csv import Csv, Tsv
from evalkit.io.formats.excel import Excel
from evalkit.io.formats.json import Json
from evalkit.io.formats.label_studio import LabelStudio
from evalkit.io.formats.libsvm import Libsvm
from evalkit.io.formats.lines import FastText, Hashtag, Lines, Spaces
from evalkit.io.formats.parquet import Parquet
from evalkit.plugin.hookspecs import hookimpl


@hookimpl
def evalkit_readers() -> Iterable[type]:
    """The first reader to claim a file reads it, so the most reliably detected come first."""
    binary = [Parquet, Excel, Npz, Idx]
    return [*binary, Csv, Tsv, LabelStudio, Json, Arff, FastText, Libsvm, Hashtag, Spaces, Lines]
