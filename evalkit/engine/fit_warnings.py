"""Collects each fit's warnings, so that they are told once and not once for every fold."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

_thread = threading.local()


@dataclass(frozen=True, order=True)
class FitWarning:
    category: str
    message: str


@contextmanager
def intercepted() -> Iterator[None]:
    """Python's warning filters belong to the whole process, so one thread sets them for all."""
    with warnings.catch_warnings(action="always"):
        for category in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", category)
        show = warnings.showwarning

        def record(message: Warning | str, category: type[Warning], *where: Any) -> None:
            notices = getattr(_thread, "notices", None)
            if notices is None:
                show(message, category, *where)
            else:
                notices.add(FitWarning(category.__name__, str(message).strip().partition("\n")[0]))

        warnings.showwarning = record  # type: ignore[assignment]
        yield


@contextmanager
def noticed() -> Iterator[set[FitWarning]]:
    """The warnings that this thread gives, while they are `intercepted`."""
    _thread.notices = notices = set[FitWarning]()
    try:
        yield notices
    finally:
        _thread.notices = None
