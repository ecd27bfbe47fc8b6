"""A call in a thread of its own. Unlike concurrent.futures, it never holds up the program's exit."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")
_WIND_DOWN_SECONDS = 3
_this_thread = threading.local()  # In one of these calls, `started` holds the calls that it has started.


class Background(Generic[T]):
    def __init__(self, function: Callable[..., T], *args: Any) -> None:
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(function, *args), daemon=True)
        self._thread.start()
        getattr(_this_thread, "started", []).append(self)

    def _run(self, function: Callable[..., T], *args: Any) -> None:
        _this_thread.started = []
        try:
            self._value = function(*args)
        except Exception as error:
            self._error = error
            # Left running, they hold file handles. With none free, glibc aborts as Python ends a thread.
            for call in _this_thread.started:
                call.ends_within(_WIND_DOWN_SECONDS)

    def ends_within(self, seconds: float) -> bool:
        """A call that reads a hung mount can't be stopped, only left behind."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def result(self) -> T:
        self._thread.join()
        if self._error:
            raise self._error
        return self._value
