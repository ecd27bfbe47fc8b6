"""Attaches to tvm_ffi.cpp.extension."""

from __future__ import annotations

import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..._model.plan import Plan
from ..._output.installer import tell_once
from ..jit_builds import building
from ..patches import Patches
from ..watchers import Planner

_AMD_DRIVER = "/dev/kfd"


def attach(module: ModuleType, patches: Patches, plan: Plan, planner: Planner) -> None:
    def build(call: Callable[[], Any], arguments: dict[str, Any]) -> Any:
        sources = arguments.get("sources") or arguments.get("cuda_files") or ()
        names = [sources] if isinstance(sources, (str, os.PathLike)) else sources
        with_cuda = any(os.fspath(name).endswith(".cu") for name in names)
        with building(planner, with_cuda, arguments["build_directory"]):
            return call()

    def choose_backend(call: Callable[[], Any], named: str | None) -> Any:
        """Up to 0.1.12, a ROCm folder alone makes it take hipcc."""
        backend = call()
        if backend != "hip" or named or os.environ.get("TVM_FFI_GPU_BACKEND") or not plan.cuda_version:
            return backend
        has_only_nvidia = plan.gpus and not os.path.exists(_AMD_DRIVER)
        if os.path.exists(f"{module._find_rocm_home()}/bin/hipcc") and not has_only_nvidia:
            return backend
        tell_once("tvm-ffi builds for CUDA, as its ROCm can't serve here; TVM_FFI_GPU_BACKEND=hip insists")
        return "cuda"

    patches.wrap(module, "_build_impl", build, "build_directory", all_arguments=True)
    if hasattr(module, "_find_rocm_home"):
        patches.wrap(module, "_resolve_gpu_backend", choose_backend, "backend")
