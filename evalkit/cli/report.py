from typing import Annotated, Any

import typer

import evalkit
from evalkit.cli.command import command, show
from evalkit.core.options import REPORT


@command(*REPORT)
def report(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A folder that --out wrote.")],
    **options: Any,
) -> None:
    """Render a saved run again, in any format and by any metric.

    \b
    Example:
      evalkit report runs/first --metric macro_f1 --format markdown
    """
    show(evalkit.load_report(run, **options))
