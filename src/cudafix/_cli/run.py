"""cudafix run"""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
import signal
import stat
import subprocess
import sys

from .._api import setup_for_export
from .._lend.command import Install, parse
from .._output.notices import say
from .._probe.reading import variables_at_start
from .._settings import switch


def main(args: argparse.Namespace) -> int:
    words = args.words[1:] if args.words[:1] == ["--"] else args.words
    if not words:
        say("give a command, as in: cudafix run -- pip install deepspeed")
        return 2
    if sys.platform == "linux" and switch("CUDAFIX") is not False:
        if (args.arch is not None or args.cache) and not _apply_options(args):
            return 2
        _append_to_log_files()
    setup_for_export()
    try:
        if sys.platform != "linux":
            return subprocess.call(words)
        # Python sets this for itself under the C locale.
        if variables_at_start() and "LC_CTYPE" not in variables_at_start():
            os.environ.pop("LC_CTYPE", None)
        if _has_no_interpreter_line(words[0]):  # Shells and `env` hand such a script to sh.
            words = ["/bin/sh", shutil.which(words[0]) or words[0], *words[1:]]
        install = _install_to_watch(words)
        if args.explain or install:
            from .watch import run_and_watch

            return run_and_watch(words, install, args.explain)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(words[0], words)
    except (OSError, ValueError) as error:
        say(f"can't run {words[0]!r}: {getattr(error, 'strerror', error)}")
        return 127 if isinstance(error, (FileNotFoundError, ValueError)) else 126


def _install_to_watch(words: list[str]) -> Install | None:
    install = parse(words, os.environ) if switch("CUDAFIX") else None
    if install is None:
        return None
    from .._lend.session import is_worth_watching

    return install if is_worth_watching(install) else None


def _apply_options(args: argparse.Namespace) -> bool:
    from . import run_options

    try:
        if args.arch is not None:
            run_options.name_archs(args.arch)
        if args.cache:
            run_options.keep_objects()
    except ValueError as error:
        say(str(error))
        return False
    return True


def _append_to_log_files() -> None:
    """A build under pip writes its notices at the end of pip's log, where pip must not write over them."""
    import fcntl

    with contextlib.suppress(OSError):
        if stat.S_ISREG(os.fstat(2).st_mode) and os.lseek(2, 0, os.SEEK_CUR) == os.fstat(2).st_size:
            fcntl.fcntl(2, fcntl.F_SETFL, fcntl.fcntl(2, fcntl.F_GETFL) | os.O_APPEND)


def _has_no_interpreter_line(program: str) -> bool:
    try:
        with open(shutil.which(program) or "", "rb") as file:
            start = file.read(80)
    except OSError:
        return False
    return not start.startswith(b"#!") and b"\0" not in start
