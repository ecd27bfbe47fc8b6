"""Attaches to flashinfer.jit.core."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .._model.plan import Plan
from .errors import explained
from .jit_builds import building
from .output import TeeingSubprocess
from .patches import Patches
from .watchers import Planner


def attach(module: ModuleType, patches: Patches, plan: Plan, planner: Planner) -> None:
    def write_commands(call: Callable[[], Any]) -> Any:
        with building(planner):
            return call()

    def run_ninja(call: Callable[[], Any], workdir: os.PathLike[str]) -> Any:
        with building(planner, folder=os.fspath(workdir)):
            return call()

    patches.wrap(module, "generate_ninja_build_for_op", write_commands)
    patches.wrap(module, "run_ninja", run_ninja, "workdir")
    patches.wrap(getattr(module, "JitSpec", None), "build", _build, "self", "verbose")
    patches.wrap(getattr(module, "JitSpec", None), "load", _explaining)
    patches.wrap(module, "check_cuda_arch", _explaining)
    runner = sys.modules.get("flashinfer.jit.cpp_ext")
    if getattr(runner, "subprocess", None) is subprocess:
        patches.set(runner, "subprocess", TeeingSubprocess())


def _explaining(call: Callable[[], Any]) -> Any:
    with explained():
        return call()


def _build(call: Callable[[], Any], spec: Any, _verbose: bool) -> Any:
    """Some releases write their commands only once, and so repeat for ever a build that has failed."""
    commands, library = getattr(spec, "ninja_path", None), getattr(spec, "jit_library_path", None)
    if commands and library and os.path.exists(commands) and not os.path.exists(library):
        spec.write_ninja()
    return call()
