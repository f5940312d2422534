"""From what the user wrote to components, with every mistake caught before work starts."""

import itertools
import math
import pkgutil
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from typing import Any

from evalkit.core import limits
from evalkit.core.component import Component, blame, spell_step
from evalkit.core.errors import LimitError, UsageError, suggestion
from evalkit.core.parameters import parameters, refuse_unknown
from evalkit.metrics.base import Metric
from evalkit.pipeline.registry import Registry, Role
from evalkit.pipeline.syntax import Call, Tune, parse
from evalkit.plugin.preprocessors import TokenFunction

PIPELINE_ROLES: tuple[Role, ...] = ("preprocessor", "featurizer", "classifier")


@dataclass(frozen=True)
class Step:
    """One place in a pipeline: a component, or one for each combination of its tuned values."""

    options: tuple[Component, ...]
    tuned: Mapping[str, Tune] = field(default_factory=dict)

    @property
    def component(self) -> Component:
        return self.options[0]

    def __str__(self) -> str:
        if not self.tuned:
            return str(self.component)
        return spell_step(self.component.display_name, {**self.component.arguments, **self.tuned})


def parse_steps(spec: object, registry: Registry) -> list[Step]:
    """The steps of pipeline text, a component, an estimator, a function, or a list of those."""
    if isinstance(spec, list | tuple):
        return [step for each in spec for step in parse_steps(each, registry)]
    if isinstance(spec, str):
        return [resolve(call, registry, *PIPELINE_ROLES) for call in parse(spec)]
    return [Step((prepare_component(adapt(spec, registry)),))]


def resolve(call: Call, registry: Registry, *roles: Role) -> Step:
    make, arguments = (
        _imported(call, registry) if "." in call.name else _found(call, registry, roles)
    )
    tuned = {key: value for key, value in arguments.items() if isinstance(value, Tune)}
    check_grid_size(math.prod(len(each.values) for each in tuned.values()))
    options = []
    for values in itertools.product(*(each.values for each in tuned.values())):
        try:
            component = make({**arguments, **dict(zip(tuned, values, strict=True))})
        except (TypeError, ValueError) as error:
            raise UsageError(f"{call.name}: {error}") from error
        options.append(prepare_component(component))
    return Step(tuple(options), tuned)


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
    own = vars(type(component))
    # Metrics may be plain classes, since they are never compared or replaced.
    if (
        "__init__" in own
        and "__dataclass_fields__" not in own
        and not isinstance(component, Metric)
    ):
        raise UsageError(
            f"{component.display_name} must be a frozen dataclass, not define __init__."
        )
    with blame(component, UsageError), redirect_stdout(sys.stderr):
        component.prepare()
    return component


_Maker = tuple[Callable[[dict[str, Any]], Component], dict[str, Any]]


def _found(call: Call, registry: Registry, roles: tuple[Role, ...]) -> _Maker:
    cls = registry.find(call.name, *roles).component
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
    return lambda values: cls(**values), arguments


def _imported(call: Call, registry: Registry) -> _Maker:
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
    return lambda values: adapt(target, registry, values), dict(call.keywords)
