"""Turns the user's pipelines, `--split` and `--metric` into components."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalkit.core.component import Component, format_step
from evalkit.core.errors import UsageError
from evalkit.core.option_parsing import flag
from evalkit.core.options import SplitOptions
from evalkit.core.parameters import parameters
from evalkit.metrics.base import Metric, MetricSet
from evalkit.pipeline.parser import Call, parse_one, split_name
from evalkit.pipeline.planning import check_pipeline
from evalkit.pipeline.registry import ROLES, Registry
from evalkit.pipeline.steps import Step, adapt, parse_steps, prepare_component, resolve
from evalkit.plugin.splitters import Splitter


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def parse_pipelines(pipelines: Any, registry: Registry) -> dict[str, list[Step]]:
    """Return each system's steps, by its name."""
    if isinstance(pipelines, Mapping):
        specs = [(str(name), spec) for name, spec in pipelines.items()]
    else:
        specs = [split_name(p) if isinstance(p, str) else ("", p) for p in as_list(pipelines)]
    parsed = [_parse_pipeline(spec, registry) for _, spec in specs]
    names = [
        name or "+".join(step.component.display_name.rpartition(".")[2] for step in steps)
        for (name, _), steps in zip(specs, parsed, strict=True)
    ]
    for name, count in Counter(names).items():
        if count > 1:
            raise UsageError(
                f"{count} systems are called {name!r}. Name each: 'name=pipeline', or in Python "
                "a dict of names and pipelines."
            )
    return dict(zip(names, parsed, strict=True))


def _parse_pipeline(spec: Any, registry: Registry) -> list[Step]:
    try:
        return check_pipeline(parse_steps(spec, registry))
    except UsageError:
        if isinstance(spec, str) and (os.path.isfile(spec) or spec.startswith("example:")):  # noqa: PTH113
            raise UsageError(
                f"{spec} is data, not a pipeline. DATA comes first, and is one argument. Give a "
                "test set with --test FILE, a file per class as a=a.txt,b=b.txt, and files of "
                "predictions with --predictions."
            ) from None
        raise


def find_metrics(
    text: str | None, reported: Sequence[type[Metric]], registry: Registry
) -> MetricSet:
    """Look up the primary metric, by default the first reported one, and add it to the others."""
    by_name = {cls.name: cls() for cls in reported}
    if text is None:
        return MetricSet(by_name, reported[0].name)
    is_name = "(" in text and any(text == each.name for each in registry.third_party("metric"))
    call = Call(text, (), {}) if is_name else parse_one(text)
    entry, metric = registry.find(call.name, "metric"), resolve(call, registry, "metric").component
    assert isinstance(metric, Metric)
    if metric.for_task != reported[0].for_task:
        raise UsageError(f"{metric.name} is for {metric.for_task}, not {reported[0].for_task}.")
    # A plugin's metric must not take the place of a built-in one with the same name.
    clashes = metric.name in by_name and type(metric) not in reported
    name = format_step(entry.qualified if clashes else metric.name, _explicit(call, metric))
    return MetricSet(by_name | {name: metric}, name)


def make_splitter(options: SplitOptions, registry: Registry) -> Splitter | None:
    """Combine `--split` with the options that set its parameters. A `--test` file needs none."""
    settings = {"folds": options.folds, "repeats": options.repeats, "test_size": options.test_size}
    settings = {name: value for name, value in settings.items() if value is not None}
    if options.test is not None:
        for name in settings if options.split is None else ["split"]:
            raise UsageError(f"--test is the one test set, so {flag(name)} does not apply.")
        return None
    default = "holdout" if "test_size" in settings else "stratified"
    if isinstance(spec := default if options.split is None else options.split, str):
        call = parse_one(spec)
        splitter = resolve(call, registry, "splitter").component
        for name, value in _explicit(call, splitter).items():
            if settings.get(name, value) != value:
                raise UsageError(f"{flag(name)} {settings[name]} contradicts --split {spec!r}.")
    else:
        splitter = prepare_component(adapt(spec, registry))
    for name in settings.keys() - parameters(type(splitter)).keys():
        raise UsageError(f"{flag(name)} does not apply to the splitter {splitter.display_name}.")
    splitter = prepare_component(replace(splitter, **settings)) if settings else splitter
    if not isinstance(splitter, Splitter):
        raise UsageError(f"{splitter.display_name} is not a splitter.")
    return splitter


def _explicit(call: Call, component: Component) -> dict[str, Any]:
    """Return the component's arguments that were written in the call."""
    arguments = enumerate(component.arguments.items())
    return {k: v for at, (k, v) in arguments if at < len(call.positional) or k in call.keywords}


def parse_components(text: str, registry: Registry) -> list[Component]:
    """Return the one component that the text names, or all of a plugin's with their defaults."""
    entries = next((plugin.entries for plugin in registry.plugins if plugin.name == text), ())
    names = [entry.qualified for entry in entries] or [text]
    return [resolve(parse_one(name), registry, *ROLES).component for name in names]
