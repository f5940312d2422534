"""Scikit-learn-compatible estimators, transformers and splitters, as components."""

import inspect
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evalkit.builtin.classifiers.sklearn_base import Wrapped
from evalkit.core.parameters import refuse_unknown
from evalkit.plugin import (
    Classifier,
    Codes,
    Component,
    Features,
    Floats,
    Form,
    Inputs,
    Matrix,
    Model,
    Population,
    Split,
    Splitter,
    Task,
    Traits,
    Transform,
    Transformer,
    dense,
    hookimpl,
    is_sparse,
    listed,
)


@hookimpl
def evalkit_adapt(target: Any, arguments: Mapping[str, Any]) -> Component | None:
    def has(*methods: str) -> bool:
        return all(hasattr(target, method) for method in methods)

    kind: type[_Foreign]
    if has("split", "get_n_splits"):
        kind = _Splitter
    elif has("fit", "predict") and (has("get_params") or not isinstance(target, type)):
        kind = _Classifier
    elif has("fit", "transform") and (has("get_params") or not isinstance(target, type)):
        kind = _Transformer
    else:
        return None
    if isinstance(target, type):
        accepted = inspect.signature(target).parameters
        if not any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
            refuse_unknown(arguments, accepted, "parameter")
        return kind(target(**arguments), named=True)
    return kind(target)


@dataclass(frozen=True)
class _Foreign(Component):
    estimator: Any
    named: bool = False
    """Made from a dotted name, not passed as an object."""

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    @property
    def display_name(self) -> str:
        return re.sub(r"\._.*", "", self.module) + "." + type(self.estimator).__name__

    @property
    def module(self) -> str:
        return type(self.estimator).__module__

    @property
    def arguments(self) -> dict[str, Any]:
        importable = "<locals>" not in type(self.estimator).__qualname__
        if importable and hasattr(self.estimator, "get_params"):
            return dict(self.estimator.get_params(deep=False))
        return {"object": self.estimator}

    @cached_property
    def tags(self) -> Any:
        """What scikit-learn knows of it; None for an estimator that does not say."""
        from sklearn.utils import get_tags

        try:
            return get_tags(self.estimator)
        except AttributeError:
            return None

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Its parameters, and those of the estimators inside it."""
        return dict(self.estimator.get_params()) if hasattr(self.estimator, "get_params") else {}

    @property
    def _composite(self) -> bool:
        return bool(self._has("steps", "transformers", "transformer_list"))

    def _has(self, *names: str) -> dict[str, Any]:
        """The parameters of these names, at any depth."""
        return {key: value for key, value in self.settings.items() if key.split("__")[-1] in names}

    @property
    def non_negative(self) -> bool:
        return bool(self.tags and self.tags.input_tags.positive_only and not self._composite)

    @property
    def sparse(self) -> bool:
        tags_apply = _is_from_sklearn(self.estimator) and not self._composite and self.tags
        return not tags_apply or bool(self.tags.input_tags.sparse)

    def takes(self, inputs: Inputs) -> Form:
        if self._has("transformers"):  # A ColumnTransformer picks its own columns.
            return "frame"
        if self._composite or (self.tags and not self.tags.input_tags.two_d_array):
            return "raw"
        if inputs.kind == "text":
            return "matrix" if self.named or _is_from_sklearn(self.estimator) else "raw"
        return "matrix" if self.named or inputs.given is None else "raw"

    def prepare(self) -> None:
        if self.tags and self.tags.estimator_type not in (None, "classifier", "transformer"):
            raise ValueError(f"it is a {self.tags.estimator_type}, not a classifier.")
        # Other libraries' estimators, and a pipeline's steps, must not be fitted without data.
        parts = [part for part in (self.estimator, *self.settings.values()) if hasattr(part, "fit")]
        if not self._composite and all(map(_is_from_sklearn, parts)):
            _check_hyperparameters(self.fresh(0))

    def fresh(self, seed: int) -> Any:
        """An unfitted copy, with every seed that the user left open set."""
        from sklearn.base import clone

        copy = clone(self.estimator, safe=False)
        unseeded = [key for key, value in self._has("random_state").items() if value is None]
        return copy.set_params(**dict.fromkeys(unseeded, seed)) if unseeded else copy

    def targets(self, task: Task) -> Any:
        """The classes as the user would pass them, so that `class_weight` and the like match."""
        if self.module.startswith("xgboost"):  # It takes only 0, 1, 2...
            return np.arange(len(task.classes))
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in task.classes):
            return np.array(task.classes).astype(np.int64)
        if set(task.classes) <= {"False", "True"}:
            return np.array(task.classes) == "True"
        return np.array(task.classes)


def _is_from_sklearn(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def _check_hyperparameters(estimator: Any) -> None:
    """Raise for an invalid hyperparameter, by fitting a scikit-learn estimator on no data.

    `fit` checks hyperparameters first. Only that error is both a `ValueError` and a `TypeError`.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            estimator.fit(None, None)
    except Exception as error:
        if isinstance(error, ValueError) and isinstance(error, TypeError):
            raise


def _plain(x: Any) -> Any:
    """Texts, dicts and the like as the list that they came in."""
    return x.tolist() if isinstance(x, np.ndarray) and x.ndim == 1 and x.dtype == object else x


@dataclass(frozen=True, eq=False)
class _Classifier(_Foreign, Classifier):  # type: ignore[override]
    @property
    def probabilities(self) -> bool:  # type: ignore[override]
        return hasattr(self.estimator, "predict_proba")

    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        estimator, targets = self.fresh(task.seed), self.targets(task)
        estimator.fit(_plain(x), targets[y])
        one_against_one = self.settings.get("decision_function_shape") == "ovo" and len(targets) > 2
        scored = self.probabilities or (
            hasattr(estimator, "decision_function") and not one_against_one
        )
        return (_Scored if scored else _Fitted)(estimator, targets)


@dataclass(frozen=True, eq=False)
class _Fitted:
    estimator: Any
    targets: Any

    def predict(self, x: Matrix) -> Codes:
        return self._codes(self.estimator.predict(_plain(x)))

    def _codes(self, labels: Any) -> Codes:
        distinct, places = np.unique(np.ravel(labels), return_inverse=True)
        codes = {label: code for code, label in enumerate(self.targets.tolist())}
        codes |= {str(label): code for label, code in codes.items()}
        if unknown := [label for label in distinct.tolist() if label not in codes]:
            raise ValueError(f"it predicted {unknown[0]!r}, which is not a training class.")
        return np.array([codes[label] for label in distinct.tolist()], np.int32)[places]


class _Scored(_Fitted):
    def scores(self, x: Matrix) -> Floats:
        values = Wrapped(self.estimator, hasattr(self.estimator, "predict_proba")).scores(_plain(x))
        order = self._codes(getattr(self.estimator, "classes_", np.sort(self.targets)))
        return values[:, np.argsort(order)]


@dataclass(frozen=True, eq=False)
class _Transformer(_Foreign, Transformer):  # type: ignore[override]
    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        def taken(rows: Features) -> Any:
            return _plain(rows.values if self.sparse else dense(rows.values))

        estimator, labels = self.fresh(task.seed), self.targets(task)[y]
        # Some, such as TargetEncoder, give their training rows other values than `transform` would.
        if hasattr(estimator, "fit_transform"):
            trained = estimator.fit_transform(taken(features), labels)
        else:
            estimator.fit(taken(features), labels)
            trained = estimator.transform(taken(features))

        def transform(rows: Features) -> Features:
            values = trained if rows is features else estimator.transform(taken(rows))
            if hasattr(estimator, "get_support"):
                return rows.columns(estimator.get_support(indices=True))
            if hasattr(estimator, "vocabulary_"):
                return Features(values, listed(estimator.get_feature_names_out()))
            return Features(values if is_sparse(values) else np.asarray(values))

        return transform

    def gives(self, before: Traits) -> Traits:
        return Traits()


@dataclass(frozen=True, eq=False)
class _Splitter(_Foreign, Splitter):
    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        splitter = self.fresh(seed)
        if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
            splitter.random_state = seed
        tested, repeat = np.zeros(len(rows), bool), 0
        for train, test in splitter.split(np.empty((len(rows), 0)), rows.labels, rows.groups):
            if tested[test].any():
                tested[:], repeat = False, repeat + 1
            tested[test] = True
            yield Split(train, test, repeat)
