"""Attaches to torch.utils.cpp_extension. Each wrapper steps aside where torch is not as expected."""

from __future__ import annotations

import contextlib
import functools
import subprocess
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from ..._cache import usage
from ..._model.plan import JIT_CPP, JIT_CUDA, SETUP_CPP, SETUP_CUDA, START, Plan
from .. import run_path
from ..errors import explained
from ..output import TeeingSubprocess, copied_stderr
from ..patches import Patches, has_parameters
from ..watchers import Planner
from . import builds, caching, extensions, jit
from .baton import Baton
from .repairs import Flags, settle_archs, with_repairs
from .settings import BuildSettings, has_kernels, mentions_cuda


def attach(module: ModuleType, patches: Patches, plan: Plan, planner: Planner) -> None:
    _Wrappers(module, patches, BuildSettings(module, patches, plan, planner))


def restore(module: ModuleType, undone: Mapping[str, str | None], applied: Mapping[str, str]) -> None:
    """A module that was imported under cudafix's variables gets the values of the user's."""
    if "CUDA_HOME" in undone and getattr(module, "CUDA_HOME", None) == applied.get("CUDA_HOME"):
        vars(module)["CUDA_HOME"] = getattr(module, "_find_cuda_home", lambda: undone["CUDA_HOME"])()
    if "CUDNN_HOME" in undone and getattr(module, "CUDNN_HOME", None) == applied.get("CUDNN_HOME"):
        vars(module)["CUDNN_HOME"] = undone["CUDNN_HOME"]


class _Wrappers:
    def __init__(self, module: ModuleType, patches: Patches, settings: BuildSettings) -> None:
        self._module, self._settings, self._patches = module, settings, patches
        if getattr(module, "subprocess", None) is subprocess:
            self._patches.set(module, "subprocess", TeeingSubprocess())
        if _has_known_baton(module):
            self._patches.set(module, "FileBaton", Baton)
        wrap = functools.partial(self._patches.wrap, module)
        wrap("_jit_compile", self._jit_compile, "name", "sources", "build_directory", all_arguments=True)
        flags = ("sources", "extra_cflags", "extra_cuda_cflags")
        wrap("_write_ninja_file_and_build_library", self._build_library, *flags, all_arguments=True)
        wrap("_run_ninja_build", self._run_ninja_build, "build_directory", "error_prefix")
        wrap("_get_num_workers", builds.limit_jobs)
        wrap("_get_cuda_arch_flags", settings.arch_flags)
        wrap("_import_module_from_library", lambda call: run_path.import_library(call, settings.plan))
        wrap("_join_cuda_home", self._join_cuda_home, "paths")
        wrap("verify_ninja_availability", self._verify_ninja)
        wrap("CUDAExtension", self._cuda_extension, "sources")
        # Newer torch hides the class, so as not to import setuptools' build_ext until it is asked for.
        builder = vars(module).get("BuildExtension") or vars(module).get("_BUILD_EXTENSION_CLASS")
        if builder:
            self._patches.wrap(builder, "__init__", self._choose_back_end)
            self._patches.inherit(builder, "run")
            self._patches.wrap(builder, "run", self._run_build_ext, "self")
            self._patches.wrap(builder, "build_extensions", self._build_extensions, "self")

    def _jit_compile(self, call: Callable[[], Any], arguments: dict[str, Any]) -> Any:
        if isinstance(arguments["sources"], str):
            arguments = {**arguments, "sources": [arguments["sources"]]}
        with_kernels, link = has_kernels(arguments["sources"]), arguments.get("extra_ldflags") or ()
        paths = [*link, *(arguments.get("extra_include_paths") or ()), *(arguments.get("extra_cflags") or ())]
        with_cuda = (
            with_kernels or bool(arguments.get("with_cuda")) or mentions_cuda(paths, self._settings.plan)
        )
        settled = self._settings.during(JIT_CUDA if with_kernels else JIT_CPP, with_cuda, link)
        with explained(), settled, jit.running(self._module, arguments):
            return call()

    def _build_library(self, call: functools.partial[Any], arguments: dict[str, Any]) -> None:
        def build(flags: Flags) -> None:
            call.func(**{**arguments, "extra_cflags": list(flags.cxx), "extra_cuda_cflags": list(flags.nvcc)})

        plan, running, nvcc = self._settings.plan, jit.current(), arguments["extra_cuda_cflags"] or []
        if has_kernels(arguments["sources"]):
            nvcc = settle_archs(nvcc, plan)
        if running:
            running.recall_repairs()
        flags = Flags(tuple(arguments["extra_cflags"] or ()), tuple(nvcc))
        with_repairs(build, flags, plan, str, running.repaired if running else [])

    def _run_ninja_build(self, call: Callable[[], Any], build_directory: str, error_prefix: str) -> Any:
        usage.note_build(self._settings.plan.folders, build_directory)
        return builds.run_ninja(call, build_directory, error_prefix)

    def _join_cuda_home(self, call: Callable[[], Any], paths: tuple[str, ...]) -> Any:
        with explained():
            return self._settings.join_cuda_home(call, paths)

    def _verify_ninja(self, call: Callable[[], Any]) -> Any:
        with self._settings.during(JIT_CPP):  # DeepSpeed asks this before it calls load().
            return call()

    def _cuda_extension(self, call: Callable[[], Any], sources: Any) -> Any:
        is_list = isinstance(sources, (list, tuple))  # Looking into a generator would use it up.
        with self._settings.describing(SETUP_CUDA if is_list and has_kernels(sources) else SETUP_CPP):
            return call()

    def _choose_back_end(self, call: Callable[[], Any]) -> Any:
        with self._settings.during(START):  # Without any ninja that `cudafix run` has exported.
            return call()

    def _run_build_ext(self, call: Callable[[], Any], command: Any) -> Any:
        """setuptools reads CC and CXX here, before it calls build_extensions."""
        every = command.extensions or ()
        with_kernels = any(has_kernels(each.sources) for each in every)
        paths = [(each.include_dirs, each.libraries, each.extra_compile_args) for each in every]
        with_cuda = with_kernels or mentions_cuda(paths, self._settings.plan)
        with self._settings.during(SETUP_CUDA if with_kernels else SETUP_CPP, with_cuda):
            return call()

    def _build_extensions(self, call: Callable[[], Any], command: Any) -> Any:
        def build() -> Any:
            plan, output = self._settings.plan, bytearray()
            run_path.add_to_links(command, plan)
            with contextlib.ExitStack() as around:
                around.enter_context(explained(output))
                so_far = around.enter_context(copied_stderr(output))
                around.enter_context(extensions.repairing(command, plan, so_far))
                around.enter_context(caching.through_ccache(self._module, command))
                return call()

        with contextlib.suppress(AttributeError, TypeError):  # A subclass may keep other things there.
            extensions.tell_if_for_another_torch(command)
            extensions.tell_if_cpu_only(command, self._settings.plan)
        return self._run_build_ext(build, command)  # A subclass may have its own run().


def _has_known_baton(module: ModuleType) -> bool:
    if not has_parameters(getattr(module, "FileBaton", None), "lock_file_path"):
        return False
    methods = {name for name in vars(module.FileBaton) if not name.startswith("_")}
    return methods == {"try_acquire", "wait", "release"}
