"""Progress bars on standard error, when that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any


@contextmanager
def progress(what: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar, and yield a function that advances it by an amount of work."""
    if not (total and sys.stderr and sys.stderr.isatty()):
        yield lambda done: None
        return
    from rich import progress as bars

    label = bars.TextColumn("{task.description}", markup=False)
    columns = (label, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn())
    with bars.Progress(*columns, console=_console(), transient=True) as bar:
        yield partial(bar.advance, bar.add_task(what, total=total))


@cache
def _console() -> Any:
    """Return the one console, since nested bars must share it."""
    from rich.console import Console

    return Console(stderr=True)
