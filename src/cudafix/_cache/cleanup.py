"""Removes what cudafix stores."""

from __future__ import annotations

import contextlib
import os
import shutil
import time

from .files import entries_in, is_partial, partial_path

_ABANDONED_AFTER_SECONDS = 6 * 3600


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)


def discard(path: str) -> None:
    """Takes an entry out of use at once, even if its removal is then interrupted."""
    doomed = partial_path(path)
    with contextlib.suppress(FileNotFoundError):
        os.rename(path, doomed)
    remove(doomed)


def tidy(section: str, keep: int | None = None) -> None:
    """Removes what killed processes left long ago, and all but the newest `keep` entries."""
    with contextlib.suppress(OSError):
        entries = sorted(((os.lstat(path).st_mtime, path) for path in entries_in(section)), reverse=True)
        for position, (changed, path) in enumerate(entries):
            abandoned = is_partial(path) and time.time() - changed > _ABANDONED_AFTER_SECONDS
            if abandoned or (keep is not None and position >= keep):
                remove(path)


def size_of(path: str) -> int:
    size = os.lstat(path).st_size
    if not os.path.islink(path):
        for folder, _, names in os.walk(path):
            size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
    return size
