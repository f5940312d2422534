from typing import Annotated, Any

import typer

import evalkit
from evalkit.cli.command import command, show
from evalkit.core.options import CURVE


@command(*CURVE)
def curve(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="DATA [PIPELINE]...", help="Labelled data, then pipelines."),
    ] = None,
    **options: Any,
) -> None:
    """Draw learning curves: would more training rows help?

    \b
    Examples:
      evalkit curve example:tickets nb tfidf+logistic
      evalkit curve example:tickets nb --sizes 20,50,100% --plots figures
    """
    data, *pipelines = arguments or [""]
    show(evalkit.curve(data or None, pipelines or None, **options))
