"""Runs the trial build and reports on it."""

from __future__ import annotations

import os
import re
import subprocess
import sys

from .._failure import diagnose
from .._live import read
from .._records import Problem


def trial_build() -> tuple[str, list[Problem]]:
    """What happened, in a sentence, and the problems if it failed."""
    print("Building a test extension, which takes up to a minute...", file=sys.stderr, flush=True)
    env = {**os.environ, "CUDAFIX": "", "CUDAFIX_INSTALL": "0", "CUDAFIX_VERBOSE": "0"}
    command = [sys.executable, "-m", "cudafix._cli.trial_child"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode == 0:
        return done.stdout.strip().splitlines()[-1], []
    log_path = re.search(r"(?m)^  Full log  (.+)$", done.stderr)
    log = read(log_path[1]) if log_path else done.stderr.partition("\n\n  Cause ")[0]
    return "The test extension failed." + (f" Full log: {log_path[1]}" if log_path else ""), diagnose(log)
