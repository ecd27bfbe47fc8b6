"""A progress bar, on a terminal only."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Iterator

from .._cache.cleanup import size_of

_WIDTH = 30


@contextlib.contextmanager
def showing_growth(folder: str, expected_bytes: float) -> Iterator[None]:
    """Follows the folder's size, which works whichever program fills it."""
    if not os.isatty(2):
        yield
        return
    finished = threading.Event()

    def follow() -> None:
        while not finished.wait(0.3):
            with contextlib.suppress(OSError):  # Files come and go.
                _draw(min(0.95, size_of(folder) / expected_bytes))

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
        _draw(1)
    finally:
        finished.set()
        thread.join()
        print(file=sys.stderr)


def _draw(share: float) -> None:
    print(f"\r  {'#' * int(_WIDTH * share):-<{_WIDTH}}", end="", file=sys.stderr, flush=True)
