"""Finds and describes another Python environment than cudafix's own."""

from __future__ import annotations

import inspect
import json
import os
import shutil
import subprocess
import textwrap

from .._model.interpreter import Interpreter
from . import interpreter_child
from .disk import Disk
from .distributions import installed

_CUDA_PACKAGES = r"(?i:torch|triton|(nvidia|cupy|jax_cuda|numba_cuda|apache_tvm_ffi|cuda_toolkit)\w*)"
_SECONDS = 60
_REASON_WIDTH = 160


class NotAPython(Exception):
    """Its message says why."""


def describe(path: str) -> Interpreter:
    """`path` is an interpreter, its name on PATH, or its environment's folder."""
    path = os.path.expanduser(path)
    places = [f"{path}/bin/python", f"{path}/bin/python3"] if os.path.isdir(path) else [path]
    program = next(filter(None, map(shutil.which, places)), None)
    if program is None:
        raise NotAPython(f"{path} is neither a Python nor an environment's folder")
    command = [os.path.abspath(program), "-c", inspect.getsource(interpreter_child)]
    try:
        done = subprocess.run(
            command,
            env={**os.environ, "CUDAFIX": "0"},
            input="",
            capture_output=True,
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise NotAPython(f"{program} gave no answer in {_SECONDS} seconds") from None
    except OSError as error:
        raise NotAPython(f"{program} does not start: {error.strerror}") from None
    answers = [line for line in done.stdout.splitlines() if line.startswith('{"executable"')]
    if not answers:
        last_words = done.stderr.strip().splitlines()[-1:] or ["it printed no description of itself"]
        reason = textwrap.shorten(last_words[0], _REASON_WIDTH)  # Another program may quote our whole script.
        raise NotAPython(f"{program} is not a working Python 3: {reason}")
    fields = json.loads(answers[0])
    fields.update(version=tuple(fields["version"]), sites=tuple(fields["sites"]), is_running=False)
    return Interpreter(**fields)


def active_beside(own: Interpreter) -> str | None:
    """The activated venv or conda environment, where `own` is another one and has no CUDA package."""
    active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if not active or is_same(active, own.prefix) or has_cuda_package(own):
        return None
    return active if os.path.exists(f"{active}/bin/python") else None  # conda's may have no Python.


def has_cuda_package(python: Interpreter) -> bool:
    disk = Disk()
    return any(
        installed(disk, site, _CUDA_PACKAGES) or disk.exists(f"{site}/torch/version.py")
        for site in python.sites
    )


def has_cudafix(python: Interpreter) -> bool:
    """Whether its start-up hook can run."""
    return python.is_running or any(os.path.exists(f"{site}/zz_cudafix.pth") for site in python.sites)


def is_same(prefix: str, other: str) -> bool:
    return os.path.realpath(prefix) == os.path.realpath(other)
