"""Attaches to the modules in which Triton compiles a kernel, assembles it, and builds its launcher.

These run for every new kernel, often in threads, so a build that works is not touched at all.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..._apply.builds import in_force
from ..._model.plan import EXPORT, START, Plan
from ..errors import add_problems, explained
from ..patches import Patches
from ..watchers import Planner


def attach(module: ModuleType, patches: Patches, plan: Plan, planner: Planner) -> None:
    patches.wrap(module, "_build", lambda call, _source: _build_launcher(call, plan), "src")
    patches.wrap(getattr(module, "CUDABackend", None), "make_cubin", _assemble)
    patches.wrap(getattr(module, "ASTSource", None), "make_ir", _translate)


def _build_launcher(call: Callable[[], Any], plan: Plan) -> Any:
    has_compiler = "CC" in os.environ or shutil.which("gcc") or shutil.which("clang")
    output = bytearray()
    with explained(output), contextlib.nullcontext() if has_compiler else in_force(
        plan.changes_in(START, EXPORT)
    ):
        try:
            return call()
        except subprocess.CalledProcessError as error:  # Triton keeps no output, and failing again is quick.
            with contextlib.suppress(OSError):
                output += subprocess.run(error.cmd, capture_output=True).stderr
            raise


def _assemble(call: Callable[[], Any]) -> Any:
    with explained():
        return call()


def _translate(call: Callable[[], Any]) -> Any:
    try:
        return call()
    except Exception as error:
        # Its subclass for a static assertion is left alone: autotuners fail those all the time.
        if type(error).__name__ in ("CompilationError", "UnsupportedLanguageConstruct"):
            with contextlib.suppress(Exception):
                _blame_the_kernel(error)
        raise


def _blame_the_kernel(error: Exception) -> None:
    from ..._diagnose.causes import generic_problem

    innermost: BaseException = error
    while innermost.__cause__:
        innermost = innermost.__cause__
    add_problems(error, [generic_problem("source-error", str(innermost).strip().splitlines()[-1][:200])])
