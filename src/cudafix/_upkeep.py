"""Locking, listing and removing what cudafix stores."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator

from . import _live, _store

_OWN_NAME = re.compile(r".+-[0-9a-f]{16}(\.(plan|log|lock))?")
_ABANDONED_AFTER_SECONDS = 6 * 3600


@contextlib.contextmanager
def locked(path: str, timeout: float, on_wait: Callable[[], None] = lambda: None) -> Iterator[bool]:
    """Holds an OS lock where one can be had, and yields whether it does.

    Going on without it is safe: renames carry correctness, and locks only save work.
    """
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
    """The lock that filelock takes, without its import, which would be a quarter of a cold start.

    It also raises where locks don't work, which older filelock releases take for "busy".
    """
    import fcntl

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
    for root in _live.roots():
        with contextlib.suppress(OSError):
            folder = _store.make_section(root, "locks")
            if _store.is_writable(folder):
                return locked(os.path.join(folder, name + ".lock"), timeout, on_wait)
    return contextlib.nullcontext(False)


def own_entries(folder: str) -> list[str]:
    """What cudafix made in a section. A section reached through a link holds nothing of its own."""
    if os.path.islink(folder) or os.path.islink(os.path.dirname(folder)):
        return []
    try:
        return [os.path.join(folder, n) for n in sorted(os.listdir(folder)) if _OWN_NAME.fullmatch(n)]
    except OSError:
        return []


def is_partial(path: str) -> bool:
    return os.path.basename(path).startswith(".partial-")


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)


def tidy(folder: str, keep: int | None = None) -> None:
    """Removes what killed processes left long ago, and all but the newest `keep` entries."""
    with contextlib.suppress(OSError):
        entries = sorted(((os.lstat(p).st_mtime, p) for p in own_entries(folder)), reverse=True)
        for rank, (changed, path) in enumerate(entries):
            abandoned = is_partial(path) and time.time() - changed > _ABANDONED_AFTER_SECONDS
            if abandoned or (keep is not None and rank >= keep):
                remove(path)


def size_of(path: str) -> int:
    size = os.lstat(path).st_size
    if not os.path.islink(path):
        for folder, _, names in os.walk(path):
            size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
    return size
