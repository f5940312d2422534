from typing import Annotated, Any

import typer

import evalkit
from evalkit.cli.command import command, show
from evalkit.core.options import RANK


@command(*RANK)
def rank(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="Tables of scores, data sets by systems, or saved runs."
        ),
    ],
    **options: Any,
) -> None:
    """Compare systems over many data sets.

    \b
    Examples:
      evalkit rank errors.csv --lower-is-better
      evalkit rank runs/* --metric macro_f1
    """
    show(evalkit.rank(files, **options))
