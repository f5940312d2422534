"""The hooks through which built-in and third-party plugins register their components."""

# mypy: disable-error-code="empty-body"
from collections.abc import Iterable, Mapping
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("evalkit")
hookimpl = pluggy.HookimplMarker("evalkit")


@hookspec
def evalkit_preprocessors() -> Iterable[type]:
    """Return subclasses of `TextStep`, `Tokenizer` or `TokenStep`."""


@hookspec
def evalkit_featurizers() -> Iterable[type]:
    """Return subclasses of `Featurizer` or `Transformer`."""


@hookspec
def evalkit_classifiers() -> Iterable[type]:
    """Return subclasses of `Classifier`."""


@hookspec
def evalkit_splitters() -> Iterable[type]:
    """Return subclasses of `Splitter`."""


@hookspec
def evalkit_readers() -> Iterable[type]:
    """Return subclasses of `Reader`."""


@hookspec
def evalkit_metrics() -> Iterable[type]:
    """Return subclasses of `Metric`."""


@hookspec(firstresult=True)
def evalkit_adapt(target: object, arguments: Mapping[str, Any]) -> object | None:
    """Return a component that wraps `target`, or None if it is not yours to wrap.

    `target` is an object placed in a pipeline in Python, or the class that a dotted name
    imported; `arguments` are the parameters typed after that name.
    """
