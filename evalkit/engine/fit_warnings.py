"""Collects the warnings of each fit, so that they are shown once and not for every fold."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_thread = threading.local()


@contextmanager
def redirect_warnings() -> Iterator[None]:
    """Send warnings to `record_warnings`. Filters are process-wide, so call it in one thread."""
    with warnings.catch_warnings(action="always"):
        for category in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", category)
        show = warnings.showwarning

        def record(message: Warning | str, category: type[Warning], *where: Any) -> None:
            if (recorded := getattr(_thread, "recorded", None)) is None:
                show(message, category, *where)
            else:
                recorded.add((category.__name__, str(message).strip().partition("\n")[0]))

        warnings.showwarning = record  # type: ignore[assignment]
        yield


@contextmanager
def record_warnings() -> Iterator[set[tuple[str, str]]]:
    """Collect the category and message of this thread's warnings, inside `redirect_warnings`."""
    _thread.recorded = recorded = set[tuple[str, str]]()
    try:
        yield recorded
    finally:
        _thread.recorded = None
