from typing import Annotated

import typer

from evalkit.cli.command import SETTINGS, command

app = typer.Typer(**SETTINGS)
Files = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file of your own components."),
]


@app.callback(invoke_without_command=True)
def _plugins(context: typer.Context, plugin: Files = None) -> None:
    """What is installed, and its parameters.

    \b
    Example:
      evalkit plugins show logistic
    """
    if not context.invoked_subcommand:
        list_(plugin=plugin)


@app.command("list")
@command()
def list_(plugin: Files = None) -> None:
    """List every component, and any plugin that failed to load.

    \b
    Example:
      evalkit plugins list
    """
    from evalkit.api import catalogue
    from evalkit.report import components
    from evalkit.report.text import text

    typer.echo(text(components.catalogue(catalogue.plugins(*plugin or ()))))


@app.command("show")
@command()
def show_(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A component.")], plugin: Files = None
) -> None:
    """Describe a component and its parameters.

    \b
    Example:
      evalkit plugins show words
    """
    from evalkit.api import catalogue
    from evalkit.report import components
    from evalkit.report.text import text

    typer.echo(text(components.description(catalogue.component(name, *plugin or ()))))
