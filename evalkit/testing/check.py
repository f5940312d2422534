"""The machinery of conformance checks, and the rules for every component and for metrics."""

import dataclasses
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from evalkit.core.run import Predictions, Scores
from evalkit.plugin import Component, Features, Metric, Tokens, dense

_Examples = Callable[[Any], st.SearchStrategy[Any]]
_SETTINGS = settings(
    max_examples=8,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


@dataclass(frozen=True)
class Rule:
    test: Callable[[Any, Any], None]
    """Takes the component and an example, and raises on failure. Its name is the check's name."""
    applies: Callable[[Any], bool]
    examples: _Examples


@dataclass(frozen=True)
class Check:
    component: Any
    rule: Rule

    @property
    def name(self) -> str:
        return self.rule.test.__name__

    def __str__(self) -> str:
        return f"{self.component.name}: {self.name}"

    def __call__(self) -> None:
        @_SETTINGS
        @given(self.rule.examples(self.component))
        def run(example: Any) -> None:
            self.rule.test(self.component, example)

        self.component.prepare()
        run()


def rule(
    kind: Any, examples: _Examples, when: Callable[[Any], bool] = lambda _: True
) -> Callable[[Callable[[Any, Any], None]], Rule]:
    """Turn a test function into a rule for the instances of `kind` that satisfy `when`."""
    return lambda test: Rule(test, lambda c: isinstance(c, kind) and when(c), examples)


def require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def snapshot(value: Any) -> Any:
    """Copy a value into a form that `all_close` can compare."""
    if isinstance(value, Features):
        return snapshot(value.values)
    if isinstance(value, pl.Series | pl.DataFrame):
        return value.to_init_repr(len(value))
    if isinstance(value, Tokens):
        return repr(value.to_lists())
    if dataclasses.is_dataclass(value):
        return [snapshot(getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, list | tuple):
        return list(map(snapshot, value))
    return np.array(dense(value)) if hasattr(value, "shape") else value


def all_close(first: Any, second: Any) -> bool:
    """Return whether two snapshots are equal, up to single-precision rounding error."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(all_close, first, second))
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        if first.shape == second.shape and first.dtype.kind == "f":
            return np.allclose(first, second, rtol=1e-5, atol=1e-6, equal_nan=True)
        return np.array_equal(first, second)
    return bool(first == second)


# A metric may be a plain class.
@rule(Component, lambda _: st.none(), when=lambda component: not isinstance(component, Metric))
def is_a_frozen_dataclass(component: Component, _: None) -> None:
    cls = type(component)
    hints = typing.get_type_hints(cls)
    for name in inspect.get_annotations(cls).keys() - vars(cls).get("__dataclass_fields__", {}):
        is_class_variable = typing.ClassVar in (hints[name], typing.get_origin(hints[name]))
        require(is_class_variable, "Its parameters are not fields: add @dataclass(frozen=True).")
    hash(component)


@rule(Metric, lambda _: st.integers(0, 99))
def the_order_of_rows_does_not_matter(metric: Metric, seed: int) -> None:
    rng = np.random.default_rng(seed)
    y_true, logs = np.arange(40, dtype=np.int32) % 2, rng.normal(size=(40, 2))
    scores = Scores.of(logs, y_true, probabilistic=True)
    y_pred = Predictions(logs.argmax(axis=1).astype(np.int32), scores)
    orders = np.arange(40), rng.permutation(40)
    first, second = (np.array(metric.score(y_true[o], y_pred[o], 2, 1), float) for o in orders)
    require(all_close(first, second), f"It is {first} in one order and {second} in another.")
