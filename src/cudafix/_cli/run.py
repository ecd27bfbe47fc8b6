"""cudafix run"""

from __future__ import annotations

import argparse
import os
import shutil
import signal
import subprocess
import sys

from .._api import setup_for_export
from .._output.notices import say
from .._probe.reading import variables_at_start


def main(args: argparse.Namespace) -> int:
    words = args.words[1:] if args.words[:1] == ["--"] else args.words
    if not words:
        say("give a command, as in: cudafix run -- pip install deepspeed")
        return 2
    setup_for_export()
    try:
        if sys.platform != "linux":
            return subprocess.call(words)
        # Python sets this for itself under the C locale.
        if variables_at_start() and "LC_CTYPE" not in variables_at_start():
            os.environ.pop("LC_CTYPE", None)
        if _has_no_interpreter_line(words[0]):  # Shells and `env` hand such a script to sh.
            words = ["/bin/sh", shutil.which(words[0]) or words[0], *words[1:]]
        if args.explain:
            from .watch import run_and_explain

            return run_and_explain(words)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(words[0], words)
    except (OSError, ValueError) as error:
        say(f"can't run {words[0]!r}: {getattr(error, 'strerror', error)}")
        return 127 if isinstance(error, (FileNotFoundError, ValueError)) else 126


def _has_no_interpreter_line(program: str) -> bool:
    try:
        with open(shutil.which(program) or "", "rb") as file:
            start = file.read(80)
    except OSError:
        return False
    return not start.startswith(b"#!") and b"\0" not in start
