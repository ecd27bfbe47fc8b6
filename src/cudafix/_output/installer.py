"""Reaches the user from inside a build whose output pip or uv hides."""

from __future__ import annotations

import contextlib
import os
import re

from .._probe.processes import lineage
from .._probe.reading import read
from .notices import say, speaks_for_node

# As the program itself, or as a script or module that Python runs.
_INSTALLER = re.compile(r"([^\0]*python[^\0/]*\0(-\w+\0)*)?([^\0]*/)?(pip[\d.]*|uv)\0")

_told: set[str] = set()


def installers_stderr() -> str | None:
    """A path to the standard error of the outermost installer above this process, if that is not ours too."""
    for process in reversed(lineage(os.getpid())[1:]):
        command, path = read(f"/proc/{process}/cmdline"), f"/proc/{process}/fd/2"
        if _INSTALLER.match(command) and "\0run\0" not in command:
            with contextlib.suppress(OSError):
                return None if os.path.samestat(os.stat(path), os.fstat(2)) else path
    return None


def write_to(path: str, text: str) -> bool:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            os.write(descriptor, text.encode(errors="replace"))
        finally:
            os.close(descriptor)
    except OSError:
        return False
    return True


def tell_once(text: str, *, only_to_installer: bool = False) -> None:
    if text in _told or not speaks_for_node():
        return
    _told.add(text)
    path = installers_stderr()
    # On a terminal, the installer's spinner has the present line.
    start = "\r\x1b[K" if path and is_terminal(path) else ""
    if not (path and write_to(path, f"{start}cudafix: {text}\n")) and not only_to_installer:
        say(text)


def is_terminal(path: str) -> bool:
    return os.path.realpath(path).startswith(("/dev/pts/", "/dev/tty"))
