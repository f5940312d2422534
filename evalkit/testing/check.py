"""A rule of the contract, and its application to one component."""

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
    """Given the component and an example. Its name is the check's."""
    applies: Callable[[Any], bool]
    examples: Callable[[Any], st.SearchStrategy[Any]]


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
        def holds(example: Any) -> None:
            self.rule.test(self.component, example)

        if isinstance(self.component, Component):
            self.component.prepare()
        holds()


def rules(
    kind: Any,
    examples: Callable[[Any], st.SearchStrategy[Any]],
    *tests: Callable[[Any, Any], None],
    when: Callable[[Any], bool] = lambda _: True,
) -> tuple[Rule, ...]:
    return tuple(Rule(test, lambda c: isinstance(c, kind) and when(c), examples) for test in tests)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


def snapshot(value: Any) -> Any:
    """A copy, in a form that `same` compares."""
    if isinstance(value, Features):
        return snapshot(value.values)
    if isinstance(value, pl.Series | pl.DataFrame):
        return value.to_init_repr(len(value))
    if isinstance(value, Tokens):
        return repr(value.to_lists())
    if dataclasses.is_dataclass(value):
        return [snapshot(getattr(value, each.name)) for each in dataclasses.fields(value)]
    if isinstance(value, list | tuple):
        return list(map(snapshot, value))
    return np.array(dense(value)) if hasattr(value, "shape") else value


def same(first: Any, second: Any) -> bool:
    """Equal, but for rounding in single precision."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        if first.shape == second.shape and first.dtype.kind == "f":
            return np.allclose(first, second, rtol=1e-5, atol=1e-6, equal_nan=True)
        return np.array_equal(first, second)
    return bool(first == second)


def is_a_frozen_dataclass(component: Component, _: None) -> None:
    cls = type(component)
    hints = typing.get_type_hints(cls)
    own = [
        n
        for n in inspect.get_annotations(cls)
        if typing.ClassVar not in (hints[n], typing.get_origin(hints[n]))
    ]
    fields = vars(cls).get("__dataclass_fields__", {})
    require(set(own) <= set(fields), "Its parameters are not fields: add @dataclass(frozen=True).")
    hash(component)


def the_order_of_rows_does_not_matter(metric: Metric, seed: int) -> None:
    random = np.random.default_rng(seed)
    truth, logs = np.arange(40, dtype=np.int32) % 2, random.normal(size=(40, 2))
    made = Predictions(
        logs.argmax(axis=1).astype(np.int32), Scores.of(logs, truth, probabilistic=True)
    )
    orders = np.arange(40), random.permutation(40)
    first, second = (np.array(metric.score(truth[o], made[o], 2, 1), float) for o in orders)
    require(same(first, second), f"It is {first} in one order and {second} in another.")


COMMON = (
    *rules(Component, lambda _: st.none(), is_a_frozen_dataclass),
    *rules(Metric, lambda _: st.integers(0, 99), the_order_of_rows_does_not_matter),
)
