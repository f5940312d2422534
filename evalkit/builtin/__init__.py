"""The components that ship with evalkit. They register through the same hooks as any plugin."""

from evalkit.builtin import classifiers, estimators, featurizers, metrics, preprocessors, splitters

PLUGINS = (preprocessors, featurizers, classifiers, splitters, metrics, estimators)
