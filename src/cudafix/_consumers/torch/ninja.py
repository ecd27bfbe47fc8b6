"""Wraps torch's run of ninja, so that a failure is explained and ranks don't repeat it."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..._apply import journal
from ..._cache.files import write_whole
from ..._probe.reading import fingerprint, read
from ..errors import build_error, explained
from .stale_locks import tools_running_in

_FAILURE_FILE = ".cudafix-failure"

_build = threading.local()  # .failure_at_entry is set while this thread is in a JIT build.


def jit_compile(module: ModuleType, call: Callable[[], Any], name: str, build_directory: str) -> Any:
    versions = getattr(getattr(module, "JIT_EXTENSION_VERSIONER", None), "entries", {})
    known = versions.get(name)
    _build.failure_at_entry = fingerprint(os.path.join(build_directory, _FAILURE_FILE))
    _build.name = name
    try:
        with explained():
            return call()
    except BaseException:
        # torch counts a failed build as done, and the next load() would only miss the library.
        versions.pop(name, None)
        if known is not None:
            versions[name] = known
        raise
    finally:
        vars(_build).clear()


def run_ninja_build(call: Callable[[], Any], build_directory: str, error_prefix: str) -> Any:
    failure_file, is_jit = os.path.join(build_directory, _FAILURE_FILE), hasattr(_build, "failure_at_entry")
    name = getattr(_build, "name", "build")
    if is_jit:
        # A failure written while this rank waited for the lock is its failure too.
        prefix, _, log = read(failure_file).partition("\n")
        if prefix == error_prefix and fingerprint(failure_file) != _build.failure_at_entry:
            raise build_error(name, error_prefix, log)
        while tools_running_in(build_directory):
            time.sleep(0.2)
    _build.nvcc_threads = re.findall(r"--threads[ =](\d+)", read(f"{build_directory}/build.ninja"))
    try:
        result = call()
    except (RuntimeError, UnicodeDecodeError) as error:  # torch decodes the output strictly.
        ninja_error = error.__cause__ or error.__context__
        if not isinstance(ninja_error, subprocess.CalledProcessError):
            raise
    else:
        with contextlib.suppress(OSError):
            os.remove(failure_file)
        return result
    log = (ninja_error.output or b"").decode(errors="replace")
    if is_jit and ninja_error.returncode > 0 and "interrupted by user" not in log:
        with contextlib.suppress(OSError):
            write_whole(failure_file, f"{error_prefix}\n{log}".encode())
    raise build_error(name, error_prefix, log) from ninja_error.with_traceback(None)


def get_num_workers(call: Callable[[], Any]) -> Any:
    """cudafix's own cap counts one compiler a job, but `nvcc --threads N` runs up to N."""
    workers, threads = call(), max(map(int, getattr(_build, "nvcc_threads", ())), default=1)
    is_our_cap = "MAX_JOBS" in os.environ and "MAX_JOBS" not in journal.without_edits(os.environ)
    return max(1, workers // threads) if is_our_cap and isinstance(workers, int) and threads > 1 else workers
