"""Every option, defined once: a field is the flag, the Python keyword and the TOML key."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike
from typing import Any, Literal, TypeAlias

from evalkit.core.parameters import Parameters, param

FilePath: TypeAlias = str | PathLike[str]
Data: TypeAlias = Any
"""A path, a pandas or Polars frame, or `(X, y)`."""
Pipelines: TypeAlias = Any
"""A list of pipelines, or a dict of them by name. Each is text, an estimator or a list of steps."""
ColumnOrValues: TypeAlias = Any
"""The name of a column, or a sequence with a value for each row."""
ReportFormat: TypeAlias = Literal["text", "markdown", "json", "latex", "html"]
PlotFormat: TypeAlias = Literal["svg", "pdf", "png"]
SignificanceTest: TypeAlias = Literal[
    "mcnemar", "corrected-t", "5x2cv-t", "5x2cv-f", "bootstrap", "permutation", "bayes"
]


@dataclass(frozen=True)
class Options(Parameters):
    """The base of the option groups. `--help` lists them in the order of this file."""

    given: tuple[str, ...] = field(default=(), init=False, repr=False, compare=False)
    """The names of the options that the user set."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    """How to read the data."""

    label: str | None = param(None, "The column of true labels.", metavar="COL")
    text: str | None = param(None, "The column of text.", metavar="COL")
    id: ColumnOrValues = param(None, "The column that identifies each row.", metavar="COL")
    group: ColumnOrValues = param(
        None, "A column whose rows belong together, such as an author.", metavar="COL"
    )
    ignore: Sequence[str] = param((), "Columns to leave out of the features.", metavar="COL,...")
    independent: Sequence[str] = param(
        (), "Do not group rows by these id columns, or by `duplicates`.", metavar="COL,..."
    )
    columns: Sequence[str] = param((), "Column names for a headerless file.", metavar="NAME,...")
    missing: Sequence[str] = param((), "More markers of a missing value.", metavar="MARKER,...")
    date_order: Literal["dmy", "mdy", "ymd"] | None = param(
        None, "How to read a date such as 01/02/2024.", metavar="ORDER"
    )
    reader: str | None = param(None, "The file's format, if it is not detected.", metavar="NAME")
    encoding: str | None = param(None, "The file's encoding, such as gb18030.", metavar="NAME")


@dataclass(frozen=True, kw_only=True)
class SplitOptions(Options):
    split: Any = param(
        None, "stratified (the default), holdout or any other splitter.", metavar="STEP"
    )
    folds: int | None = param(None, "Cross-validation folds; 10 by default.", metavar="K")
    repeats: int | None = param(None, "How many times to split; 1 by default.", metavar="R")
    test_size: float | None = param(None, "The share to hold out; 0.2 by default.", metavar="F")
    test: Data = param(None, "A separate test set, instead of splitting.", metavar="DATA")


@dataclass(frozen=True, kw_only=True)
class TaskOptions(Options):
    task: str = param("classification", "The kind of prediction problem.", metavar="NAME")


@dataclass(frozen=True, kw_only=True)
class MetricOptions(Options):
    metric: str | None = param(None, "The primary metric; accuracy by default.", metavar="NAME")
    positive: str | int | bool | float | None = param(
        None,
        "The positive class. By default 1, +1, true, yes, pos or positive, else the rarest class.",
        metavar="LABEL",
    )


@dataclass(frozen=True, kw_only=True)
class IntervalOptions(Options):
    level: float = param(0.95, "The confidence level.", at_least=0.5, below=1, metavar="F")


@dataclass(frozen=True, kw_only=True)
class TestOptions(Options):
    __test__ = False  # pytest would collect it for its name.

    against: float | None = param(
        None, "Test each accuracy against this value.", above=0, below=1, metavar="F"
    )
    margin: float | None = param(None, "A difference too small to matter.", above=0, metavar="F")
    significance: SignificanceTest | None = param(
        None, "Use this published significance test, not the default one.", metavar="NAME"
    )
    require: Sequence[str] = param(
        (), 'Exit with status 3 unless "new>old" or "new>=old" is shown.', metavar="CLAIM"
    )


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    seed: int = param(0, "The random seed.", at_least=0, below=2**32, metavar="N")
    jobs: int | None = param(
        None, "Cores to use; all by default. Results never depend on it.", at_least=1, metavar="N"
    )


@dataclass(frozen=True, kw_only=True)
class PluginOptions(Options):
    plugin: Sequence[str] | Sequence[PathLike[str]] | PathLike[str] = param(
        (), "A Python file of your own components.", metavar="FILE"
    )


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Options):
    cluster: Any = param(None, "Fit on the Dask cluster with this scheduler.", metavar="ADDRESS")


@dataclass(frozen=True, kw_only=True)
class SliceOptions(Options):
    slice: Sequence[str] = param(
        (), "Also compare the systems on each value of these columns.", metavar="COL,..."
    )


@dataclass(frozen=True, kw_only=True)
class SaveOptions(Options):
    out: FilePath | None = param(None, "Save the run in this folder.", metavar="DIR")
    save_predictions: FilePath | None = param(
        None, "Write every prediction to a CSV or Parquet file.", metavar="FILE"
    )
    save_errors: FilePath | None = param(
        None, "Write the rows that any system got wrong to a CSV or Parquet file.", metavar="FILE"
    )


@dataclass(frozen=True, kw_only=True)
class DisplayOptions(Options):
    format: ReportFormat = param("text", "The format of the report.", metavar="NAME")
    details: bool = param(False, "Add every metric, the classes, slices, thresholds and errors.")
    plots: FilePath | None = param(None, "Write the figures to this folder.", metavar="DIR")
    plot_format: PlotFormat = param("svg", "The file format for --plots.", metavar="NAME")


@dataclass(frozen=True, kw_only=True)
class ConfigOptions(Options):
    config: FilePath | None = param(None, "A TOML file of options; flags win.", metavar="FILE")


@dataclass(frozen=True)
class TrainOptions(
    ReadOptions, TaskOptions, MetricOptions, RunOptions, PluginOptions, ConfigOptions
):
    """What every command that fits pipelines takes."""

    data: Data = None


@dataclass(frozen=True)
class ExperimentOptions(TrainOptions, IntervalOptions, ClusterOptions, DisplayOptions):
    """What every command that fits pipelines and reports on them takes."""

    pipelines: Pipelines = None


@dataclass(frozen=True)
class ReportOptions(
    MetricOptions, IntervalOptions, TestOptions, SliceOptions, SaveOptions, DisplayOptions
):
    """What every command that reports on a comparison takes."""


@dataclass(frozen=True, kw_only=True)
class CompareOptions(ExperimentOptions, SplitOptions, ReportOptions):
    train_scores: bool = param(False, "Also score the training rows.")


@dataclass(frozen=True)
class ComparePredictionsOptions(
    ReadOptions, TaskOptions, ReportOptions, RunOptions, PluginOptions, ConfigOptions
):
    truth: Any = None
    predictions: Any = None
    _: KW_ONLY
    systems: Sequence[str] = param(
        (), "With --predictions: the columns that hold predictions.", metavar="COL,..."
    )


@dataclass(frozen=True)
class LoadReportOptions(ReportOptions, PluginOptions, ConfigOptions):
    folder: FilePath | None = None


@dataclass(frozen=True, kw_only=True)
class CurveOptions(ExperimentOptions, SplitOptions):
    sizes: Sequence[float | str] = param(
        (),
        "Shares of the training rows (0.5 or 50%), or numbers of rows; 10% to 100% by default.",
        metavar="SIZE,...",
    )


@dataclass(frozen=True, kw_only=True)
class TransferOptions(ExperimentOptions):
    by: str | None = param(None, "The column that holds each row's domain.", metavar="COL")
    test_size: float | None = param(None, "The share to hold out; 0.2 by default.", metavar="F")


@dataclass(frozen=True)
class PredictOptions(TrainOptions):
    pipeline: Any = None
    _: KW_ONLY
    on: Data = param(None, "The rows to predict.", metavar="FILE")
    passages: bool = param(False, "Classify whole passages with a model of single words.")
    save_predictions: FilePath | None = param(
        None, "Write to this CSV or Parquet file, not to standard output.", metavar="FILE"
    )


@dataclass(frozen=True)
class RankOptions(MetricOptions, IntervalOptions, DisplayOptions, ConfigOptions):
    tables: Any = None
    _: KW_ONLY
    lower_is_better: bool = param(False, "The table holds errors or losses.")
    higher_is_better: bool = param(False, "Higher scores are better, whatever they are called.")


@dataclass(frozen=True)
class SplitsOptions(SplitOptions, TrainOptions):
    split: Any = None
