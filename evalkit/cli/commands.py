"""The main commands. Each passes its arguments to the Python function of the same name."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

import evalkit
from evalkit.cli.options_to_flags import command, only_value
from evalkit.core import options as groups
from evalkit.core.errors import UsageError, printable

if TYPE_CHECKING:
    from evalkit.report.report import Report

DataAndPipelines = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="DATA [PIPELINE]...",
        help="A labelled file or folder, then pipelines: [name=]step+step+classifier.",
    ),
]


@command(groups.CompareOptions)
def compare(
    arguments: DataAndPipelines = None,
    predictions: Annotated[
        bool, typer.Option("--predictions", help="The arguments are files of predictions.")
    ] = False,
    truth: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="With --predictions: a file of true labels."),
    ] = None,
    systems: Annotated[
        list[str] | None,
        typer.Option(metavar="COL,...", help="With --predictions: the columns of predictions."),
    ] = None,
    **options: Any,
) -> None:
    """Say which pipeline is better, by how much, and how certain that is.

    With one pipeline, give its full evaluation. With none, compare three that suit the data.

    \b
    Examples:
      evalkit compare example:tickets nb "bigrams=words(ngrams=2)+tfidf+logistic(C=10)"
      evalkit compare --predictions old.csv new.csv --truth labels.csv --metric macro_f1
    """
    if predictions:
        options |= {"systems": ",".join(systems)} if systems else {}
        y_true = only_value("--truth", truth) if truth else None
        _show(evalkit.compare_predictions(y_true, arguments, **options))
    elif truth is not None or systems:
        raise UsageError(f"{'--systems' if systems else '--truth'} goes with --predictions.")
    else:
        _show(evalkit.compare(*_data_and_pipelines(arguments), **options))


@command(groups.LoadReportOptions)
def report(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A folder that --out wrote.")],
    **options: Any,
) -> None:
    """Report on a saved run again, in any format and by any metric.

    \b
    Example:
      evalkit report runs/first --metric macro_f1 --format markdown
    """
    _show(evalkit.load_report(run, **options))


@command(groups.CurveOptions)
def curve(arguments: DataAndPipelines = None, **options: Any) -> None:
    """Draw learning curves: would more training rows help?

    \b
    Examples:
      evalkit curve example:tickets nb tfidf+logistic
      evalkit curve example:tickets nb --sizes 20,50,100% --plots figures
    """
    _show(evalkit.curve(*_data_and_pipelines(arguments), **options))


@command(groups.TransferOptions)
def transfer(arguments: DataAndPipelines = None, **options: Any) -> None:
    """Train on each domain, and test on every domain.

    \b
    Example:
      evalkit transfer reviews.csv nb --by topic
    """
    _show(evalkit.transfer(*_data_and_pipelines(arguments), **options))


@command(groups.PredictOptions)
def predict(
    data: Annotated[str | None, typer.Argument(metavar="DATA", help="The labelled rows.")] = None,
    pipeline: Annotated[str | None, typer.Argument(metavar="PIPELINE", help="What to fit.")] = None,
    **options: Any,
) -> None:
    """Fit a pipeline on DATA, and predict the rows of another file.

    It writes CSV: id, prediction, and a probability for each class.

    \b
    Example:
      evalkit predict example:tickets "nb(alpha=tune(0.1,0.3,1))" --on new.csv
    """
    from evalkit.io.outputs import escape_formulas

    table = evalkit.predict(data, pipeline, **options)
    if "save_predictions" not in options:
        lines = escape_formulas(table).write_csv().split("\n")
        typer.echo("\n".join(map(printable, lines) if sys.stdout.isatty() else lines), nl=False)


@command(groups.RankOptions)
def rank(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Tables of scores, or saved runs.")
    ],
    **options: Any,
) -> None:
    """Compare systems over many data sets.

    \b
    Examples:
      evalkit rank errors.csv --lower-is-better
      evalkit rank runs/* --metric macro_f1
    """
    _show(evalkit.rank(files, **options))


def _data_and_pipelines(arguments: list[str] | None) -> tuple[str | None, list[str] | None]:
    data, *pipelines = arguments or [""]
    return data or None, pipelines or None


def _show(report: "Report") -> None:
    typer.echo(report.render())
    raise typer.Exit(report.exit_status)
