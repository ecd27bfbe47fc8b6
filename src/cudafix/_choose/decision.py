"""Facts to a Decision: the variables to set, the folders that they point to, and what is still wrong."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from .._cache.files import entry_name
from .._cache.roots import fits_in_command
from .._catalog.components import COMPONENTS
from .._model.decision import Decision, Folder, HostChoice, Option, Ranking
from .._model.facts import ARGUMENT, DOWNLOADED, Facts, Files, Home
from .._model.fault import Fault
from .._model.plan import Edit, Plan
from .._model.versions import dotted
from . import layout
from .archs import arch_list, driver_too_old
from .host import Limits, choose_host
from .ranking import rank
from .sources import library_stem, merge_sources


class _Draft:
    """A plan while it is being made."""

    def __init__(self, facts: Facts, root: str) -> None:
        self.facts, self.root = facts, root
        self.edits: list[Edit] = []
        self.folders: list[Folder] = []
        self.overrides: list[str] = []
        self.attributes: dict[str, str] = {}

    def add(self, folder: Folder) -> str:
        self.folders.append(folder)
        return folder.path

    def set(self, name: str, value: str, why: str = "") -> None:
        """`why` is told to a user whose own value this replaces."""
        old = self.facts.env.get(name)
        if old != value:
            self.edits.append(Edit(name, "set", value))
            if old and why:
                self.overrides.append(f"using {name}={value}, not {old!r} ({why})")

    def extend(self, name: str, mode: str, *entries: str) -> None:
        self.edits.append(Edit(name, mode, ":".join(dict.fromkeys(entries))))

    def add_headers(self, folder: str) -> None:
        # Unlike CPATH, these are searched after a project's own -isystem folders.
        for name in ("C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"):
            self.extend(name, "append", folder)

    def plain_path(self, folder: str) -> str:
        """The same folder, by a path that survives torch's unquoted commands."""
        if fits_in_command(folder):
            return folder
        return self.add(layout.alias(self.root, "target", folder)) + "/target"


def choose(facts: Facts, root: str) -> Decision:
    """Any folders that the plan needs go under `root`."""
    draft, ranking, requirement = _Draft(facts, root), rank(facts), facts.requirement
    best = ranking.best
    if best:
        home: str | None = _use_toolkit(draft, ranking, best)
        host, blockers, flaws = best.host, list(best.blockers), list(best.flaws)
    else:
        home = _use_host_only_toolkit(draft)
        host, flaws = choose_host(facts, Limits()), []
        blockers = [requirement.no_cuda or _why_no_toolkit(facts, ranking), *filter(None, [host.fault])]
    if requirement.consumer or best:
        _use_compiler(draft, host, has_nvcc=best is not None)
    if requirement.consumer:
        blockers += _supply_tools(draft, host)
    if facts.driver.stub:
        flaws.append(Fault("stub-libcuda-loaded", f"libcuda.so.1 is {facts.driver.stub}"))
    plan = Plan(
        ok=not blockers,
        cuda_home=home,
        cuda_version=dotted(best.release) if best else None,
        candidates=ranking.candidates,
        edits=tuple(draft.edits),
        overrides=tuple(draft.overrides),
        protected_libraries=_protected_libraries(facts),
        attributes=draft.attributes,
        applies=not requirement.no_cuda,
    )
    faults = tuple(filter(None, (*blockers, *flaws, driver_too_old(facts))))
    return Decision(facts, ranking, host, faults, tuple(draft.folders), plan)


def _why_no_toolkit(facts: Facts, ranking: Ranking) -> Fault:
    causes, lines = [], []
    for toolkit, fault in ranking.rejected:
        # A download for another environment is no fault of this one.
        if (toolkit.origin, fault.id) != (DOWNLOADED, "torch-cuda-version-mismatch"):
            causes.append(fault.id)
            lines.append(fault.evidence if toolkit.nvcc is None else f"{toolkit.path}: {fault.evidence}")
    if not lines:
        wanted = f" for {facts.requirement.consumer}'s CUDA {dotted(facts.cuda)}" if facts.cuda else ""
        return Fault("nvcc-missing", f"no nvcc{wanted} in pip's wheels, conda, PATH or the system's folders")
    # The nearest miss names the problem: a broken toolkit of the right major, then a wrong one, then none.
    distance = {"torch-cuda-version-mismatch": 1, "nvcc-missing": 2}
    return Fault(min(causes, key=lambda cause: distance.get(cause, 0)), "\n".join(lines[:4]))


def _use_toolkit(draft: _Draft, ranking: Ranking, best: Option) -> str:
    facts, files = draft.facts, best.files
    wheels = facts.wheels.get(best.release[0], Files())
    if best.home:
        # Nothing here may change torch's command lines, or what was built before would be rebuilt.
        home, extra = best.home.path, draft.add(layout.supplement(draft.root, best, wheels))
        draft.add_headers(f"{extra}/include")
        bin_owner = home
        if not best.home.only_cuda_in_bin:
            bin_owner = draft.add(layout.launcher(draft.root, "nvcc", [f"{home}/bin/nvcc"], best.nvcc.tools))
    else:
        home = extra = bin_owner = draft.add(layout.whole_toolkit(draft.root, best))
    _point_at(draft, home, _why_overridden(facts, ranking, best))
    draft.extend("PATH", "prepend", f"{bin_owner}/bin")
    _use_libraries(draft, extra, wheels, files, in_place=best.home)
    if "cudnn.h" in files.headers and not best.home and not {"CUDNN_HOME", "CUDNN_PATH"} & {*facts.env}:
        draft.set("CUDNN_HOME", home)
        draft.set("CUDNN_PATH", home)
        draft.attributes["CUDNN_HOME"] = home
    archs = arch_list(facts, best.nvcc)
    if archs:
        draft.set("TORCH_CUDA_ARCH_LIST", archs, f"what nvcc {dotted(best.release)} and torch can target")
    return home


def _use_host_only_toolkit(draft: _Draft) -> str | None:
    """Where there is no nvcc at all, code that only calls the CUDA runtime can still be built."""
    facts = draft.facts
    has_toolkit = any(each.nvcc or each.files.runtime for each in facts.toolkits)
    if facts.cuda is None or has_toolkit or facts.demands_toolkit:
        return None
    wheels = facts.wheels.get(facts.cuda[0], Files())
    crt = wheels.crt and replace(wheels.crt, release=None)
    files = merge_sources(facts, Files(crt=crt), wheels.runtime or facts.cuda)
    if isinstance(files, Fault):
        return None
    home = draft.add(layout.host_only_toolkit(draft.root, files))
    _point_at(draft, home, "")  # The warning about nvcc already says what is wrong with the user's value.
    _use_libraries(draft, home, wheels, files, in_place=None)
    return home


def _point_at(draft: _Draft, home: str, why: str) -> None:
    env = draft.facts.env
    draft.set("CUDA_HOME", home, why)
    already_told = env.get("CUDA_PATH") == env.get("CUDA_HOME")
    if os.path.normpath(env.get("CUDA_PATH") or "") != os.path.normpath(home):
        draft.set("CUDA_PATH", home, "" if already_told else why)
    draft.attributes["CUDA_HOME"] = home


def _why_overridden(facts: Facts, ranking: Ranking, best: Option) -> str:
    if best.toolkit.origin == ARGUMENT:
        return "cuda_home asks for it"
    value = facts.env.get("CUDA_HOME") or facts.env.get("CUDA_PATH") or ""
    if not fits_in_command(value):
        return "torch needs one folder, with no colon, space or quote in its path"
    if value == (best.home and best.home.path):
        return "to match CUDA_HOME"
    if best.toolkit.origin in ("CUDA_HOME", "CUDA_PATH") and best.toolkit is facts.toolkits[0]:
        if best.home and best.home.path == best.toolkit.path:
            return "the same folder, as a full path"
        return "the same nvcc, in a folder that has all that a build needs"
    return ranking.candidates[0].reason


def _use_libraries(draft: _Draft, folder: str, wheels: Files, files: Files, in_place: Home | None) -> None:
    lib = f"{folder}/lib64"
    own_lib = []
    if in_place and in_place.path != "/usr":
        own_lib = [os.path.dirname(files.libraries["libcudart.so"])]
    draft.extend("LIBRARY_PATH", "append", *own_lib, lib, f"{lib}/stubs")
    # The wheels' own folders come first: what is built keeps loading after `cudafix cache clean`, and
    # each library finds the plug-ins beside it.
    wheel_folders = [f for f in map(os.path.dirname, wheels.libraries.values()) if ":" not in f]
    draft.extend("LD_RUN_PATH", "append", *wheel_folders, *own_lib, lib)
    ahead = [f for f in wheel_folders if not (draft.facts.users_nccl and f.endswith("/nccl/lib"))]
    if ahead:
        draft.extend("LD_LIBRARY_PATH", "prepend", *ahead)
    draft.extend("LD_LIBRARY_PATH", "append", f"{lib}/runtime")


def _use_compiler(draft: _Draft, host: HostChoice, has_nvcc: bool) -> None:
    env = draft.facts.env
    if has_nvcc and host.compiler and host.compiler.cc == env.get("CC") and " " in env["CC"]:
        # `ccache gcc` and `gcc --sysroot=...` keep their meaning, in a script.
        name = host.compiler.family
        script = f"{draft.add(layout.launcher(draft.root, name, host.compiler.words, {}))}/bin/{name}"
        draft.set("CC", script, "nvcc takes one word as a compiler, so this script runs it")
    for switch in host.switches:
        prefix = os.path.dirname(os.path.dirname(switch.program))
        command = draft.plain_path(prefix) + switch.program[len(prefix) :]
        draft.set(switch.variable, command, switch.fault.evidence)
        if switch.variable == "CC":  # nvcc on its own, as make and CMake run it, ignores CC.
            draft.set("NVCC_PREPEND_FLAGS", f"{env.get('NVCC_PREPEND_FLAGS', '')} -ccbin {command}".strip())
            draft.set("CUDAHOSTCXX", env.get("CUDAHOSTCXX") or command)


def _supply_tools(draft: _Draft, host: HostChoice) -> list[Fault]:
    """Sees to what any extension needs, CUDA or not. Returns what is missing."""
    facts, faults = draft.facts, []
    requirement, headers = facts.requirement, facts.python_headers
    if not headers.found and headers.downloaded:
        draft.add_headers(headers.downloaded)
    elif not headers.found:
        faults.append(Fault("python-headers-missing", f"{facts.python.include} has no Python.h"))
    elif headers.split_config and host.compiler and host.compiler.has_sysroot:
        name = os.path.relpath(headers.split_config, "/usr/include")
        draft.add_headers(draft.add(layout.alias(draft.root, name, headers.split_config)))
    if requirement.damage:
        faults.append(requirement.damage)
    elif facts.ninja is None:
        faults.append(Fault("ninja-unavailable", "no working ninja on PATH or in this environment"))
    elif not facts.ninja.on_path:
        launcher = draft.add(layout.launcher(draft.root, "ninja", [facts.ninja.path], {}))
        draft.extend("PATH", "prepend", f"{launcher}/bin")
    if not fits_in_command(requirement.folder):
        plain = draft.plain_path(os.path.dirname(requirement.folder)) + "/torch"
        draft.attributes.update(_TORCH_PATH=plain, TORCH_LIB_PATH=f"{plain}/lib")
    if not requirement.can_write_builds and "TORCH_EXTENSIONS_DIR" not in facts.env and facts.cuda:
        name = entry_name("builds", (facts.python.executable, requirement.version))
        draft.set("TORCH_EXTENSIONS_DIR", f"{draft.root}/toolkits/{name}")
    return faults


def _protected_libraries(facts: Facts) -> tuple[str, ...]:
    if facts.cuda is None:
        return ()
    bundled = set(map(library_stem, facts.requirement.bundled_libraries))
    ordered = []
    for pattern in (pattern for component in COMPONENTS for pattern in component.preloads):
        for name, path in facts.wheels.get(facts.cuda[0], Files()).libraries.items():
            if re.match(rf"lib{pattern}\.so\.", name) and library_stem(name) not in bundled:
                ordered.append(path)
    return tuple(dict.fromkeys(ordered))
