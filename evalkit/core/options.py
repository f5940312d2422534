"""Every option, once: a command's flag, a Python keyword and a TOML key are the same field."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from evalkit.core.parameters import Parameter, Parameters, param, parameters

Group = TypeVar("Group", bound=Parameters)


@dataclass(frozen=True)
class ReadOptions(Parameters):
    label: str | None = param(None, "The column of true classes.", metavar="COL")
    text: str | None = param(None, "The column of text.", metavar="COL")
    id: Any = param(None, "The column that names each row.", metavar="COL")
    group: Any = param(
        None, "A column whose rows belong together, such as an author.", metavar="COL"
    )
    ignore: tuple[str, ...] = param((), "Columns to leave out of the features.", metavar="COL,...")
    columns: tuple[str, ...] = param(
        (), "Names for the columns of a file with no header.", metavar="NAME,..."
    )
    missing: tuple[str, ...] = param(
        (), "More markers of a missing feature value.", metavar="MARKER,..."
    )
    reader: str | None = param(None, "The file's format, where it is not plain.", metavar="NAME")
    encoding: str | None = param(
        None, "The file's encoding, where it is not plain.", metavar="NAME"
    )


@dataclass(frozen=True)
class SplitOptions(Parameters):
    split: Any = param(
        None,
        "stratified (the default), holdout, round-robin, contiguous or any other splitter.",
        metavar="STEP",
    )
    folds: int | None = param(None, "The number of folds; 10 by default.", metavar="K")
    repeats: int | None = param(None, "How often to split afresh; once by default.", metavar="R")
    test_size: float | None = param(
        None, "The share of rows that holdout tests; 0.2 by default.", metavar="F"
    )
    test: Any = param(None, "A given test set, instead of splitting.", metavar="DATA")


@dataclass(frozen=True)
class RunOptions(Parameters):
    seed: int = param(0, "Seeds every random choice.", at_least=0, below=2**32, metavar="N")
    jobs: int | None = param(
        None, "Cores to use; all by default. Results never depend on it.", at_least=1, metavar="N"
    )
    plugin: tuple[str, ...] = param((), "A Python file of your own components.", metavar="FILE")


@dataclass(frozen=True)
class ClusterOptions(Parameters):
    cluster: Any = param(None, "Fit on the Dask cluster with this scheduler.", metavar="ADDRESS")


@dataclass(frozen=True)
class MetricOptions(Parameters):
    metric: str = param("accuracy", "The one metric that the verdict is about.", metavar="NAME")
    positive: str | int | bool | float | None = param(
        None,
        "The positive class. By default 1, +1, true, yes, pos or positive, else the rarer class.",
        metavar="LABEL",
    )


@dataclass(frozen=True)
class IntervalOptions(MetricOptions):
    level: float = param(0.95, "The confidence level.", at_least=0.5, below=1, metavar="F")


@dataclass(frozen=True)
class TestOptions(Parameters):
    against: float | None = param(
        None, "Test each accuracy against this value.", above=0, below=1, metavar="F"
    )
    margin: float | None = param(None, "The difference too small to matter.", above=0, metavar="F")
    significance: (
        Literal["mcnemar", "corrected-t", "5x2cv-t", "5x2cv-f", "bootstrap", "permutation", "bayes"]
        | None
    ) = param(None, "A published test, instead of the one the design calls for.", metavar="NAME")
    require: tuple[str, ...] = param(
        (), 'Exit with status 3 unless "new>old" or "new>=old" is shown.', metavar="CLAIM"
    )


@dataclass(frozen=True)
class SaveOptions(Parameters):
    out: str | None = param(None, "Save the run in this folder.", metavar="DIR")
    save_predictions: str | None = param(
        None, "Write every prediction to a CSV or Parquet file.", metavar="FILE"
    )
    save_errors: str | None = param(
        None, "Write the rows that any system got wrong to a CSV or Parquet file.", metavar="FILE"
    )


@dataclass(frozen=True)
class SliceOptions(Parameters):
    slice: tuple[str, ...] = param(
        (), "Also compare the systems on each value of these columns.", metavar="COL,..."
    )


@dataclass(frozen=True)
class Growing(Parameters):
    sizes: tuple[float | str, ...] = param(
        (),
        "Shares of the training rows (0.5 or 50%), or numbers of rows; 10% to 100% by default.",
        metavar="SIZE,...",
    )


@dataclass(frozen=True)
class Transferring(Parameters):
    by: str | None = param(None, "The column that holds each row's domain.", metavar="COL")
    test_size: float | None = param(
        None, "The share of each domain's rows to test; 0.2 by default.", metavar="F"
    )


@dataclass(frozen=True)
class Training(Parameters):
    train_scores: bool = param(False, "Also score the training rows.")


@dataclass(frozen=True)
class Elsewhere(Parameters):
    truth: Any = param(None, "With --predictions: a file of true labels.", metavar="FILE")


@dataclass(frozen=True)
class Predicting(Parameters):
    on: Any = param(None, "The rows to label.", metavar="FILE")
    passages: bool = param(False, "Label whole passages with a model of single words.")
    save_predictions: str | None = param(
        None, "Write to this CSV or Parquet file, not to standard output.", metavar="FILE"
    )


@dataclass(frozen=True)
class Ranking(Parameters):
    lower_is_better: bool = param(False, "The table holds errors or losses.")


@dataclass(frozen=True)
class DisplayOptions(Parameters):
    format: Literal["text", "markdown", "json", "latex", "html"] = param(
        "text", "What goes to standard output.", metavar="NAME"
    )
    details: bool = param(False, "Add every metric, the classes, slices, cut-offs and errors.")
    plots: str | None = param(None, "Write the figures to this folder.", metavar="DIR")
    plot_format: Literal["svg", "pdf", "png"] = param("svg", "For --plots.", metavar="NAME")


@dataclass(frozen=True)
class Config(Parameters):
    config: str | None = param(None, "Options and pipelines in TOML; flags win.", metavar="FILE")


_CONCLUDING = (SliceOptions, SaveOptions, DisplayOptions, Config)
COMPARE = (
    ReadOptions,
    SplitOptions,
    IntervalOptions,
    TestOptions,
    RunOptions,
    ClusterOptions,
    Training,
    *_CONCLUDING,
)
COMPARE_PREDICTIONS = (
    ReadOptions,
    Elsewhere,
    IntervalOptions,
    TestOptions,
    RunOptions,
    *_CONCLUDING,
)
CURVE = (
    Growing,
    ReadOptions,
    SplitOptions,
    IntervalOptions,
    RunOptions,
    ClusterOptions,
    DisplayOptions,
    Config,
)
TRANSFER = (
    Transferring,
    ReadOptions,
    IntervalOptions,
    RunOptions,
    ClusterOptions,
    DisplayOptions,
    Config,
)
PREDICT = (Predicting, ReadOptions, MetricOptions, RunOptions, Config)
REPORT = (IntervalOptions, TestOptions, *_CONCLUDING)
RANK = (Ranking, IntervalOptions, DisplayOptions, Config)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def takes_commas(option: Parameter) -> bool:
    return (option.metavar or "").endswith(",...")


def at_commas(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def pick(group: type[Group], options: Mapping[str, Any]) -> Group:
    """The group's share of a command's options."""
    return group(**{name: options[name] for name in parameters(group) if name in options})
