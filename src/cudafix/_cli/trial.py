"""Runs the trial build and reports on it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .._cache.logs import save_log
from .._consumers.failure import diagnose
from .._probe.reading import read
from .._records import Problem

_PACKAGE_FOLDER = str(Path(__file__).parents[2])
# The environment that is served may have no cudafix. The path is put back, as it can hold other packages.
_START = """
import sys
sys.path.insert(0, sys.argv[1])
import cudafix
del sys.path[0]
from cudafix._cli.trial_child import main
main(sys.argv[2])
"""


def trial_build(python: str) -> tuple[str, list[Problem]]:
    """What happened, in a sentence, and the problems if it failed."""
    print("Building a test extension, which takes a minute or two...", file=sys.stderr, flush=True)
    env = {**os.environ, "CUDAFIX": "", "CUDAFIX_INSTALL": "0", "CUDAFIX_VERBOSE": "0"}
    with tempfile.TemporaryDirectory(prefix="cudafix-trial-") as folder:
        command = [python, "-c", _START, _PACKAGE_FOLDER, folder]
        done = subprocess.run(command, env=env, capture_output=True, errors="replace")
        report = json.loads(read(f"{folder}/report.json") or "{}")
    if report.get("value") == 49:
        return "A CUDA extension was built and loaded, and its kernel gave the right result on the GPU.", []
    if report.get("value") == -1:
        return "A CUDA extension was built and loaded. There is no usable GPU to run it on.", []
    log = report.get("log") or done.stderr
    if "value" in report:
        log = "Error: the kernel did not run: no kernel image for this GPU, or a fault in it"
    problems = [Problem(**fields) for fields in report.get("problems", ())] or diagnose(log)
    return f"The test extension failed. Full log: {save_log('trial', log) or 'not saved'}", problems
