"""The commands of `evalkit plugins`."""

import json
import tempfile
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import typer

from evalkit.cli.options_to_flags import SETTINGS, command
from evalkit.core.errors import printable

app = typer.Typer(**SETTINGS)
Files = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file of your own components."),
]
Format = Annotated[
    Literal["text", "markdown", "json"], typer.Option(help="What goes to standard output.")
]
Details = Annotated[bool, typer.Option("--details", help="Describe each component in full.")]


@app.callback(invoke_without_command=True)
def _plugins(context: typer.Context, plugin: Files = None) -> None:
    """List, describe and check the installed components.

    \b
    Example:
      evalkit plugins show logistic
    """
    if not context.invoked_subcommand:
        list_(plugin=plugin)


def _print(blocks: Iterable[Any], data: object, format: str) -> None:
    from evalkit.report.formats.markdown import markdown
    from evalkit.report.formats.text import text

    if format == "json":
        typer.echo(json.dumps(data, indent=2))
    else:
        typer.echo((text if format == "text" else markdown)(blocks))


@app.command("list")
@command()
def list_(plugin: Files = None, format: Format = "text", details: Details = False) -> None:
    """List every component, and any plugin that failed to load.

    \b
    Example:
      evalkit plugins list
    """
    from evalkit.pipeline.registry import Registry
    from evalkit.report import component_help

    found = Registry(plugin or ()).plugins
    data = list(map(component_help.plugin_data, found))
    _print(component_help.list_components(found, details), data, format)


@app.command()
@command()
def show(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A component.")],
    plugin: Files = None,
    format: Format = "text",
) -> None:
    """Describe a component and its parameters.

    \b
    Example:
      evalkit plugins show words
    """
    from evalkit.pipeline.registry import ROLES, Registry
    from evalkit.report import component_help

    entry = Registry(plugin or ()).find(name, *ROLES)
    _print(component_help.describe_component(entry), component_help.entry_data(entry), format)


@app.command()
@command()
def check(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A component, with any parameters, or a plugin.")
    ],
    plugin: Files = None,
) -> None:
    """Run the conformance checks, and exit with status 1 if one fails.

    \b
    Example:
      evalkit plugins check "nb(alpha=0.1)"
    """
    from hypothesis.configuration import set_hypothesis_home_dir

    from evalkit.pipeline.from_options import parse_components
    from evalkit.pipeline.registry import Registry

    with tempfile.TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)
        from evalkit.testing import checks

        passed = list(map(_passes, checks(*parse_components(name, Registry(plugin or ())))))
        set_hypothesis_home_dir(None)
    typer.echo(f"{sum(passed)} passed, {len(passed) - sum(passed)} failed")
    raise typer.Exit(0 if all(passed) else 1)


def _passes(check: Any) -> bool:
    try:
        check()
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
        typer.echo(printable(f"FAILED  {check}. {kind}{error}"))
        return False
    typer.echo(printable(f"ok      {check}"))
    return True
