"""The components that ship with evalkit. They register through the same hooks as any plugin."""

from evalkit.builtin import (
    classifiers,
    featurizers,
    metrics,
    preprocessors,
    sklearn_adapter,
    splitters,
)

PLUGINS = (preprocessors, featurizers, classifiers, splitters, metrics, sklearn_adapter)
