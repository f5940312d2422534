"""The public plugin API, through which the built-in components also reach the harness."""

from evalkit.dataset import Codes, Inputs, Matrix, is_sparse
from evalkit.metrics import Metric
from evalkit.parameters import param
from evalkit.plugin.classifiers import Additive, Classifier, Linear, Model
from evalkit.plugin.component import Component, Form
from evalkit.plugin.features import (
    Features,
    Index,
    Names,
    dense,
    listed,
    mapped,
    presence,
    require_room,
    stored,
)
from evalkit.plugin.featurizers import Counter, Featurizer, Traits, Transform, Transformer
from evalkit.plugin.given import Given
from evalkit.plugin.hookspecs import hookimpl
from evalkit.plugin.ngrams import ngrams
from evalkit.plugin.preprocessors import TextStep, Tokenizer, TokenStep
from evalkit.plugin.progress import progress
from evalkit.plugin.reader import File, Reader, Table
from evalkit.plugin.splitters import Population, Split, Splitter
from evalkit.plugin.sums import ClassSums
from evalkit.plugin.task import Task
from evalkit.plugin.tokens import Tokens
from evalkit.run import Floats

__all__ = [
    "Additive",
    "ClassSums",
    "Classifier",
    "Codes",
    "Component",
    "Counter",
    "Features",
    "Featurizer",
    "File",
    "Floats",
    "Form",
    "Given",
    "Index",
    "Inputs",
    "Linear",
    "Matrix",
    "Metric",
    "Model",
    "Names",
    "Population",
    "Reader",
    "Split",
    "Splitter",
    "Table",
    "Task",
    "TextStep",
    "TokenStep",
    "Tokenizer",
    "Tokens",
    "Traits",
    "Transform",
    "Transformer",
    "dense",
    "hookimpl",
    "is_sparse",
    "listed",
    "mapped",
    "ngrams",
    "param",
    "presence",
    "progress",
    "require_room",
    "stored",
]
