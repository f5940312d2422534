"""From the splitting options to a splitter."""

from dataclasses import replace

from evalkit.core.errors import UsageError
from evalkit.core.options import SplitOptions, flag
from evalkit.core.parameters import parameters
from evalkit.pipeline.registry import Registry
from evalkit.pipeline.steps import adapt, prepared, resolve
from evalkit.pipeline.syntax import parse_one
from evalkit.plugin import Component, Splitter


def splitter_of(
    options: SplitOptions, registry: Registry, default: str = "stratified"
) -> Splitter | None:
    """None when there is a given test set."""
    settings = {"folds": options.folds, "repeats": options.repeats, "test_size": options.test_size}
    settings = {name: value for name, value in settings.items() if value is not None}
    if options.test is not None:
        for name in [*["split"] * (options.split is not None), *settings]:
            raise UsageError(f"--test is the one test set, so {flag(name)} does not apply.")
        return None

    spec = options.split
    if spec is None:
        spec = (
            "holdout"
            if "test_size" in settings
            else "stratified"
            if "folds" in settings
            else default
        )
    splitter = _parsed(spec, settings, registry) if isinstance(spec, str) else adapt(spec, registry)
    if not isinstance(splitter, Splitter):
        raise UsageError(f"{splitter.display_name} is not a splitter.")
    for name in settings.keys() - parameters(type(splitter)).keys():
        raise UsageError(f"{flag(name)} does not apply to the splitter {splitter.display_name}.")
    if settings:
        splitter = replace(splitter, **settings)
    prepared(splitter)
    return splitter


def _parsed(text: str, settings: dict[str, float | None], registry: Registry) -> Component:
    call = parse_one(text)
    splitter = resolve(call, registry, "splitter").component
    written = [*list(splitter.arguments)[: len(call.positional)], *call.keywords]
    for name in settings.keys() & written:
        if settings[name] != splitter.arguments[name]:
            raise UsageError(f"{flag(name)} {settings[name]} contradicts --split {text!r}.")
    return splitter
