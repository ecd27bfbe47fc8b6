"""Wraps torch's run of ninja: how many jobs it gets, and what becomes of a failure."""

from __future__ import annotations

import re
import subprocess
import threading
from collections.abc import Callable
from typing import Any

from ..._errors import BuildError
from ..._probe.reading import read
from ..._probe.resources import available_cpus, available_memory
from ..errors import build_error
from . import jit
from .stale_locks import wait_for_leftover_tools

_BYTES_PER_JOB = 4 * 2**30  # nvcc's peak on a file with heavy templates.

_this_thread = threading.local()


def run_ninja(call: Callable[[], Any], build_directory: str, error_prefix: str) -> Any:
    build = jit.current()
    name = build.name if build else "build"
    if build:
        shared = build.ended_elsewhere()
        if shared and shared.log is not None:
            raise build_error(name, error_prefix, shared.log)
        wait_for_leftover_tools(build_directory)
        build.discard_objects_of_another_torch()
    _this_thread.commands = read(f"{build_directory}/build.ninja")
    try:
        result = call()
    except (RuntimeError, UnicodeDecodeError) as error:  # torch decodes the output strictly.
        ninja_error = error.__cause__ or error.__context__
        if not isinstance(ninja_error, subprocess.CalledProcessError):
            raise
    else:
        if build:
            build.end(None)
        return result
    log = (ninja_error.output or b"").decode(errors="replace")
    if "interrupted by user" in log:  # There is no cause to look for.
        raise BuildError(f"{error_prefix}: ninja was interrupted", [], log) from None
    if build and ninja_error.returncode > 0:
        build.end(log)
    raise build_error(name, error_prefix, log) from ninja_error.with_traceback(None)


def limit_jobs(call: Callable[[], Any]) -> Any:
    """Where nobody has set MAX_JOBS and memory is short, fewer jobs than ninja would run. Never more."""
    workers, memory = call(), available_memory()
    if workers is not None or memory is None:
        return workers
    cores, quota = available_cpus()
    jobs = memory // _BYTES_PER_JOB
    if jobs >= _ninjas_default(cores):  # Older ninja releases ignore a CPU quota.
        return None
    threads = re.findall(r"--threads[ =](\d+)", getattr(_this_thread, "commands", ""))
    compilers_per_job = max([1, *map(int, threads)])
    return max(1, min(jobs // compilers_per_job, _ninjas_default(quota)))


def _ninjas_default(cpus: int) -> int:
    return cpus + 2 if cpus > 2 else cpus + 1
