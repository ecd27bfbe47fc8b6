"""Locks between processes. They only save work: renames keep the store correct without them."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator

from .._output.notices import say, speaks_for_node
from . import roots

if sys.platform != "win32":
    import fcntl

_PATIENCE_SECONDS = 15  # A holder needs about one. It may have been suspended.


@contextlib.contextmanager
def locked(path: str, timeout: float, on_wait: Callable[[], None] = lambda: None) -> Iterator[bool]:
    """Holds an OS lock where one can be had, and yields whether it does."""
    with contextlib.ExitStack() as stack:
        try:
            if not _lock_at_once(path, stack):
                import filelock  # Absent under a build tool's isolation.

                on_wait()
                stack.enter_context(filelock.FileLock(path).acquire(timeout=timeout))
            held = True
        except (ImportError, OSError, NotImplementedError):
            held = False
        yield held


def _lock_at_once(path: str, stack: contextlib.ExitStack[bool | None]) -> bool:
    """Raises where locks don't work, which older filelock releases take for "busy"."""
    file = stack.enter_context(open(path, "ab"))  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    stack.callback(fcntl.flock, file, fcntl.LOCK_UN)  # Closing is not enough after a fork.
    return os.fstat(file.fileno()).st_nlink > 0  # Newer filelock releases remove the file.


@contextlib.contextmanager
def store_lock(
    name: str, timeout: float = _PATIENCE_SECONDS, on_wait: Callable[[], None] = lambda: None
) -> Iterator[bool]:
    path = next(filter(None, (_lock_path(root, name) for root in roots.all_roots())), None)
    started = time.monotonic()
    with locked(path, timeout, on_wait) if path else contextlib.nullcontext(False) as held:
        if not held and time.monotonic() - started >= timeout and speaks_for_node():
            say(f"another process has held {path} for {timeout:.0f} s; going on without it")
        yield held


def _lock_path(root: str, name: str) -> str | None:
    try:
        folder = roots.make_section(root, "locks")
    except OSError:
        return None
    return f"{folder}/{name}.lock" if roots.is_writable(folder) else None
