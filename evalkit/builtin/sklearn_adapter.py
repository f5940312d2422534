"""Adapters that turn scikit-learn-compatible estimators and splitters into components."""

import inspect
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evalkit.builtin.classifiers.sklearn_base import EstimatorModel
from evalkit.core.arrays import Codes, Floats, Matrix, is_sparse
from evalkit.core.parameters import refuse_unknown
from evalkit.features.matrix import Features, dense, listed
from evalkit.plugin import Classifier, Component, Form, Inputs, Model, Task, hookimpl
from evalkit.plugin.featurizers import Traits, Transform, Transformer
from evalkit.plugin.splitters import Population, Split, Splitter

_PARTS_SEARCHED = 20
"""Of an ensemble's members. They are alike, or few."""


@hookimpl
def evalkit_adapt(target: Any, arguments: Mapping[str, Any]) -> Component | None:
    def has(*methods: str) -> bool:
        return all(hasattr(target, method) for method in methods)

    adapter: type[_Adapter]
    if has("split", "get_n_splits"):
        adapter = _SplitterAdapter
    elif has("fit", "predict") and (has("get_params") or not isinstance(target, type)):
        adapter = _ClassifierAdapter
    elif has("fit", "transform") and (has("get_params") or not isinstance(target, type)):
        adapter = _TransformerAdapter
    else:
        return None
    if isinstance(target, type):
        accepted = inspect.signature(target).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
            refuse_unknown(arguments, accepted, "parameter")
        return adapter(target(**arguments), from_name=True)
    return adapter(target)


@dataclass(frozen=True)
class _Adapter(Component):
    estimator: Any
    from_name: bool = False
    """True if the estimator was built from a dotted name, and not passed as an object."""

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
        """The estimator's scikit-learn tags, or None if it has none."""
        from sklearn.utils import get_tags

        try:
            return get_tags(self.estimator)
        except AttributeError:
            return None

    @cached_property
    def nested_params(self) -> dict[str, Any]:
        """The estimator's hyperparameters, including those of nested estimators."""
        return dict(self.estimator.get_params()) if hasattr(self.estimator, "get_params") else {}

    @property
    def _is_composite(self) -> bool:
        return bool(self._find_params("steps", "transformers", "transformer_list"))

    def _find_params(self, *names: str) -> dict[str, Any]:
        """Return the hyperparameters that have one of these names, at any depth."""
        return {k: value for k, value in self.nested_params.items() if k.split("__")[-1] in names}

    @property
    def non_negative(self) -> bool:
        return bool(self.tags and self.tags.input_tags.positive_only and not self._is_composite)

    @property
    def sparse(self) -> bool:
        tags_apply = _is_from_sklearn(self.estimator) and not self._is_composite and self.tags
        return not tags_apply or bool(self.tags.input_tags.sparse)

    def takes(self, inputs: Inputs) -> Form:
        if found := self._find_params("transformers"):  # A ColumnTransformer picks its own columns.
            if inputs.given is None or inputs.given_in_full is None:
                return "frame"
            # Ids must not reach it through `remainder` or a selector of types.
            picks = [pick for each in found.values() for *_, pick in each if not callable(pick)]
            features = list(inputs.given.columns)
            return "raw" if all(c in features for p in picks for c in np.ravel(p)) else "frame"
        if self._is_composite or (self.tags and not self.tags.input_tags.two_d_array):
            return "raw"
        if inputs.kind == "text":
            return "matrix" if self.from_name or _is_from_sklearn(self.estimator) else "raw"
        return "matrix" if self.from_name or inputs.given is None else "raw"

    def prepare(self) -> None:
        if self.tags and self.tags.estimator_type not in (None, "classifier", "transformer"):
            raise ValueError(f"it is a {self.tags.estimator_type}, not a classifier.")
        # Other libraries' estimators, and a pipeline's steps, must not be fitted without data.
        parts = [p for p in (self.estimator, *self.nested_params.values()) if hasattr(p, "fit")]
        if parts and not self._is_composite and all(map(_is_from_sklearn, parts)):
            _check_hyperparameters(self.clone_estimator(0))

    def clone_estimator(self, seed: int) -> Any:
        """Return an unfitted copy, with the seed in every `random_state` that is None."""
        from sklearn.base import clone

        copy = clone(self.estimator, safe=False)
        unseeded = [k for k, value in self._find_params("random_state").items() if value is None]
        return copy.set_params(**dict.fromkeys(unseeded, seed)) if unseeded else copy

    def class_labels(self, task: Task) -> Any:
        """Return the classes in the user's own type, so that keys of `class_weight` match."""
        if self.module.startswith("xgboost"):  # XGBoost accepts only the labels 0, 1, 2...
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


def _has_unscored_search(fitted: Any, depth: int = 8) -> bool:
    """Whether a search at any depth had no score to choose by, and so took its first candidate."""
    if isinstance(fitted, list | tuple):
        parts: Iterable[Any] = fitted[:_PARTS_SEARCHED]
    elif hasattr(fitted, "get_params") and hasattr(fitted, "__dict__"):
        results = getattr(fitted, "cv_results_", None)
        if isinstance(results, dict) and "params" in results and "best_index_" in vars(fitted):
            suffix = fitted.refit if isinstance(fitted.refit, str) else "score"
            if np.isnan(results.get(f"mean_test_{suffix}", [0])).all():
                return True
        parts = vars(fitted).values()
    else:
        return False
    return depth > 0 and any(_has_unscored_search(part, depth - 1) for part in parts)


def _restore_list(x: Any) -> Any:
    """Convert an object array of texts or dicts back to the list that it came from."""
    return x.tolist() if isinstance(x, np.ndarray) and x.ndim == 1 and x.dtype == object else x


@dataclass(frozen=True, eq=False)
class _ClassifierAdapter(_Adapter, Classifier):  # type: ignore[override]
    @property
    def probabilities(self) -> bool:  # type: ignore[override]
        return hasattr(self.estimator, "predict_proba")

    def fit(self, x: Matrix, y: Codes, task: Task) -> Model:
        estimator, labels = self.clone_estimator(task.seed), self.class_labels(task)
        estimator.fit(_restore_list(x), labels[y])
        if _has_unscored_search(estimator):
            # Fitting again with errors raised gives the cause, if there was an error.
            raising = dict.fromkeys(self._find_params("error_score"), "raise")
            self.clone_estimator(task.seed).set_params(**raising).fit(_restore_list(x), labels[y])
            raise ValueError("its search scored every candidate NaN. Check its scoring and cv.")
        one_vs_one = self.nested_params.get("decision_function_shape") == "ovo" and len(labels) > 2
        has_margins = hasattr(estimator, "decision_function") and not one_vs_one
        model = _ScoreModel if self.probabilities or has_margins else _LabelModel
        return model(estimator, labels)


@dataclass(frozen=True, eq=False)
class _LabelModel:
    estimator: Any
    labels: Any

    def predict(self, x: Matrix) -> Codes:
        return self._encode_labels(self.estimator.predict(_restore_list(x)))

    def _encode_labels(self, y_pred: Any) -> Codes:
        distinct, inverse = np.unique(np.ravel(y_pred), return_inverse=True)
        codes = {label: code for code, label in enumerate(self.labels.tolist())}
        codes |= {str(label): code for label, code in codes.items()}
        if unknown := [label for label in distinct.tolist() if label not in codes]:
            raise ValueError(f"it predicted {unknown[0]!r}, which is not a training class.")
        return np.array([codes[label] for label in distinct.tolist()], np.int32)[inverse]


class _ScoreModel(_LabelModel):
    def scores(self, x: Matrix) -> Floats:
        model = EstimatorModel(self.estimator, hasattr(self.estimator, "predict_proba"))
        order = self._encode_labels(getattr(self.estimator, "classes_", np.sort(self.labels)))
        return model.scores(_restore_list(x))[:, np.argsort(order)]


@dataclass(frozen=True, eq=False)
class _TransformerAdapter(_Adapter, Transformer):  # type: ignore[override]
    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        def to_input(rows: Features) -> Any:
            return _restore_list(rows.values if self.sparse else dense(rows.values))

        estimator, labels = self.clone_estimator(task.seed), self.class_labels(task)[y]
        # For some, such as TargetEncoder, `fit_transform` differs from `fit` then `transform`.
        if hasattr(estimator, "fit_transform"):
            train_output = estimator.fit_transform(to_input(features), labels)
        else:
            estimator.fit(to_input(features), labels)
            train_output = estimator.transform(to_input(features))

        def transform(rows: Features) -> Features:
            values = train_output if rows is features else estimator.transform(to_input(rows))
            if hasattr(estimator, "get_support"):
                return rows.columns(estimator.get_support(indices=True))
            if hasattr(estimator, "vocabulary_"):
                return Features(values, listed(estimator.get_feature_names_out()))
            return Features(values if is_sparse(values) else np.asarray(values))

        return transform

    def gives(self, before: Traits) -> Traits:
        return Traits()


@dataclass(frozen=True, eq=False)
class _SplitterAdapter(_Adapter, Splitter):
    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        splitter = self.clone_estimator(seed)
        if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
            splitter.random_state = seed
        tested, repeat = np.zeros(len(rows), bool), 0
        for train, test in splitter.split(np.empty((len(rows), 0)), rows.labels, rows.groups):
            if tested[test].any():
                tested[:], repeat = False, repeat + 1
            tested[test] = True
            yield Split(train, test, repeat)
