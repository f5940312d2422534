"""Whole pipelines: steps in order, completed for the data, and checked to be able to work."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from evalkit.core.arrays import is_sparse
from evalkit.core.component import Component, MatrixStep, blame
from evalkit.core.dataset import Inputs
from evalkit.core.errors import UsageError
from evalkit.metrics.base import Metric
from evalkit.pipeline.given import Given
from evalkit.pipeline.registry import Registry
from evalkit.pipeline.steps import Step, check_grid_size, parse_steps
from evalkit.plugin.classifiers import Classifier
from evalkit.plugin.featurizers import Featurizer, Traits, Transformer
from evalkit.plugin.preprocessors import (
    Preprocessor,
    TextFunction,
    TextStep,
    TokenFunction,
    Tokenizer,
    TokenStep,
)
from evalkit.plugin.task import Task

_ORDER: tuple[Any, ...] = (Preprocessor, Featurizer, Transformer, Classifier)


@dataclass(frozen=True)
class Extraction:
    """A featurizer with the preprocessors before it: work that is done once, for all folds."""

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
        return (
            *(each.featurizer for each in self.extractions),
            *self.transformers,
            self.classifier,
        )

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
        """Whether it reads the columns of a table, and not only the text."""
        given_columns = inputs.text is None or hasattr(inputs.given, "columns")
        featurizers = (extraction.featurizer for extraction in self.extractions)
        return any(
            given_columns if isinstance(f, Given) else f.reads == "inputs" for f in featurizers
        )

    def check(self, task: Task, metric: Metric) -> None:
        """Refuse, before any training, a classifier that cannot work on this data or metric."""
        for classifier in dict.fromkeys(each.classifier for each in self.candidates):
            with blame(classifier, UsageError):
                classifier.check(task)
                if metric.needs == "probabilities" and not classifier.probabilities:
                    raise ValueError(
                        f"it gives no probabilities, which {metric.name} needs. Use roc_auc, or a "
                        "classifier such as logistic."
                    )


def check_pipeline(written: Sequence[Step]) -> list[Step]:
    """The steps, once they are known to make a pipeline. It needs no data."""
    if not written or not isinstance(written[-1].component, Classifier):
        last = [step for step in written if isinstance(step.component, Classifier)][:1]
        names = [step.component.display_name for step in written if step not in last]
        text = "+".join([*names, last[0].component.display_name if last else "nb"])
        raise UsageError(f"A pipeline ends with a classifier, as in {text}.")
    return check_order(written)


def check_order(written: Sequence[Step]) -> list[Step]:
    tokenizer = max(_places(written, Tokenizer), default=0)
    result = [_on_text(step) if i < tokenizer else step for i, step in enumerate(written)]
    for before, after in itertools.combinations([step.component for step in result], 2):
        if reason := _misplaced(before, after):
            raise UsageError(
                f"{after.display_name} cannot come after {before.display_name}: {reason}."
            )
    return result


def make_grid(
    name: str, written: Sequence[Step], inputs: Inputs, registry: Registry
) -> PipelineGrid:
    complete = _completed(list(written), inputs, registry)
    check_grid_size(math.prod(len(step.options) for step in complete))
    combinations = itertools.product(*(step.options for step in complete))
    candidates = tuple(_pipeline(complete, components) for components in combinations)
    for candidate in candidates:
        _check(candidate, inputs)
    return PipelineGrid(name, "+".join(map(str, complete)), candidates)


def with_tokenizer(written: Sequence[Step], registry: Registry) -> list[Step]:
    """`tokenize` goes before the first step that needs tokens, unless a tokenizer is there."""
    if _places(written, Tokenizer):
        return list(written)
    at = min(_places(written, TokenStep | Featurizer), default=len(written))
    return [*written[:at], *parse_steps("tokenize", registry), *written[at:]]


def _places(written: Sequence[Step], kind: Any) -> list[int]:
    return [i for i, step in enumerate(written) if isinstance(step.component, kind)]


def _on_text(step: Step) -> Step:
    """Before a tokenizer, a plain function is given each row's text."""
    if isinstance(step.component, TokenFunction):
        return replace(step, options=(TextFunction(step.component.function),))
    return step


def _stage(component: Component) -> int:
    for stage, kind in enumerate(_ORDER):
        if isinstance(component, kind):
            return stage
    raise UsageError(f"{component.display_name} cannot be a step of a pipeline.")


def _misplaced(before: Component, after: Component) -> str | None:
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


def _reads(written: Sequence[Step]) -> set[str]:
    return {step.component.reads for step in written if isinstance(step.component, Featurizer)}


def _needs_text(component: Component) -> bool:
    if isinstance(component, Featurizer):
        return component.reads != "inputs"
    return isinstance(component, Preprocessor)


def _completed(written: list[Step], inputs: Inputs, registry: Registry) -> list[Step]:
    for step in written:
        if inputs.text is None and _needs_text(step.component):
            raise UsageError(
                f"{step.component.display_name} reads text, and this data is a {inputs.kind}. Leave the "
                "step out, or name a text column with --text."
            )
    first = written[0].component
    if isinstance(first, Classifier) and not first.reads_features:
        return written

    at = len(_places(written, Preprocessor))
    if featurizer := _missing_featurizer(written[at:], inputs):
        written[at:at] = parse_steps(featurizer, registry)
    if "tokens" in _reads(written):
        return with_tokenizer(written, registry)
    if idle := _places(written, TokenStep):
        raise UsageError(
            f"{written[idle[0]].component.display_name} changes tokens, but no step here reads tokens. "
            "Add words or chars, or leave it out."
        )
    return written


def _missing_featurizer(written: Sequence[Step], inputs: Inputs) -> str | None:
    first = written[0].component
    if isinstance(first, MatrixStep):
        default = {"text": "words", "table": "columns", "matrix": "given"}[inputs.kind]
        return default if (form := first.takes(inputs)) == "matrix" else f"given({form})"
    unread = _reads(written) == {"inputs"} and not _places(written, Given)
    return "words" if inputs.text is not None and unread else None


def _pipeline(written: Sequence[Step], components: Sequence[Component]) -> Pipeline:
    preprocessors = tuple(each for each in components if isinstance(each, Preprocessor))
    classifier = components[-1]
    assert isinstance(classifier, Classifier)
    read = components if classifier.reads_features else ()
    return Pipeline(
        tuple(Extraction(preprocessors, each) for each in read if isinstance(each, Featurizer)),
        tuple(each for each in read if isinstance(each, Transformer)),
        classifier,
        {
            f"{component.display_name}.{key}": component.arguments[key]
            for step, component in zip(written, components, strict=True)
            for key in step.tuned
        },
    )


def _check(pipeline: Pipeline, inputs: Inputs) -> None:
    if pipeline.transformers and getattr(pipeline.classifier, "fixed_features", False):
        raise UsageError(
            f"{pipeline.classifier.display_name} looks for features that training rows may lack, which "
            f"{pipeline.transformers[0].display_name} would hide. Leave that step out."
        )
    traits, culprit = Traits(), None
    for featurizer in (each.featurizer for each in pipeline.extractions):
        with blame(featurizer, UsageError):
            given = featurizer.gives(inputs)
        culprit = culprit or (featurizer.display_name if given.negative else None)
        traits = Traits(traits.sparse or given.sparse, traits.negative or given.negative)
    consumers: list[MatrixStep] = [*pipeline.transformers, pipeline.classifier]
    for step in consumers:
        if step.non_negative and traits.negative:
            raise UsageError(
                f"{step.display_name} needs features that are never negative, and {culprit} gives "
                "negative ones. Leave out any scaling, as in columns(scale=false), or use a step "
                "that takes them, such as gaussian_nb, logistic or select(by=anova)."
            )
        if isinstance(step, Transformer):
            traits = step.gives(traits)
            culprit = (culprit or step.display_name) if traits.negative else None


_MANY_ROWS = 100_000


def default_classifiers(inputs: Inputs, *, probabilities: bool) -> list[str]:
    """With `probabilities`, only classifiers that give them."""
    many = inputs.rows > _MANY_ROWS
    svm = "logistic(C=10)" if probabilities else "svm"
    if inputs.text is not None:
        if inputs.text.head(1000).str.contains(r"[\s\p{Han}]").sum() < min(inputs.rows, 1000) / 2:
            return ["letters+bernoulli_nb", "chars+nb", "chars+tfidf+logistic(C=10)"]
        if many:
            return ["nb", "words(ngrams=2)+nb", "words(ngrams=2, binary=true)+sgd"]
        return ["nb", "tfidf+logistic(C=10)", f"words(ngrams=2)+tfidf+{svm}"]
    if many:
        return ["columns+logistic", "columns+sgd", "columns+tree(min_leaf=20)"]
    if inputs.matrix is not None and is_sparse(inputs.matrix):
        return ["logistic", "forest", "knn(distance=cosine)"]
    return ["columns+logistic", "columns+forest", "columns+knn"]
