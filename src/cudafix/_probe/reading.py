"""Looks at a file that may be absent or unreadable."""

from __future__ import annotations

import os
from typing import NamedTuple


class Fingerprint(NamedTuple):
    """Differs once a file or folder has changed. It leaves out the device, which NFS clients number apart."""

    mode: int
    inode: int
    size: int
    modified: int


def fingerprint(path: str) -> Fingerprint | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return Fingerprint(status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns)


def read(path: str) -> str:
    """Empty where it can't be read. A named pipe does not block."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            return os.fsdecode(file.read() or b"")
    except (OSError, ValueError):
        return ""


def value_at_start(name: str) -> str | None:
    """A variable as the loader saw it, whatever this process has set since."""
    for setting in read("/proc/self/environ").split("\0"):
        if setting.startswith(name + "="):
            return setting.partition("=")[2]
    return None
