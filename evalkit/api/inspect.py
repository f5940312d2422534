"""A look at what a splitter or some preprocessors do, on their own."""

from typing import Any

from evalkit.api import catalogue
from evalkit.api.keywords import gathered
from evalkit.core.errors import UsageError
from evalkit.core.options import ReadOptions, RunOptions, SplitOptions
from evalkit.engine.experiment import Study
from evalkit.pipeline.planning import ordered, with_tokenizer
from evalkit.pipeline.steps import steps
from evalkit.plugin import Split
from evalkit.plugin.preprocessors import Preprocessor, tokens_of


def splits(data: Any, split: Any = None, **options: Any) -> list[Split]:
    """The training and test rows that `compare` would use, given the same data and options."""
    chosen = gathered(
        {**options, "split": split}, (ReadOptions, SplitOptions, RunOptions), data=data
    )
    study = Study.of({**chosen, "pipelines": "majority"})
    return [Split(fold.train, fold.test, fold.repeat) for fold in study.folds()]


def tokens(text: str, preprocessors: Any = "tokenize") -> list[str]:
    """The tokens that these preprocessors, written as in a pipeline, make of a text."""
    registry = catalogue.registry()
    written = with_tokenizer(ordered(steps(preprocessors, registry)), registry)
    chosen = []
    for step in written:
        if not isinstance(step.component, Preprocessor):
            raise UsageError(f"{step.component.display_name} is not a preprocessor.")
        chosen.append(step.component)
    return tokens_of(chosen, text)
