"""A thread-safe cache, in which each value is computed by the first thread that asks for it."""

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
        """Return, or raise, what `compute` did the first time that this key was asked for."""
        return self.start(key, compute).result()

    def start(self, key: Hashable, compute: Callable[[], T]) -> Future[T]:
        """Compute the value unless another thread has begun to, and return its future."""
        future: Future[T] = Future()
        with self._lock:
            result: Future[T] = self._results.setdefault(key, future)
        if result is future:
            try:
                future.set_result(compute())
            except BaseException as error:
                future.set_exception(error)
        return result

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Pickle as an empty cache."""
        return type(self), ()
