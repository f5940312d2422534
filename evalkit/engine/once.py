"""Work that several threads may ask for, and one does."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Once:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._results: dict[Hashable, Future[Any]] = {}

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` returned, or raised, the first time that this key was asked for."""
        return self.started(key, compute).result()

    def started(self, key: Hashable, compute: Callable[[], T]) -> Future[T]:
        """The same, without waiting for another thread that is at it."""
        mine: Future[T] = Future()
        with self._lock:
            result: Future[T] = self._results.setdefault(key, mine)
        if result is mine:
            try:
                mine.set_result(compute())
            except BaseException as error:
                mine.set_exception(error)
        return result

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Another process starts afresh."""
        return type(self), ()
