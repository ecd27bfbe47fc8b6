"""Attaches to the modules in which TileLang runs nvcc or NVRTC."""

from __future__ import annotations

import os
import subprocess
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .._apply import journal
from .._model.plan import Plan
from .errors import add_problems
from .jit_builds import building
from .output import TeeingSubprocess
from .patches import Patches
from .watchers import Planner

_last_failure = threading.local()


def attach(module: ModuleType, patches: Patches, plan: Plan, planner: Planner) -> None:
    def build(call: Callable[[], Any]) -> Any:
        try:
            with building(planner):
                return call()
        except Exception as error:
            _last_failure.problems = getattr(error, "problems", [])
            raise

    patches.wrap(getattr(module, "JITKernel", None), "_compile_and_create_adapter", _keep_problems)
    patches.wrap(module, "compile_cuda", lambda call, _code: build(call), "code")
    patches.wrap(module, "get_cplus_compiler", _host_compiler)
    if hasattr(module, "LibraryGenerator") and getattr(module, "subprocess", None) is subprocess:
        patches.wrap(module.LibraryGenerator, "compile_lib", build)
        patches.set(module, "subprocess", TeeingSubprocess())


def _keep_problems(call: Callable[[], Any]) -> Any:
    """nvcc runs below TileLang's C++ code, which hands on only an exception's type and message."""
    try:
        return call()
    except Exception as error:
        problems = vars(_last_failure).pop("problems", [])
        if problems and problems[0].summary in str(error):
            add_problems(error, problems)
        raise


def _host_compiler(call: Callable[[], Any]) -> Any:
    """TileLang names a compiler to nvcc, which overrides the one that cudafix has put in a misfit's place."""
    theirs = call()
    switched = {change.variable: change.value for change in journal.in_force(os.environ)}
    if "CXX" in switched:
        return switched["CXX"]
    is_users_choice = os.environ.get("CXX") or os.environ.get("CC")
    return theirs if is_users_choice else switched.get("CUDAHOSTCXX", theirs)
