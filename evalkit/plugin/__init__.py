"""The public plugin API, through which the built-in components also reach the harness."""

from evalkit.core.arrays import Codes, Floats, Index, Matrix, is_sparse
from evalkit.core.component import Component, Form
from evalkit.core.dataset import Inputs
from evalkit.core.parameters import param
from evalkit.core.progress import progress
from evalkit.features.class_sums import ClassSums
from evalkit.features.matrix import (
    Features,
    Names,
    dense,
    listed,
    mapped,
    presence,
    require_room,
    stored,
)
from evalkit.features.ngrams import ngrams
from evalkit.features.tokens import Tokens
from evalkit.metrics import Metric
from evalkit.plugin.classifiers import Additive, Classifier, Linear, Model
from evalkit.plugin.featurizers import Counter, Featurizer, Traits, Transform, Transformer
from evalkit.plugin.hookspecs import hookimpl
from evalkit.plugin.preprocessors import TextStep, Tokenizer, TokenStep
from evalkit.plugin.readers import File, Reader, Table
from evalkit.plugin.splitters import Population, Split, Splitter
from evalkit.plugin.task import Task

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
