"""Builds pipelines from steps: checks their order, adds the implied ones, and expands grids."""

import itertools
import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from evalkit.core.component import Component, MatrixStep, attribute_errors
from evalkit.core.dataset import Finding, Inputs
from evalkit.core.errors import InputError, UsageError, listing
from evalkit.metrics.base import Metric
from evalkit.pipeline.passthrough import Given
from evalkit.pipeline.registry import Registry
from evalkit.pipeline.steps import Step, check_grid_size, parse_steps
from evalkit.plugin import Classifier, Featurizer, Task, TextStep, Tokenizer, TokenStep, Transformer
from evalkit.plugin.featurizers import Traits
from evalkit.plugin.preprocessors import Preprocessor, TextFunction, TokenFunction

_ORDER: tuple[Any, ...] = (Preprocessor, Featurizer, Transformer, Classifier)


@dataclass(frozen=True)
class Extraction:
    """A featurizer and the preprocessors before it, which run once for all folds."""

    preprocessors: tuple[Preprocessor, ...]
    featurizer: Featurizer


@dataclass(frozen=True)
class Pipeline:
    extractions: tuple[Extraction, ...]
    transformers: tuple[Transformer, ...]
    classifier: Classifier
    tuned: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def fitted(self) -> tuple[Component, ...]:
        """The components that run in every fold."""
        return (*(e.featurizer for e in self.extractions), *self.transformers, self.classifier)

    @property
    def preprocessors(self) -> tuple[Preprocessor, ...]:
        return self.extractions[0].preprocessors if self.extractions else ()

    @property
    def components(self) -> tuple[Component, ...]:
        return (*self.preprocessors, *self.fitted)


@dataclass(frozen=True)
class PipelineGrid:
    """A system to evaluate: one pipeline, or the candidates that tuning chooses among."""

    name: str
    text: str
    """In full, with every default."""
    candidates: tuple[Pipeline, ...]

    @cached_property
    def extractions(self) -> tuple[Extraction, ...]:
        return tuple(dict.fromkeys(e for each in self.candidates for e in each.extractions))

    @cached_property
    def threads(self) -> bool:
        return all(component.threads for each in self.candidates for component in each.fitted)

    def reads_columns(self, inputs: Inputs) -> bool:
        """Return whether it reads the columns of a table, and not only the text."""
        given_columns = inputs.text is None or hasattr(inputs.given, "columns")
        steps = (extraction.featurizer for extraction in self.extractions)
        return any(given_columns if isinstance(s, Given) else s.reads == "inputs" for s in steps)

    def check(self, task: Task, metric: Metric) -> None:
        """Refuse, before any training, a classifier that cannot work on this data or metric."""
        for classifier in dict.fromkeys(each.classifier for each in self.candidates):
            with attribute_errors(classifier, UsageError):
                if classifier.for_task != metric.for_task:
                    raise ValueError(f"it is for {classifier.for_task}, not {metric.for_task}.")
                classifier.check(task)
                if metric.needs == "probabilities" and not classifier.probabilities:
                    raise ValueError(
                        f"it gives no probabilities, which {metric.name} needs. Use roc_auc, or a "
                        "classifier such as logistic."
                    )


def check_pipeline(steps: Sequence[Step]) -> list[Step]:
    """Check that the steps are in order and end with a classifier. This needs no data."""
    if not steps or not isinstance(steps[-1].component, Classifier):
        last = [step for step in steps if isinstance(step.component, Classifier)][:1]
        names = [step.component.display_name for step in steps if step not in last]
        text = "+".join([*names, last[0].component.display_name if last else "nb"])
        raise UsageError(f"A pipeline ends with a classifier, as in {text}.")
    return check_order(steps)


def check_order(steps: Sequence[Step]) -> list[Step]:
    tokenizer = max(_positions(steps, Tokenizer), default=0)
    result = [_as_text_step(step) if i < tokenizer else step for i, step in enumerate(steps)]
    for before, after in itertools.combinations([step.component for step in result], 2):
        if reason := _order_error(before, after):
            raise UsageError(
                f"{after.display_name} cannot come after {before.display_name}: {reason}."
            )
    return result


def _as_text_step(step: Step) -> Step:
    """Make a plain function that comes before the tokenizer take each row's text."""
    if isinstance(step.component, TokenFunction):
        return replace(step, candidates=(TextFunction(step.component.function),))
    return step


def _stage(component: Component) -> int:
    for stage, kind in enumerate(_ORDER):
        if isinstance(component, kind):
            return stage
    raise UsageError(f"{component.display_name} cannot be a step of a pipeline.")


def _order_error(before: Component, after: Component) -> str | None:
    if isinstance(before, Classifier):
        return "a pipeline has one classifier, at its end"
    if _stage(before) > _stage(after):
        return (
            "the order is preprocessors, featurizers that read the data, those that read a "
            "matrix, then the classifier"
        )
    if isinstance(before, Tokenizer | TokenStep):
        if isinstance(after, Tokenizer):
            return "text is split into tokens once, before the token steps"
        if isinstance(after, TextStep) and not after.within_words:
            return "it needs the whole text, so move it to the front"
    return None


def make_grid(name: str, steps: Sequence[Step], inputs: Inputs, registry: Registry) -> PipelineGrid:
    complete = _add_implied_steps(list(steps), inputs, registry)
    check_grid_size(math.prod(len(step.candidates) for step in complete))
    combinations = itertools.product(*(step.candidates for step in complete))
    candidates = tuple(_make_pipeline(complete, components) for components in combinations)
    grid = PipelineGrid(name, "+".join(map(str, complete)), candidates)
    if inputs.unreadable and grid.reads_columns(inputs):
        raise InputError(inputs.unreadable)
    for candidate in candidates:
        _check_features(candidate, inputs)
    return grid


def report_unread_columns(grids: Sequence[PipelineGrid], inputs: Inputs) -> Iterator[Finding]:
    """Name the columns that are no features, and the pipelines that read only a table's prose."""
    if inputs.skipped and any(grid.extractions and grid.reads_columns(inputs) for grid in grids):
        yield Finding(
            "columns_left_out",
            f"Not used as features, since they hold lists, or codes that hardly repeat: "
            f"{listing(inputs.skipped)}. To use one, turn it into numbers or categories.",
        )
    names = [grid.name for grid in grids if grid.extractions and not grid.reads_columns(inputs)]
    if names and inputs.mixed and inputs.text is not None:
        yield Finding(
            "columns_unread",
            f"Of the table's columns, only {inputs.text.name!r} is read by {listing(names)}. Add"
            " columns (binned_columns before nb or tfidf) to your featurizers to read the rest, or"
            f" --text {shlex.quote(inputs.text.name)} for every pipeline to read only the text.",
        )


def add_tokenizer(steps: Sequence[Step], registry: Registry) -> list[Step]:
    """Insert `tokenize` before the first step that needs tokens, unless there is a tokenizer."""
    if _positions(steps, Tokenizer):
        return list(steps)
    at = min(_positions(steps, TokenStep | Featurizer), default=len(steps))
    return [*steps[:at], *parse_steps("tokenize", registry), *steps[at:]]


def _positions(steps: Sequence[Step], kind: Any) -> list[int]:
    return [i for i, step in enumerate(steps) if isinstance(step.component, kind)]


def _reads(steps: Sequence[Step]) -> set[str]:
    return {step.component.reads for step in steps if isinstance(step.component, Featurizer)}


def _add_implied_steps(steps: list[Step], inputs: Inputs, registry: Registry) -> list[Step]:
    for step in steps:
        component = step.component
        needs_text = isinstance(component, Preprocessor) or _reads([step]) - {"inputs"}
        if needs_text and inputs.text is None:
            raise UsageError(
                f"{component.display_name} reads text, and this data is a {inputs.kind}. "
                "Leave the step out, or name a text column with --text."
            )
    first = steps[0].component
    if isinstance(first, Classifier) and not first.reads_features:
        return steps

    at = len(_positions(steps, Preprocessor))
    if featurizer := _missing_featurizer(steps[at:], inputs):
        steps[at:at] = parse_steps(featurizer, registry)
    if "tokens" in _reads(steps):
        return add_tokenizer(steps, registry)
    if unused := _positions(steps, TokenStep):
        raise UsageError(
            f"{steps[unused[0]].component.display_name} changes tokens, but no step here reads "
            "tokens. Add words or chars, or leave it out."
        )
    return steps


def _missing_featurizer(steps: Sequence[Step], inputs: Inputs) -> str | None:
    first = steps[0].component
    if isinstance(first, MatrixStep):
        form = first.takes(inputs)
        return _default_featurizer(steps, inputs) if form == "matrix" else f"given({form})"
    unread = _reads(steps) == {"inputs"} and not _positions(steps, Given)
    return "words" if inputs.text is not None and unread else None


def _default_featurizer(steps: Sequence[Step], inputs: Inputs) -> str:
    if inputs.text is not None and not inputs.mixed:
        return "words"
    if inputs.matrix is not None:
        return "given"
    # Prose suits steps that take counts, such as nb, so the numbers beside it become counts too.
    has_prose = inputs.mixed or (inputs.table is not None and pl.String in inputs.table.dtypes)
    components = (each for step in steps for each in step.candidates)
    counts = any(isinstance(each, MatrixStep) and each.non_negative for each in components)
    columns = "binned_columns" if has_prose and counts else "columns"
    return f"{columns}+words" if inputs.mixed else columns


def _make_pipeline(steps: Sequence[Step], components: Sequence[Component]) -> Pipeline:
    preprocessors = tuple(each for each in components if isinstance(each, Preprocessor))
    classifier = components[-1]
    assert isinstance(classifier, Classifier)
    read = components if classifier.reads_features else ()
    extractions = tuple(Extraction(preprocessors, c) for c in read if isinstance(c, Featurizer))
    transformers = tuple(each for each in read if isinstance(each, Transformer))
    pairs = zip(steps, components, strict=True)
    tuned = {f"{c.display_name}.{key}": c.arguments[key] for step, c in pairs for key in step.tuned}
    return Pipeline(extractions, transformers, classifier, tuned)


def _check_features(pipeline: Pipeline, inputs: Inputs) -> None:
    if pipeline.transformers and getattr(pipeline.classifier, "fixed_features", False):
        raise UsageError(
            f"{pipeline.classifier.display_name} looks for features that training rows may lack, "
            f"which {pipeline.transformers[0].display_name} would hide. Leave that step out."
        )
    traits, negative_from = Traits(), None
    for featurizer in (each.featurizer for each in pipeline.extractions):
        with attribute_errors(featurizer, UsageError):
            given = featurizer.gives(inputs)
        negative_from = negative_from or (featurizer.display_name if given.negative else None)
        traits = Traits(traits.sparse or given.sparse, traits.negative or given.negative)
    consumers: list[MatrixStep] = [*pipeline.transformers, pipeline.classifier]
    for step in consumers:
        if step.non_negative and traits.negative:
            raise UsageError(
                f"{step.display_name} needs features that are never negative, and {negative_from} "
                "gives negative ones. Leave out any scaling, as in columns(scale=false), encode a "
                "table with binned_columns, or use a step that takes them, such as gaussian_nb, "
                "logistic or select(by=anova)."
            )
        if isinstance(step, Transformer):
            traits = step.gives(traits)
            negative_from = (negative_from or step.display_name) if traits.negative else None
