import sys
from typing import Annotated, Any

import typer

import evalkit
from evalkit.cli.command import command
from evalkit.core.errors import printable
from evalkit.core.options import PREDICT


@command(*PREDICT)
def predict(
    data: Annotated[str | None, typer.Argument(metavar="DATA", help="The labelled rows.")] = None,
    pipeline: Annotated[str | None, typer.Argument(metavar="PIPELINE", help="What to fit.")] = None,
    **options: Any,
) -> None:
    """Fit a pipeline on DATA, and label another file.

    It writes CSV: id, prediction, and a probability for each class.

    \b
    Example:
      evalkit predict example:tickets "nb(alpha=tune(0.1,0.3,1))" --on new.csv
    """
    from evalkit.report.export import inert

    table = evalkit.predict(data, pipeline, **options)
    if "save_predictions" not in options:
        lines = inert(table).write_csv().split("\n")
        typer.echo("\n".join(map(printable, lines) if sys.stdout.isatty() else lines), nl=False)
