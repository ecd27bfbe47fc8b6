"""Runs a command while keeping a copy of its output, for `cudafix run --explain` and for installers."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from typing import IO

from .._consumers.failure import for_this_machine
from .._diagnose.matcher import faults_in
from .._lend import session
from .._lend.command import Install
from .._model.fault import Fault
from .._output.notices import say
from .._output.report import explanation
from .logfile import NotALog, decoded

if sys.platform != "win32":
    import fcntl
    import resource
    import termios

    _FORWARDED = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
    _FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)

_READS_TO_DRAIN = 64
_END_BYTES = 1 << 16


def run_and_watch(words: list[str], install: Install | None, explain: bool) -> int:
    with tempfile.TemporaryFile(buffering=0) as log:

        def attempt(words: list[str], env: Mapping[str, str]) -> tuple[int, str]:
            log.seek(0)
            log.truncate()
            status = _run(words, env, log)
            log.seek(max(0, log.tell() - _END_BYTES))
            return status, log.read().decode(errors="replace")

        status = session.run(words, install, attempt) if install else attempt(words, os.environ)[0]
        if explain and status and -status not in (*_FORWARDED, *_FROM_KEYBOARD, signal.SIGPIPE):
            say(f"{words[0]} failed\n\n{_explanation_of(log, status)}")
    if status < 0:  # End the way the command did.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status


def _explanation_of(log: IO[bytes], status: int) -> str:
    log.seek(0)
    try:
        faults = faults_in(decoded(log))
    except NotALog:
        faults = []
    unknown = Fault("unknown", f"it printed no error, and its status was {status}")
    return explanation(for_this_machine(faults or [unknown]))


def _run(words: list[str], env: Mapping[str, str], log: IO[bytes]) -> int:
    # One channel where both go to the same place, which keeps their order.
    same_place = os.path.samestat(os.fstat(1), os.fstat(2))
    channels = {target: _channel(target) for target in ((1,) if same_place else (1, 2))}
    stdout, stderr = channels[1][1], channels[1 if same_place else 2][1]
    process = subprocess.Popen(words, env=env, stdout=stdout, stderr=stderr, close_fds=False)
    targets = {reading: target for target, (reading, _) in channels.items()}
    for _, writing in channels.values():
        os.close(writing)

    def forward(number: int, _frame: object) -> None:
        if number in _FORWARDED or not _is_in_foreground():  # A terminal signals the whole group itself.
            process.send_signal(number)

    def resize(_number: int, _frame: object) -> None:
        for reading, target in targets.items():
            if os.isatty(target):
                _copy_size(target, reading)

    for number in (*_FORWARDED, *_FROM_KEYBOARD):
        signal.signal(number, forward)
    signal.signal(signal.SIGWINCH, resize)

    while targets and process.poll() is None:
        _relay_ready(targets, log, 0.2)
    for _ in range(_READS_TO_DRAIN):
        _relay_ready(targets, log, 0)
    if targets and os.fork() == 0:  # What it left running would die of SIGPIPE with nobody reading.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        with open(os.devnull, "wb") as nowhere:
            while targets:
                _relay_ready(targets, nowhere, None)
        os._exit(0)
    return process.wait()


def _relay_ready(targets: dict[int, int], log: IO[bytes], timeout: float | None) -> None:
    for reading in select.select(list(targets), [], [], timeout)[0]:
        if not _relay(reading, targets[reading], log):
            os.close(reading)
            del targets[reading]


def _relay(reading: int, target: int, log: IO[bytes]) -> bool:
    """False once either end has closed. What a full disk refuses is lost, as it would be without cudafix."""
    try:
        chunk = os.read(reading, 65536)
    except OSError:  # A terminal's way to say that it has closed.
        return False
    try:
        rest = chunk
        while rest:
            select.select([], [target], [])
            rest = rest[os.write(target, rest) :]
    except BrokenPipeError:
        return False
    except OSError:
        pass
    with contextlib.suppress(OSError):  # A full disk may be the very failure.
        log.write(chunk)
    return bool(chunk)


def _channel(target: int) -> tuple[int, int]:
    """A terminal for a terminal, so that the command keeps its colours and progress bars."""
    if not os.isatty(target):
        return os.pipe()
    reading, writing = os.openpty()
    modes = termios.tcgetattr(writing)
    modes[1] &= ~termios.OPOST  # The real terminal translates line ends.
    termios.tcsetattr(writing, termios.TCSANOW, modes)
    _copy_size(target, reading)
    return reading, writing


def _copy_size(terminal: int, copy: int) -> None:
    fcntl.ioctl(copy, termios.TIOCSWINSZ, fcntl.ioctl(terminal, termios.TIOCGWINSZ, bytes(8)))


def _is_in_foreground() -> bool:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError, AttributeError):
            return os.tcgetpgrp(stream.fileno()) == os.getpgrp()
    return False
