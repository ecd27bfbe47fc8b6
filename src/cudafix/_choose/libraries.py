"""How the linker and the loader come to find the right CUDA libraries.

LD_LIBRARY_PATH beats the run paths of NVIDIA's own libraries, and every child inherits it. So nothing that
one of those libraries loads goes on it, or it would get mixed into another environment's torch.
The exceptions are `protect_children`, and the builtins of an NVRTC that has no run path to lose.
"""

from __future__ import annotations

import os
import re
import shlex

from .._catalog.components import COMPONENTS
from .._catalog.layouts import DEFAULT_HOME
from .._catalog.releases import NVRTC_WITHOUT_RUN_PATH
from .._model.decision import Option
from .._model.facts import Facts, Files
from .._model.fault import Fault
from .._model.plan import EXPORT, LINK, START, WITH_CUDA
from .._model.versions import dotted
from . import layout
from .draft import NO_FAULT, Draft
from .sources import library_stem

_SONAME = re.compile(r"\.so\.(\d+(\.0)?|11\.\d)$")  # Some of CUDA 11's have a minor, as libnvrtc.so.11.2.
_NO_RUNTIME = Fault("cuda-lib-not-loadable", "the loader finds no CUDA runtime of this major")


def use_libraries(draft: Draft, folder: str, best: Option, is_in_use: bool) -> None:
    """`folder` is the assembled toolkit, or the supplement to one that is used in place."""
    unlinkable = Fault("cuda-lib-not-linkable", "for -lcuda, and for links that name no folder")
    draft.extend("LIBRARY_PATH", "append", [f"{folder}/lib64", f"{folder}/lib64/stubs"], unlinkable)
    use_run_path(draft, folder, best.files, (LINK,) if is_in_use else (START, EXPORT, WITH_CUDA, LINK))
    if is_in_use or _found_runtime(draft.facts, best.files):
        draft.extend("LD_LIBRARY_PATH", "append", [f"{folder}/{layout.NO_LIBRARIES}"], NO_FAULT)
    else:
        draft.extend("LD_LIBRARY_PATH", "append", [f"{folder}/{layout.RUNTIME_ONLY}"], _NO_RUNTIME)
    _supply_nvrtc_builtins(draft, best.files, is_in_use)


def _supply_nvrtc_builtins(draft: Draft, files: Files, is_in_use: bool) -> None:
    """NVRTC opens them by name, and one release's wheel has no run path to them. Python preloads them."""
    name = f"libnvrtc-builtins.so.{dotted(NVRTC_WITHOUT_RUN_PATH)}"
    is_ours = name in files.added or (name in files.libraries and not is_in_use)
    if is_ours and name not in draft.facts.loadable:
        folder = draft.add(layout.alias(draft.root, name, files.libraries[name]))
        fault = Fault("cuda-lib-not-loadable", f"this NVRTC can't find its own {name}")
        draft.extend("LD_LIBRARY_PATH", "append", [folder], fault, (EXPORT,))


def downloaded_nvrtc(facts: Facts, best: Option | None) -> tuple[str, ...]:
    """CuPy and Numba load NVRTC's builtins, and link NVRTC by name, only for a copy that pip installed."""
    if not (best and facts.requirement.runtime and "nvrtc" in facts.requirement.runtime.components):
        return ()
    names = sorted(name for name in best.files.added if re.match(r"libnvrtc(-builtins)?\.so\.", name))
    is_found_anyway = any(name in facts.loadable for name in names)
    return () if is_found_anyway else tuple(best.files.libraries[name] for name in names)


def use_run_path(draft: Draft, folder: str, files: Files, scopes: tuple[str, ...]) -> None:
    """It names the libraries' real folders, so what is built keeps loading after `cudafix cache clean`."""
    shared = {name: path for name, path in files.libraries.items() if _SONAME.search(name)}
    draft.unloadable = [name for name in shared if name not in draft.facts.loadable]
    folders = []
    for name in sorted(shared if START in scopes else draft.unloadable, key=files.added.__contains__):
        if ":" in shared[name] or name in files.added:  # An added one has its dependencies only there.
            folders.append(f"{folder}/lib64")
        if ":" not in shared[name]:
            folders.append(os.path.dirname(shared[name]))
    if folders and draft.facts.conda:  # Any run path hides the one by which conda's Python finds its own.
        folders.append(f"{draft.facts.python.prefix}/lib")
    fault = Fault("cuda-lib-not-loadable", "so that what is built finds its libraries later")
    draft.extend("LD_RUN_PATH", "append", folders, fault, scopes)


def preloads(facts: Facts) -> tuple[tuple[str, ...], str]:
    """The wheels' libraries that an older copy would stand in for, in load order, and the notice."""
    ordered = []
    for pattern in (pattern for component in COMPONENTS for pattern in component.shadowable):
        ordered += [each for each in facts.shadows if re.search(rf"/lib{pattern}\.so\.\d+$", each.library)]
    if not ordered:
        return (), ""
    where = ", ".join(dict.fromkeys(os.path.dirname(shadow.foreign) for shadow in ordered))
    notice = f"loading {facts.requirement.consumer}'s own CUDA libraries, not the older ones in {where}"
    return tuple(dict.fromkeys(shadow.library for shadow in ordered)), notice + " (LD_LIBRARY_PATH)"


def protect_children(draft: Draft) -> None:
    """A program that is not Python can't preload. A newer nvJitLink suits whatever the older one suited."""
    for shadow in draft.facts.shadows:
        name = os.path.basename(shadow.library)
        if library_stem(name) == "libnvJitLink":
            evidence = f"{shadow.foreign} is {dotted(shadow.foreign_version)}, too old for the wheels"
            folder = draft.add(layout.alias(draft.root, name, shadow.library))
            draft.extend(
                "LD_LIBRARY_PATH", "prepend", [folder], Fault("cuda-lib-shadowed", evidence), (EXPORT,)
            )


def help_transformer_engine(draft: Draft, best: Option, home: str) -> None:
    """Once it sees NVRTC or cuRAND under CUDA_HOME, it no longer loads the wheels' cuDNN, and then fails.

    It looks in NVRTC_HOME first. There it finds a library of ours, which loads what it would have loaded.
    """
    facts, compiler = draft.facts, best.host.compiler
    seen_anyway = home in (DEFAULT_HOME, facts.env.get("CUDA_HOME"), facts.env.get("CUDA_PATH"))
    in_home = best.toolkit.files.libraries if best.home else best.files.libraries
    if seen_anyway or not compiler or "NVRTC_HOME" in facts.env:
        return
    loaded = facts.loaded_by_transformer_engine
    has_trigger = {"libnvrtc", "libcurand"} & set(map(library_stem, in_home))
    if has_trigger and any("/libcudnn" in path for path in loaded) and ":" not in "".join(loaded):
        names = ("libnvrtc.so.all", "libcurand.so.all")
        folder = draft.add(layout.bundle(draft.root, names, shlex.join(compiler.words), loaded))
        fault = Fault("cuda-lib-not-loadable", "TransformerEngine would take CUDA_HOME for a system toolkit")
        for variable in ("NVRTC_HOME", "CURAND_HOME"):
            draft.set(variable, facts.env.get(variable) or folder, fault)


def _found_runtime(facts: Facts, files: Files) -> list[str]:
    names = [name for name in files.libraries if name.startswith("libcudart.so.")]
    return [facts.loadable[name] for name in names if name in facts.loadable]
