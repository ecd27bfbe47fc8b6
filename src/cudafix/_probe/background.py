"""A call in a thread of its own. Unlike concurrent.futures, it never holds up the program's exit."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Background(Generic[T]):
    def __init__(self, function: Callable[..., T], *args: Any) -> None:
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(function, *args), daemon=True)
        self._thread.start()

    def _run(self, function: Callable[..., T], *args: Any) -> None:
        try:
            self._value = function(*args)
        except Exception as error:
            self._error = error

    def ends_within(self, seconds: float) -> bool:
        """A call that reads a hung mount can't be stopped, only left behind."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def result(self) -> T:
        self._thread.join()
        if self._error:
            raise self._error
        return self._value
