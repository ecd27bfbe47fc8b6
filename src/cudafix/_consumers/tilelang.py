"""Attaches to the modules in which TileLang runs nvcc or NVRTC."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .._apply import journal
from .._model.plan import Plan
from .jit_builds import building
from .output import TeeingSubprocess
from .patches import Patches
from .watchers import Planner


def attach(module: ModuleType, patches: Patches, plan: Plan, planner: Planner) -> None:
    def build(call: Callable[[], Any]) -> Any:
        with building(planner):
            return call()

    patches.wrap(module, "compile_cuda", lambda call, _code: build(call), "code")
    patches.wrap(module, "get_cplus_compiler", _host_compiler)
    if hasattr(module, "LibraryGenerator") and getattr(module, "subprocess", None) is subprocess:
        patches.wrap(module.LibraryGenerator, "compile_lib", build)
        patches.set(module, "subprocess", TeeingSubprocess())


def _host_compiler(call: Callable[[], Any]) -> Any:
    """TileLang names a compiler to nvcc, which overrides the one that cudafix has put in a misfit's place."""
    theirs = call()
    switched = {change.variable: change.value for change in journal.in_force(os.environ)}
    if "CXX" in switched:
        return switched["CXX"]
    is_users_choice = os.environ.get("CXX") or os.environ.get("CC")
    return theirs if is_users_choice else switched.get("CUDAHOSTCXX", theirs)
