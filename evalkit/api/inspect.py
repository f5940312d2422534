"""`evalkit.splits` and `evalkit.tokens`: what a splitter or some preprocessors do on their own."""

from evalkit.core.errors import UsageError
from evalkit.core.option_parsing import takes_options
from evalkit.core.options import Pipelines, SplitsOptions
from evalkit.engine.experiment import Experiment
from evalkit.pipeline.planning import add_tokenizer, check_order
from evalkit.pipeline.registry import Registry
from evalkit.pipeline.steps import parse_steps
from evalkit.plugin.preprocessors import Preprocessor, preprocess_text
from evalkit.plugin.splitters import Split
from evalkit.tasks import find_task


@takes_options(SplitsOptions)
def splits(options: SplitsOptions) -> list[Split]:
    """Return the training and test rows that `compare` would use with the same options."""
    task = find_task(options.task)
    folds = Experiment.prepare(options, task, task.baselines, options).split()
    return [Split(fold.train, fold.test, fold.repeat) for fold in folds]


def tokens(text: str, preprocessors: Pipelines = "tokenize") -> list[str]:
    """Return the tokens that these preprocessors, written as in a pipeline, make of a text."""
    registry, components = Registry(), []
    for step in add_tokenizer(check_order(parse_steps(preprocessors, registry)), registry):
        if not isinstance(step.component, Preprocessor):
            raise UsageError(f"{step.component.display_name} is not a preprocessor.")
        components.append(step.component)
    return preprocess_text(components, text)
