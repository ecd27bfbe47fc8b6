"""Looks at a file that may be absent or unreadable."""

from __future__ import annotations

import errno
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
    except (OSError, ValueError) as error:
        raise_if_passing(error)
        return ""


def variables_at_start() -> dict[str, str]:
    """As this process was given them, whatever it has set since."""
    settings = (setting.partition("=") for setting in read("/proc/self/environ").split("\0") if setting)
    return {name: value for name, _, value in settings}


def raise_if_passing(error: Exception) -> None:
    """A shortage says nothing of the file, and must not be taken for its absence."""
    if getattr(error, "errno", None) in (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN):
        raise error
