"""Facts to a Plan: the variables to set, the folders that they point to, and what is still wrong."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .. import _store
from .._model import ARGUMENT, FETCHED, Facts, Fault, Files, Folder, Home, dotted
from .._records import Plan
from . import layout
from .archs import arch_list, driver_too_old
from .fixes import problem_for
from .host import HostChoice, Limits, choose_host
from .mix import library_stem, mix
from .ranking import Option, Ranking, rank

if TYPE_CHECKING:
    from .._records import Edit

# What torch loads, each before those that depend on it. NCCL is left out: a cluster's own is deliberate.
_PROTECTED = (
    *("libcudart", "libnvJitLink", "libnvrtc-builtins", "libnvrtc", "libcublasLt", "libcublas", "libcufft"),
    *("libcurand", "libcusparse", "libcusparseLt", "libcusolver", "libcupti", "libcudnn", "libcudnn_graph"),
    *("libcudnn_ops", "libcudnn_ops_infer", "libcudnn_ops_train", "libcudnn_cnn_infer", "libcudnn_adv_infer"),
    "libcudnn_",  # All the rest of them.
)


class _Draft:
    """Collects a plan's parts."""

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
            self.edits.append((name, "set", value))
            if old and why:
                self.overrides.append(f"using {name}={value}, not {old!r} ({why})")

    def extend(self, name: str, mode: str, *entries: str) -> None:
        self.edits.append((name, mode, ":".join(dict.fromkeys(entries))))

    def add_headers(self, folder: str) -> None:
        # Unlike CPATH, these are searched after a project's own -isystem folders.
        for name in ("C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"):
            self.extend(name, "append", folder)

    def plain_path(self, folder: str) -> str:
        """The same folder, by a path that survives torch's unquoted commands."""
        if _store.fits_in_command(folder):
            return folder
        return self.add(layout.alias(self.root, "target", folder)) + "/target"


def choose(facts: Facts, root: str) -> tuple[Plan, list[Folder]]:
    """The plan, and the folders under `root` that must exist for it."""
    draft, ranking, torch = _Draft(facts, root), rank(facts), facts.torch
    best, applies = ranking.best, torch is None or torch.cuda is not None
    if best:
        home: str | None = _use_toolkit(draft, ranking, best)
        host, blockers, flaws = best.host, list(best.blockers), list(best.flaws)
    else:
        home = _use_host_only_toolkit(draft) if applies else None
        host, flaws = choose_host(facts, Limits()), []
        blockers = [*_why_no_toolkit(facts, ranking), *filter(None, [host.fault])]
    if torch or best:
        _use_compiler(draft, host, has_nvcc=best is not None)
    if torch:
        blockers += _prepare_for_torch(draft, host)
    stub = facts.driver.stub and Fault("stub-libcuda-loaded", f"libcuda.so.1 is {facts.driver.stub}")
    faults = [*blockers, *flaws, driver_too_old(facts), stub]
    plan = Plan(
        ok=not blockers,
        cuda_home=home,
        cuda_version=dotted(best.release) if best else None,
        problems=tuple(problem_for(fault, facts, best) for fault in faults if fault),
        candidates=ranking.candidates,
        edits=tuple(draft.edits),
        overrides=tuple(draft.overrides),
        protected_libraries=_protected_libraries(facts),
        torch_attributes=tuple(draft.attributes.items()),
        applies=applies,
    )
    return plan, draft.folders


def _why_no_toolkit(facts: Facts, ranking: Ranking) -> list[Fault]:
    torch = facts.torch
    if torch and torch.cuda is None:
        return [
            Fault(
                "torch-not-cuda-build", f"torch {torch.version} is a {'ROCm' if torch.rocm else 'CPU'} build"
            )
        ]
    # A download for another environment's torch is no fault of this one.
    rejected = [
        (t, f) for t, f in ranking.rejected if (t.origin, f.id) != (FETCHED, "torch-cuda-version-mismatch")
    ]
    lines = [f.evidence if t.path in f.evidence else f"{t.path}: {f.evidence}" for t, f in rejected]
    if not lines:
        wanted = f" for torch's CUDA {dotted(facts.cuda)}" if facts.cuda else ""
        lines = [f"no nvcc{wanted} in pip's wheels, conda, PATH or the system's folders"]
    # The nearest miss names the problem: a broken toolkit of the right major, then a wrong one, then none.
    distance = {"torch-cuda-version-mismatch": 1, "nvcc-missing": 2}
    cause = min((f.id for _, f in rejected), key=lambda c: distance.get(c, 0), default="nvcc-missing")
    return [Fault(cause, "\n".join(lines[:4]))]


def _use_toolkit(draft: _Draft, ranking: Ranking, best: Option) -> str:
    facts, files = draft.facts, best.files
    wheels = facts.wheels.get(best.release[0], Files())
    if best.home:
        # Nothing here may change torch's command lines, or what was built before would be rebuilt.
        home, extra = best.home.path, draft.add(layout.supplement(draft.root, best, wheels))
        draft.add_headers(f"{extra}/include")
        bin_owner = (
            home
            if best.home.only_cuda_in_bin
            else draft.add(layout.launcher(draft.root, "nvcc", [f"{home}/bin/nvcc"], best.nvcc.tools))
        )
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
    if facts.cuda is None or any(t.nvcc or t.files.runtime or t.origin == ARGUMENT for t in facts.toolkits):
        return None
    wheels = facts.wheels.get(facts.cuda[0], Files())
    files = mix(
        facts, Files(crt=wheels.crt and wheels.crt.replace(release=None)), wheels.runtime or facts.cuda
    )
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
    if not _store.fits_in_command(value):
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
    own_lib = (
        [os.path.dirname(files.libraries["libcudart.so"])] if in_place and in_place.path != "/usr" else []
    )
    draft.extend("LIBRARY_PATH", "append", *own_lib, lib, f"{lib}/stubs")
    # The wheels' own folders come first: what is built keeps loading after `cudafix cache clean`, and
    # each library finds the plug-ins beside it.
    wheel_folders = [f for f in map(os.path.dirname, wheels.libraries.values()) if ":" not in f]
    draft.extend("LD_RUN_PATH", "append", *wheel_folders, *own_lib, lib)
    ahead = [f for f in wheel_folders if not (draft.facts.own_nccl and f.endswith("/nccl/lib"))]
    if ahead:
        draft.extend("LD_LIBRARY_PATH", "prepend", *ahead)
    draft.extend("LD_LIBRARY_PATH", "append", f"{lib}/runtime")


def _use_compiler(draft: _Draft, host: HostChoice, has_nvcc: bool) -> None:
    env = draft.facts.env
    if has_nvcc and host.compiler and host.compiler.cc == env.get("CC") and " " in env["CC"]:
        # `ccache gcc` and `gcc --sysroot=...` keep their meaning, in a script.
        name = host.compiler.family
        script = f"{draft.add(layout.launcher(draft.root, name, host.compiler.words))}/bin/{name}"
        draft.set("CC", script, "nvcc takes one word as a compiler, so this script runs it")
    for variable, path, why in host.switches:
        prefix = os.path.dirname(os.path.dirname(path))
        command = draft.plain_path(prefix) + path[len(prefix) :]
        draft.set(variable, command, why)
        if variable == "CC":  # nvcc on its own, as make and CMake run it, ignores CC.
            draft.set("NVCC_PREPEND_FLAGS", f"{env.get('NVCC_PREPEND_FLAGS', '')} -ccbin {command}".strip())
            draft.set("CUDAHOSTCXX", env.get("CUDAHOSTCXX") or command)


def _prepare_for_torch(draft: _Draft, host: HostChoice) -> list[Fault]:
    """Sees to what any torch extension needs, CUDA or not. Returns what is missing."""
    facts, faults = draft.facts, []
    python, torch = facts.python, facts.torch
    assert torch is not None
    if not python.has_headers and python.fetched_headers:
        draft.add_headers(python.fetched_headers)
    elif not python.has_headers:
        faults.append(Fault("python-headers-missing", f"{python.include} has no Python.h"))
    elif python.split_config and host.compiler and host.compiler.own_sysroot:
        name = os.path.relpath(python.split_config, "/usr/include")
        draft.add_headers(draft.add(layout.alias(draft.root, name, python.split_config)))
    if torch.ninja_edited:
        edited = (
            f"{torch.path}/utils/cpp_extension.py was edited to run `ninja --version`, which builds nothing"
        )
        faults.append(Fault("ninja-unavailable", edited))
    elif facts.ninja is None:
        faults.append(Fault("ninja-unavailable", "no working ninja on PATH or in this environment"))
    elif not facts.ninja.on_path:
        draft.extend(
            "PATH", "prepend", draft.add(layout.launcher(draft.root, "ninja", [facts.ninja.path])) + "/bin"
        )
    if not _store.fits_in_command(torch.path):
        plain = draft.plain_path(os.path.dirname(torch.path)) + "/torch"
        draft.attributes.update(_TORCH_PATH=plain, TORCH_LIB_PATH=f"{plain}/lib")
    if not facts.can_write_builds and "TORCH_EXTENSIONS_DIR" not in facts.env and torch.cuda:
        name = _store.entry_name("builds", (python.executable, torch.version))
        draft.set("TORCH_EXTENSIONS_DIR", f"{draft.root}/toolkits/{name}")
    return faults


def _protected_libraries(facts: Facts) -> tuple[str, ...]:
    if facts.torch is None or facts.cuda is None:
        return ()
    bundled = set(map(library_stem, facts.torch.bundled))
    libraries = facts.wheels.get(facts.cuda[0], Files()).libraries
    stems = {path: library_stem(name) for name, path in libraries.items() if ".so." in name}
    ordered = (
        path
        for start in _PROTECTED
        for path, stem in stems.items()
        if stem == start or start == stem[:9] == "libcudnn_"
    )
    return tuple(path for path in dict.fromkeys(ordered) if stems[path] not in bundled)
