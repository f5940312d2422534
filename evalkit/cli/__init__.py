"""The command line. A command only parses and prints; it imports the rest when it runs."""

import gc
import io
import os
import sys

import typer

from evalkit import __version__
from evalkit.cli import commands, plugins, stats
from evalkit.cli.options_to_flags import SETTINGS

app = typer.Typer(**SETTINGS)
for name in ("compare", "report", "curve", "transfer", "predict", "rank"):
    app.command()(getattr(commands, name))
app.add_typer(stats.app, name="stats")
app.add_typer(plugins.app, name="plugins")


@app.callback(invoke_without_command=True)
def _evalkit(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", help="Show the version."),
) -> None:
    """Which classifier is better on my data, how sure can I be, and why?

    \b
    Example:
      evalkit compare example:tickets nb tfidf+logistic
    """
    if version or not context.invoked_subcommand:
        typer.echo(f"evalkit {__version__}" if version else context.get_help())
        raise typer.Exit


def _set_up_streams() -> None:
    """Write UTF-8 to files and pipes. A terminal gets escapes for what it cannot show."""
    # Whatever a native library or a worker process prints must not end up in the report.
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding)
    os.dup2(2, 1)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def main() -> None:
    # The libraries' imports make millions of lasting objects, and little garbage.
    gc.set_threshold(100_000)
    _set_up_streams()
    try:
        app(prog_name="evalkit")
    except SystemExit as stop:
        if stop.code == 130:  # A solver cannot be interrupted, so do not wait for its thread.
            os._exit(130)
        raise
    finally:
        gc.freeze()
