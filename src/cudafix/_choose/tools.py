"""The changes for what a build needs besides CUDA: compilers, Python's headers, ninja and a folder."""

from __future__ import annotations

import os

from .._cache.files import entry_name
from .._cache.roots import fits_in_command
from .._model.decision import HostChoice
from .._model.facts import Compiler
from .._model.fault import Fault
from .._model.plan import BUILDS, CUDA_BUILDS, EXPORT, JIT_CPP, JIT_CUDA, START
from . import layout
from .draft import Draft


def use_compilers(draft: Draft, host: HostChoice, has_nvcc: bool) -> None:
    facts = draft.facts
    for switch in host.switches:
        prefix = os.path.dirname(os.path.dirname(switch.program))
        command = draft.plain_path(prefix) + switch.program[len(prefix) :]
        if switch.variable == "CUDAHOSTCXX":  # For CMake. nvcc on its own obeys only its flags.
            flags = f"{facts.env.get('NVCC_PREPEND_FLAGS', '')} -ccbin {command}".strip()
            draft.set("NVCC_PREPEND_FLAGS", flags, switch.fault, switch.scopes, tell=False)
            draft.set("CUDAHOSTCXX", facts.env.get("CUDAHOSTCXX") or command, switch.fault, switch.scopes)
        else:
            draft.set(switch.variable, command, switch.fault, switch.scopes, tell=True)
    # `ccache gcc` and `gcc --sysroot=...` keep their meaning, in a script.
    switched = {switch.variable for switch in host.switches}
    cc, cxx = (facts.host.named.get(facts.env.get(name, "")) for name in ("CC", "CXX"))
    if has_nvcc and cc and len(cc.words) > 1 and "CC" not in switched:
        fault = Fault("cxx-missing", "nvcc takes one word as a compiler, so this script runs it")
        draft.set("CC", _script(draft, cc, cc.family), fault, CUDA_BUILDS)
    if facts.requirement.takes_one_word_cxx and cxx and len(cxx.words) > 1 and "CXX" not in switched:
        why = f"this {facts.requirement.consumer} takes one word as a compiler, so this script runs it"
        script = _script(draft, cxx, "g++" if cxx.family == "gcc" else "clang++")
        draft.set("CXX", script, Fault("cxx-missing", why), BUILDS)


def supply_tools(draft: Draft, host: HostChoice) -> list[Fault]:
    """Sees to what any extension needs, CUDA or not. Returns what is missing."""
    facts, requirement = draft.facts, draft.facts.requirement
    faults = [_supply_python_headers(draft, host) if "Python.h" in requirement.tools else None]
    faults.append(requirement.damage or _supply_ninja(draft))
    if not fits_in_command(requirement.folder):
        plain = draft.plain_path(os.path.dirname(requirement.folder)) + "/torch"
        draft.attributes.update(_TORCH_PATH=plain, TORCH_LIB_PATH=f"{plain}/lib")
    has_folder = requirement.can_write_builds or "TORCH_EXTENSIONS_DIR" in facts.env
    if requirement.is_built_with_cuda and not has_folder:
        name = entry_name("builds", (facts.python.executable, requirement.version))
        fault = Fault("disk-full", "there is no writable home for torch's own build folder")
        draft.set("TORCH_EXTENSIONS_DIR", f"{draft.root}/toolkits/{name}", fault, (START, EXPORT, *BUILDS))
    return list(filter(None, faults))


def _script(draft: Draft, compiler: Compiler, name: str) -> str:
    return f"{draft.add(layout.launcher(draft.root, name, compiler.words, {}))}/bin/{name}"


def _supply_python_headers(draft: Draft, host: HostChoice) -> Fault | None:
    headers = draft.facts.python_headers
    fault = Fault("python-headers-missing", f"{draft.facts.python.include} has no Python.h")
    if not headers.found and not headers.downloaded:
        return fault
    if not headers.found and headers.downloaded:
        draft.add_headers(headers.downloaded, fault)
    elif headers.split_config and host.compiler and host.compiler.has_sysroot:
        name = os.path.relpath(headers.split_config, "/usr/include")
        fault = Fault("python-headers-missing", f"{host.compiler.cc} doesn't look in {headers.split_config}")
        draft.add_headers(draft.add(layout.alias(draft.root, name, headers.split_config)), fault)
    return None


def _supply_ninja(draft: Draft) -> Fault | None:
    ninja = draft.facts.ninja
    if ninja is None:
        return Fault("ninja-unavailable", "no working ninja on PATH or in this environment")
    if not ninja.on_path:
        # Not for setup.py, which works without ninja, and with it runs the compiler in another folder.
        launcher = draft.add(layout.launcher(draft.root, "ninja", [ninja.path], {}))
        fault = Fault("ninja-unavailable", "no working ninja is on PATH")
        draft.extend("PATH", "prepend", [f"{launcher}/bin"], fault, (JIT_CPP, JIT_CUDA, EXPORT))
    return None
