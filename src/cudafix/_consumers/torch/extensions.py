"""What cudafix does around each extension of a setup.py."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any

from ..._choose.archs import has_chosen_device
from ..._lend import borrower
from ..._model.plan import Plan
from ..._output.installer import tell_once
from ..._output.report import built_for_another_torch
from ..._probe.interpreter import this_interpreter
from ..._probe.reading import read
from .detect import installed_version
from .repairs import Flags, settle_archs, with_repairs
from .settings import has_kernels


@contextlib.contextmanager
def repairing(command: Any, plan: Plan, output: Callable[[], bytes]) -> Iterator[None]:
    """`output` gives the compilers' messages so far, for the back end that keeps none."""
    original = command.build_extension

    def build_extension(extension: Any) -> None:
        arguments, start = extension.extra_compile_args, len(output())
        # One list serves both compilers. A dict has a list for each.
        lists = arguments if isinstance(arguments, dict) else {"cxx": arguments, "nvcc": arguments}
        nvcc = lists.get("nvcc", ())
        nvcc = settle_archs(nvcc, plan) if has_kernels(extension.sources) else nvcc
        unchanged = Flags(tuple(lists.get("cxx", ())), tuple(lists.get("nvcc", ())))

        def build(flags: Flags) -> None:
            if flags != unchanged:
                extension.extra_compile_args = {**lists, "cxx": list(flags.cxx), "nvcc": list(flags.nvcc)}
            original(extension)

        flags = Flags(unchanged.cxx, tuple(nvcc))
        with_repairs(build, flags, plan, lambda: output()[start:].decode(errors="replace"), [])

    if os.environ.get("CUDAFIX_ARCH"):  # Without ninja, only a file's date would cause a rebuild.
        command.force = True
    had_its_own = "build_extension" in vars(command)
    command.build_extension = build_extension
    try:
        yield
    finally:
        command.build_extension = original
        if not had_its_own:
            del command.build_extension


def tell_if_for_another_torch(command: Any) -> None:
    """An isolated build may have installed a torch of its own."""
    project, building = command.distribution.get_name(), installed_version()
    if building and not borrower.note_build(project, building):
        python = this_interpreter()  # Under pip's isolation, this is still the user's environment.
        users = installed_version(f"{python.prefix}/lib/{python.name}/site-packages/torch")
        if users and users != building and "pip-build-env-" in os.environ.get("PYTHONPATH", ""):
            from ..._diagnose.rebuild import rebuild_command

            rebuild = rebuild_command(project, archs=os.environ.get("CUDAFIX_ARCH", ""))
            tell_once(built_for_another_torch(project, building, users, rebuild))


def tell_if_cpu_only(command: Any, plan: Plan) -> None:
    """Many projects leave out their kernels, without a word, when they see no GPU or no toolkit."""
    has_cuda = any(has_kernels(each.sources) or "cudart" in each.libraries for each in command.extensions)
    if has_cuda or has_chosen_device(os.environ) or not plan.consumer_has_cuda or (plan.ok and plan.gpus):
        return
    if "CUDAExtension" in read("setup.py"):
        reason = "no GPU is in sight" if plan.ok else "there is no working CUDA toolkit"
        # A plain second install would find this build, installed or in the installer's cache.
        again = (
            "build it again under `cudafix run --arch LIST`, with --force-reinstall --no-deps --no-cache-dir"
        )
        advice = again if plan.ok else "see `cudafix doctor`"
        tell_once(f"{command.distribution.get_name()} is being built for the CPU only, as {reason}; {advice}")
