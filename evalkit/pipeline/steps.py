"""Turns the steps that the user wrote into components, and checks their parameters."""

import itertools
import math
import pkgutil
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from typing import Any

from evalkit.core import limits
from evalkit.core.component import Component, attribute_errors, format_step
from evalkit.core.errors import LimitError, UsageError, suggestion
from evalkit.core.parameters import parameters, refuse_unknown
from evalkit.metrics.base import Metric
from evalkit.pipeline.parser import Call, Tune, parse
from evalkit.pipeline.registry import Registry, Role
from evalkit.plugin.preprocessors import TokenFunction

PIPELINE_ROLES: tuple[Role, ...] = ("preprocessor", "featurizer", "classifier")


@dataclass(frozen=True)
class Step:
    """A step of a pipeline, with a component for each combination of its tuned values."""

    candidates: tuple[Component, ...]
    tuned: Mapping[str, Tune] = field(default_factory=dict)

    @property
    def component(self) -> Component:
        return self.candidates[0]

    def __str__(self) -> str:
        if not self.tuned:
            return str(self.component)
        return format_step(self.component.display_name, {**self.component.arguments, **self.tuned})


def parse_steps(spec: object, registry: Registry) -> list[Step]:
    """Parse pipeline text, a component, an estimator, a function, or a list of those."""
    if isinstance(spec, list | tuple):
        return [step for each in spec for step in parse_steps(each, registry)]
    if isinstance(spec, str):
        return [resolve(call, registry, *PIPELINE_ROLES) for call in parse(spec)]
    return [Step((prepare_component(adapt(spec, registry)),))]


def resolve(call: Call, registry: Registry, *roles: Role) -> Step:
    """Build the step that a call names: a registered component, or an estimator's import path."""
    imported = "." in call.name and roles != ("metric",)
    cls = _import_class(call) if imported else registry.find(call.name, *roles).component
    arguments = dict(call.keywords) if imported else _bind_arguments(call, cls)
    tuned = {key: value for key, value in arguments.items() if isinstance(value, Tune)}
    check_grid_size(math.prod(len(each.values) for each in tuned.values()))
    candidates = []
    for values in itertools.product(*(each.values for each in tuned.values())):
        chosen = arguments | dict(zip(tuned, values, strict=True))
        try:
            component = adapt(cls, registry, chosen) if imported else cls(**chosen)
        except (TypeError, ValueError) as error:
            raise UsageError(f"{call.name}: {error}") from error
        candidates.append(prepare_component(component))
    return Step(tuple(candidates), tuned)


def check_grid_size(candidates: int) -> None:
    if candidates > limits.TUNING_CANDIDATES:
        raise LimitError(
            f"Tuning would try {candidates:,} combinations, past the limit of "
            f"{limits.TUNING_CANDIDATES:,}. Give tune fewer values."
        )


def adapt(
    target: object, registry: Registry, arguments: Mapping[str, Any] | None = None
) -> Component:
    if isinstance(target, type) and issubclass(target, Component):
        return target(**arguments or {})
    adapted = target if isinstance(target, Component) else registry.adapt(target, arguments or {})
    if isinstance(adapted, Component):
        return adapted
    if callable(target) and not isinstance(target, type):
        return TokenFunction(target)
    raise UsageError(f"{target!r} is not a component or a scikit-learn-compatible estimator.")


def prepare_component(component: Component) -> Component:
    attributes = vars(type(component))
    is_plain_class = "__init__" in attributes and "__dataclass_fields__" not in attributes
    # Metrics may be plain classes, since they are never compared or replaced.
    if is_plain_class and not isinstance(component, Metric):
        raise UsageError(
            f"{component.display_name} must be a frozen dataclass, not define __init__."
        )
    with attribute_errors(component, UsageError), redirect_stdout(sys.stderr):
        component.prepare()
    return component


def _bind_arguments(call: Call, cls: type) -> dict[str, Any]:
    known = parameters(cls)
    arguments = dict(zip(known, call.positional, strict=False))
    if len(arguments) < len(call.positional) or arguments.keys() & call.keywords.keys():
        raise UsageError(
            f"{call.name} takes {', '.join(known) or 'no parameters'}; give each once. "
            "Several values for one parameter go in a list: [a, b]."
        )
    refuse_unknown(call.keywords, known, f"{call.name} parameter")
    arguments |= call.keywords
    for name, parameter in known.items():
        if parameter.required and name not in arguments:
            raise UsageError(f"{call.name} needs a value for {name}: {call.name}({name}=...).")
    return arguments


def _import_class(call: Call) -> type:
    if call.positional:
        raise UsageError(f"{call.name} takes its parameters by name, as in C=10.")
    # Importing a package's __main__ would run it.
    if any(part.startswith("__") for part in call.name.split(".")):
        raise UsageError(f"{call.name} is not an estimator class.")
    try:
        with redirect_stdout(sys.stderr):
            target = pkgutil.resolve_name(call.name)
    except AttributeError as error:
        near = suggestion(str(error.name), (n for n in dir(error.obj) if not n.startswith("_")))
        raise UsageError(f"Cannot find {call.name}. {near}") from error
    except (Exception, SystemExit) as error:
        raise UsageError(f"Cannot import {call.name}: {error}") from error
    if not isinstance(target, type):
        raise UsageError(f"{call.name} is not an estimator class.")
    return target
