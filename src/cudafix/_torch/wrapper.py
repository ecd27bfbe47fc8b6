"""Wraps torch.utils.cpp_extension. Each part steps aside where torch is not as expected."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

from .. import _live, _preload, _store, _variables
from .._errors import BuildError
from .._probe import builds
from .baton import Baton
from .output import TeeingSubprocess, copied_stderr

_FAILURE_FILE = ".cudafix-failure"

_patches: list[tuple[object, str, object, object]] = []  # Owner, name, original, replacement.
_jit = threading.local()  # .failure_at_entry is set while this thread is in a JIT build.


def attach(module: ModuleType, attributes: Mapping[str, str]) -> None:
    detach()
    for name, value in attributes.items():
        if getattr(module, name, value) != value:
            _patch(module, name, value)
    if getattr(module, "subprocess", None) is subprocess:
        _patch(module, "subprocess", TeeingSubprocess())
    if _has_parameters(getattr(module, "FileBaton", None), "lock_file_path") and _uses_baton_as_known(module):
        _patch(module, "FileBaton", Baton)
    _wrap(module, "_run_ninja_build", _run_ninja_build, "build_directory", "verbose", "error_prefix")
    _wrap(module, "_jit_compile", functools.partial(_jit_compile, module), "name", "build_directory")
    _wrap(module, "_import_module_from_library", _import_library)
    _wrap(module, "_join_cuda_home", _explained_call)
    _wrap(module, "_get_num_workers", _get_num_workers)
    # Newer torch hides the class, so as not to import setuptools' build_ext until it is asked for.
    builder = vars(module).get("BuildExtension") or vars(module).get("_BUILD_EXTENSION_CLASS")
    _wrap(builder, "build_extensions", _build_extensions, "self")


def detach() -> None:
    while _patches:
        owner, name, original, replacement = _patches.pop()
        if getattr(owner, name, None) is replacement:
            setattr(owner, name, original)


def refreeze(module: ModuleType, changes: Mapping[str, str | None], applied: Mapping[str, str]) -> None:
    """After undo: gives a module that was imported under cudafix's variables the values of the user's."""
    if "CUDA_HOME" in changes and getattr(module, "CUDA_HOME", None) == applied.get("CUDA_HOME"):
        vars(module)["CUDA_HOME"] = getattr(module, "_find_cuda_home", lambda: changes["CUDA_HOME"])()
    if "CUDNN_HOME" in changes and getattr(module, "CUDNN_HOME", None) == applied.get("CUDNN_HOME"):
        vars(module)["CUDNN_HOME"] = changes["CUDNN_HOME"]


def _patch(owner: object, name: str, replacement: object) -> None:
    _patches.append((owner, name, getattr(owner, name), replacement))
    setattr(owner, name, replacement)


def _has_parameters(function: Any, *names: str) -> bool:
    try:
        return set(names) <= inspect.signature(function).parameters.keys()
    except (TypeError, ValueError):
        return False


def _uses_baton_as_known(module: ModuleType) -> bool:
    methods = {name for name in vars(module.FileBaton) if not name.startswith("_")}
    return methods == {"try_acquire", "wait", "release"}


def _wrap(owner: object, name: str, around: Callable[..., Any], *parameters: str) -> None:
    """`around` gets the original call, ready to run, and the arguments that `parameters` name."""
    original: Any = getattr(owner, name, None)
    if not _has_parameters(original, *parameters):
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = functools.partial(original, *args, **kwargs)
        try:
            bound = inspect.signature(original).bind(*args, **kwargs)
        except TypeError:
            return call()
        bound.apply_defaults()
        return around(call, *(bound.arguments[parameter] for parameter in parameters))

    _patch(owner, name, wrapper)


@contextlib.contextmanager
def _explained(output: bytearray | None = None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with contextlib.suppress(Exception):  # A fault of ours must not hide the user's error.
            from .errors import annotate

            annotate(error, (output or b"").decode(errors="replace"))
        raise


def _explained_call(call: Callable[[], Any]) -> Any:
    with _explained():
        return call()


def _jit_compile(module: ModuleType, call: Callable[[], Any], name: str, build_directory: str) -> Any:
    versions = getattr(getattr(module, "JIT_EXTENSION_VERSIONER", None), "entries", {})
    known = versions.get(name)
    _jit.failure_at_entry = _live.stamp(os.path.join(build_directory, _FAILURE_FILE))
    try:
        with _explained():
            return call()
    except BaseException:
        # torch counts a failed build as done, and the next load() would only miss the library.
        versions.pop(name, None)
        if known is not None:
            versions[name] = known
        raise
    finally:
        vars(_jit).pop("failure_at_entry", None)


def _run_ninja_build(call: Callable[[], Any], build_directory: str, _verbose: bool, error_prefix: str) -> Any:
    failure_file, is_jit = os.path.join(build_directory, _FAILURE_FILE), hasattr(_jit, "failure_at_entry")
    if is_jit:
        # A failure written while this rank waited for the lock is its failure too.
        prefix, _, log = _live.read(failure_file).partition("\n")
        if prefix == error_prefix and _live.stamp(failure_file) != _jit.failure_at_entry:
            raise _build_error(error_prefix, log)
        while builds.tools_running_in(build_directory):
            time.sleep(0.2)
    _jit.nvcc_threads = re.findall(
        r"--threads[ =](\d+)", _live.read(os.path.join(build_directory, "build.ninja"))
    )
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
            _store.write_whole(failure_file, f"{error_prefix}\n{log}".encode())
    raise _build_error(error_prefix, log) from ninja_error.with_traceback(None)


def _build_error(error_prefix: str, log: str) -> BuildError:
    try:
        from .errors import build_error

        return build_error(error_prefix, log)
    except Exception:
        return BuildError(f"{error_prefix}: {log}", [], log)


def _get_num_workers(call: Callable[[], Any]) -> Any:
    """cudafix's own cap counts one compiler a job, but `nvcc --threads N` runs up to N."""
    workers, threads = call(), max(map(int, getattr(_jit, "nvcc_threads", ())), default=1)
    is_our_cap = "MAX_JOBS" in os.environ and "MAX_JOBS" not in _variables.without_edits(os.environ)
    return max(1, workers // threads) if is_our_cap and isinstance(workers, int) and threads > 1 else workers


def _import_library(call: Callable[[], Any]) -> Any:
    """A link with its own -rpath ignores LD_RUN_PATH, so a library that torch hasn't loaded is not found."""
    while True:
        try:
            return call()
        except (ImportError, OSError) as error:
            missing = re.search(r"(lib[\w.-]+): cannot open shared", f"{error} {error.__cause__}")
            paths = (os.path.join(folder, missing[1]) for folder in _run_path()) if missing else ()
            if not any(os.path.exists(path) and _preload.preload(path) for path in paths):
                raise


def _build_extensions(call: Callable[[], Any], command: Any) -> Any:
    # The link line of conda's and pyenv's Python has an -rpath, which makes the linker ignore LD_RUN_PATH.
    with contextlib.suppress(AttributeError, TypeError):
        links = [*command.compiler.linker_so, *(a for e in command.extensions for a in e.extra_link_args)]
        if any("-rpath" in word for word in links) or any(e.runtime_library_dirs for e in command.extensions):
            command.compiler.runtime_library_dirs = [*command.compiler.runtime_library_dirs, *_run_path()]
    output = bytearray()
    with _explained(output), copied_stderr(output):
        return call()


def _run_path() -> list[str]:
    applied = _variables.read_record(os.environ)
    edits = applied.edits_of("LD_RUN_PATH") if applied else ()
    return [folder for _, _, value in edits for folder in value.split(":")]
