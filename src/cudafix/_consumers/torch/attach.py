"""Attaches to torch.utils.cpp_extension. Each wrapper steps aside where torch is not as expected."""

from __future__ import annotations

import functools
import subprocess
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from ..._model.plan import Plan
from ..errors import explained
from ..patches import Patches, has_parameters
from . import ninja, run_path
from .baton import Baton
from .output import TeeingSubprocess, copied_stderr

_patches = Patches()


def attach(module: ModuleType, plan: Plan) -> None:
    _patches.undo()
    for name, value in plan.attributes.items():
        if getattr(module, name, value) != value:
            _patches.set(module, name, value)
    if getattr(module, "subprocess", None) is subprocess:
        _patches.set(module, "subprocess", TeeingSubprocess())
    if _has_known_baton(module):
        _patches.set(module, "FileBaton", Baton)
    wrap = functools.partial(_patches.wrap, module)
    wrap("_run_ninja_build", ninja.run_ninja_build, "build_directory", "error_prefix")
    wrap("_jit_compile", functools.partial(ninja.jit_compile, module), "name", "build_directory")
    wrap("_get_num_workers", ninja.get_num_workers)
    wrap("_import_module_from_library", run_path.import_library)
    wrap("_join_cuda_home", _explained_call)
    # Newer torch hides the class, so as not to import setuptools' build_ext until it is asked for.
    builder = vars(module).get("BuildExtension") or vars(module).get("_BUILD_EXTENSION_CLASS")
    _patches.wrap(builder, "build_extensions", _build_extensions, "self")


def restore(module: ModuleType, undone: Mapping[str, str | None], applied: Mapping[str, str]) -> None:
    """Detaches. A module that was imported under cudafix's variables gets the values of the user's."""
    _patches.undo()
    if "CUDA_HOME" in undone and getattr(module, "CUDA_HOME", None) == applied.get("CUDA_HOME"):
        vars(module)["CUDA_HOME"] = getattr(module, "_find_cuda_home", lambda: undone["CUDA_HOME"])()
    if "CUDNN_HOME" in undone and getattr(module, "CUDNN_HOME", None) == applied.get("CUDNN_HOME"):
        vars(module)["CUDNN_HOME"] = undone["CUDNN_HOME"]


def _has_known_baton(module: ModuleType) -> bool:
    if not has_parameters(getattr(module, "FileBaton", None), "lock_file_path"):
        return False
    methods = {name for name in vars(module.FileBaton) if not name.startswith("_")}
    return methods == {"try_acquire", "wait", "release"}


def _explained_call(call: Callable[[], Any]) -> Any:
    with explained():
        return call()


def _build_extensions(call: Callable[[], Any], command: Any) -> Any:
    run_path.add_to_links(command)
    output = bytearray()
    with explained(output), copied_stderr(output):
        return call()
