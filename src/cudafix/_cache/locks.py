"""Locks between processes. They only save work: renames keep the store correct without them."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Callable, Iterator

from . import roots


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


def store_lock(
    name: str, timeout: float, on_wait: Callable[[], None] = lambda: None
) -> contextlib.AbstractContextManager[bool]:
    for root in roots.all_roots():
        with contextlib.suppress(OSError):
            folder = roots.make_section(root, "locks")
            if roots.is_writable(folder):
                return locked(os.path.join(folder, name + ".lock"), timeout, on_wait)
    return contextlib.nullcontext(False)
