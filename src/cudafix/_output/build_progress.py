"""Shows how far a long build is, on the terminal of an installer that hides its output."""

from __future__ import annotations

import contextlib
import re
import threading
import time
from collections.abc import Iterator

from .installer import installers_stderr, is_terminal, write_to

_QUIET_SECONDS = 3
_SAVE_CURSOR, _CLEAR_REST, _RESTORE_CURSOR = "\x1b7", "\x1b[K", "\x1b8"


@contextlib.contextmanager
def showing_objects(ninja_output: bytearray, expected: int) -> Iterator[None]:
    """It draws behind the installer's spinner, and leaves the cursor where that needs it."""
    terminal = installers_stderr()
    if terminal is None or not is_terminal(terminal):
        yield
        return
    started, finished = time.monotonic(), threading.Event()

    def follow(terminal: str) -> None:
        done, total, position = 0, expected, 0
        while not finished.wait(1):
            new, position = bytes(ninja_output[position:]), len(ninja_output)
            for counts in re.findall(rb"(?m)^\[(\d+)/(\d+)\] ", new):
                done, total = map(int, counts)
            seconds = int(time.monotonic() - started)
            if seconds >= _QUIET_SECONDS:
                text = f" {done} of {total} objects, {seconds // 60}:{seconds % 60:02}"
                write_to(terminal, _SAVE_CURSOR + text + _CLEAR_REST + _RESTORE_CURSOR)
        write_to(terminal, _CLEAR_REST)

    thread = threading.Thread(target=follow, args=(terminal,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
