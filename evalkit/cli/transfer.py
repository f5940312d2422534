from typing import Annotated, Any

import typer

import evalkit
from evalkit.cli.command import command, show
from evalkit.core.options import TRANSFER


@command(*TRANSFER)
def transfer(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="DATA [PIPELINE]...", help="Data of several domains, then pipelines."
        ),
    ] = None,
    **options: Any,
) -> None:
    """Train on each domain, and test on every domain.

    \b
    Example:
      evalkit transfer reviews.csv nb --by topic
    """
    data, *pipelines = arguments or [""]
    show(evalkit.transfer(data or None, pipelines or None, **options))
