"""The changes that put the chosen toolkit into use."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from .._cache.roots import fits_in_command
from .._catalog.components import BY_MAIN_HEADER
from .._model.decision import Folder, Option, Ranking
from .._model.facts import ARGUMENT, Facts, Files
from .._model.fault import Fault
from .._model.plan import BUILDS, CUDA_BUILDS, EXPORT, LINK, START, WITH_CUDA
from . import layout, libraries
from .draft import NO_FAULT, Draft
from .sources import merge_sources

_BEST_KNOWN_HEADERS = (*BY_MAIN_HEADER, "thrust", "cudnn.h", "nccl.h")


def use_toolkit(draft: Draft, ranking: Ranking, best: Option) -> str:
    """Returns CUDA_HOME."""
    facts = draft.facts
    if best.home:
        # What it lacks comes by search paths, which alter no command, so nothing is rebuilt.
        home, supplement = best.home.path, layout.supplement(draft.root, facts, best)
        folder, bin_folder = draft.add(supplement), f"{home}/bin"
        if not best.home.only_cuda_in_bin:
            launcher = layout.launcher(draft.root, "nvcc", [f"{home}/bin/nvcc"], best.nvcc.tools)
            bin_folder = f"{draft.add(launcher)}/bin"
        _supply_headers(draft, supplement, home)
        _supply_components(draft, supplement, home)
    else:
        home = folder = draft.add(layout.whole_toolkit(draft.root, facts, best))
        bin_folder = f"{home}/bin"
    fault = NO_FAULT if home == facts.home_in_use else _why_another_home(facts, ranking, best)
    _point_at(draft, home, fault)
    _choose_nvcc(draft, ranking, best, bin_folder, fault)
    libraries.use_libraries(draft, folder, best, is_in_use=fault is NO_FAULT)
    libraries.help_transformer_engine(draft, best, home)
    if "cudnn.h" in best.files.headers and not best.home and not {"CUDNN_HOME", "CUDNN_PATH"} & {*facts.env}:
        for name in ("CUDNN_HOME", "CUDNN_PATH"):
            draft.set(name, home, Fault("cudnn-nccl-header-missing", "some builds look for cuDNN only there"))
        draft.attributes["CUDNN_HOME"] = home
    if not facts.requirement.includes_cuda_home:
        unseen = f"this {facts.requirement.consumer} doesn't pass on the toolkit's headers"
        draft.add_headers(f"{home}/include", Fault("cuda-header-missing", unseen), (WITH_CUDA,))
    return home


def use_host_only_toolkit(draft: Draft) -> str | None:
    """Where there is no nvcc at all, code that only calls the CUDA runtime can still be built.

    CUDA_HOME is not set for it, since build scripts take that to mean that there is an nvcc.
    """
    facts = draft.facts
    has_toolkit = any(each.nvcc or each.files.runtime for each in facts.toolkits)
    if facts.cuda is None or facts.requirement.cuda_from or has_toolkit or facts.demands_toolkit:
        return None
    wheels = facts.wheels.get(facts.cuda[0], Files())
    crt = wheels.crt and replace(wheels.crt, release=None)
    files = merge_sources(facts, Files(crt=crt), wheels.runtime or facts.cuda)
    if isinstance(files, Fault):
        return None
    home, why = draft.add(layout.host_only_toolkit(draft.root, files)), "there is no toolkit, only wheels"
    draft.add_headers(f"{home}/include", Fault("cuda-header-missing", why), (EXPORT,))
    draft.extend("LIBRARY_PATH", "append", [f"{home}/lib64"], Fault("cuda-lib-not-linkable", why), (EXPORT,))
    libraries.use_run_path(draft, home, files, (LINK,))
    return home


def _supply_headers(draft: Draft, supplement: Folder, home: str) -> None:
    """Not for every build, since plain C++ that asks __has_include(<nccl.h>) would go another way."""
    places = (*supplement.entries, *supplement.extras)
    names = sorted({place.split("/")[1] for place in places if place.startswith("include/")})
    if names:
        shown = ", ".join([name for name in names if name in _BEST_KNOWN_HEADERS][:4] or names[:4])
        fault = Fault("cuda-header-missing", f"the host compiler finds no {shown} in {home}")
        draft.add_headers(f"{supplement.path}/include", fault, (EXPORT, WITH_CUDA))


def _supply_components(draft: Draft, supplement: Folder, home: str) -> None:
    folders = set(map(os.path.dirname, supplement.extras))
    if layout.FOR_CMAKE in folders:
        fault = Fault("cuda-lib-not-linkable", f"CMake looks only in {home}, which lacks some libraries")
        draft.extend(
            "CMAKE_LIBRARY_PATH", "append", [f"{supplement.path}/{layout.FOR_CMAKE}"], fault, (EXPORT,)
        )
    if "bin" in folders:
        fault = Fault("toolkit-incomplete", f"{home} lacks the tools that `cudafix install` got")
        draft.extend("PATH", "append", [f"{supplement.path}/bin"], fault)


def _why_another_home(facts: Facts, ranking: Ranking, best: Option) -> Fault:
    in_use = facts.home_in_use
    if best.toolkit.origin == ARGUMENT:
        return Fault("cuda-home-wrong", "cuda_home asks for it")
    if in_use is None:
        return Fault("cuda-home-wrong", "nothing leads to a toolkit")
    if not fits_in_command(in_use):
        return Fault(
            "cuda-home-malformed", "torch needs one folder, with no colon, space or quote in its path"
        )
    toolkit = facts.toolkit_behind.get("CUDA_HOME")
    if toolkit is best.toolkit and best.home and not in_use.startswith("/"):
        return Fault("cuda-home-malformed", "the same folder, as a full path")
    if toolkit is best.toolkit:
        return Fault("cuda-home-wrong", "the same nvcc, in a folder that has all that a build needs")
    reasons = (
        candidate.reason for each, candidate in zip(facts.toolkits, ranking.candidates) if each is toolkit
    )
    return Fault("cuda-home-wrong", next(reasons, f"{in_use} has no bin/nvcc"))


def _point_at(draft: Draft, home: str, fault: Fault) -> None:
    env = draft.facts.env
    draft.set("CUDA_HOME", home, fault)
    draft.attributes["CUDA_HOME"] = home
    # A working toolkit of another major there is meant for another package, such as CuPy.
    other = draft.facts.toolkit_behind.get("CUDA_PATH")
    is_for_others = other and other.nvcc and draft.facts.cuda and other.nvcc.version[0] != draft.facts.cuda[0]
    if fault is not NO_FAULT and not is_for_others:
        already_told = env.get("CUDA_PATH") == env.get("CUDA_HOME")
        draft.set("CUDA_PATH", home, fault, tell=False if already_told else None)


def _choose_nvcc(draft: Draft, ranking: Ranking, best: Option, bin_folder: str, home_fault: Fault) -> None:
    """PATH and two variables can each name an nvcc. One that works stays."""
    path_fault = (
        home_fault if home_fault is not NO_FAULT else _fault_behind(draft.facts, ranking, best, "PATH")
    )
    # Debian's nvcc has its tools in another folder than itself, and takes the first that PATH has.
    ptxas, first = best.nvcc.tools.get("bin/ptxas"), draft.facts.first_ptxas
    if ptxas and first and first != ptxas and os.path.dirname(ptxas) != os.path.dirname(best.nvcc.path):
        path_fault = Fault("toolkit-parts-mismatch", f"nvcc would run {first}, not its own ptxas")
    draft.extend("PATH", "append" if path_fault is NO_FAULT else "prepend", [bin_folder], path_fault)
    for variable, scopes in (("CUDACXX", (START, EXPORT, *BUILDS)), ("PYTORCH_NVCC", CUDA_BUILDS)):
        fault = _fault_behind(draft.facts, ranking, best, variable)
        if fault is not NO_FAULT:  # The value may have more words, as in `ccache /opt/cuda/bin/nvcc`.
            value = re.sub(r"\S*/nvcc\b", f"{bin_folder}/nvcc", draft.facts.env[variable], count=1)
            draft.set(variable, value, fault, scopes)


def _fault_behind(facts: Facts, ranking: Ranking, best: Option, variable: str) -> Fault:
    """What stops the nvcc that a variable names from serving beside the chosen toolkit."""
    toolkit = facts.toolkit_behind.get(variable)
    verdict = next((verdict for each, verdict in ranking.verdicts if each is toolkit), NO_FAULT)
    if isinstance(verdict, Fault):
        return verdict
    if verdict is best:
        return NO_FAULT if best.home else Fault("toolkit-incomplete", "the same nvcc, in a whole toolkit")
    faults = [*verdict.blockers, *(switch.fault for switch in verdict.host.switches)]
    shared = [*best.blockers, *(switch.fault for switch in best.host.switches)]
    return next((fault for fault in faults if fault not in shared), NO_FAULT)
