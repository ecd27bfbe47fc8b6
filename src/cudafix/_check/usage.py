"""Which of a package's libraries it would load here. Many ship more than any one machine can load."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._model.interpreter import Interpreter
from .._model.requirement import Requirement
from .elf import Library
from .environment import Environment
from .metadata import Package
from .names import is_torch_library

_PYTHON_TAG = re.compile(r"\.cpython-(\d+t?)")
# As in addon_torch29-cuda.so, libbitsandbytes_cuda128.so or cu12/core.so.
_BUILT_FOR = re.compile(r"(?<![a-z])(pytorch|torch|pt|cuda|cu|rocm)[-_]?(\d+(?:[._]\d+)*)")
_NAMED_FOR_CUDA = re.compile(r".*-(gpu|cuda|cu\d\d).*")


def variant_groups(package: Package, environment: Environment) -> list[list[Library]]:
    """The package needs one library of each group. Those of a group differ only in a number in their path."""
    groups: dict[str, list[str]] = {}
    for path, inner_path in package.libraries.items():
        if _is_for(environment.python, inner_path):
            groups.setdefault(_without_variant(inner_path), []).append(path)
    found = []
    for paths in groups.values():
        if len(paths) > 1:
            paths = [path for path in paths if _may_be_chosen(package.libraries[path], environment.torch)]
        found.append(list(filter(None, map(environment.loader.library, paths))))
    return list(filter(None, found))


def essential(package: Package, libraries: Sequence[Library]) -> set[Library]:
    """Leaves out plug-ins, which a package tries to load and can do without."""
    modules = [library for library in libraries if library.is_module]
    if is_named_for_cuda(package):
        return set(libraries)
    starts = [*modules, *(each for each in libraries if _BUILT_FOR.search(package.libraries[each.path]))]
    if package.requires("torch") or not modules or any(map(links_torch, modules)):
        starts += filter(links_torch, libraries)
    names = _names_loaded_by(starts, libraries)
    if not modules:  # It loads them through ctypes, and can't do without what they all need.
        needed = {name for library in libraries for name in library.needed}
        entries = [each for each in libraries if _stem(each.name) not in map(_stem, needed)]
        loaded = [_names_loaded_by([entry], libraries) for entry in entries]
        names |= set.intersection(*loaded) if loaded else set()
    return {library for library in libraries if library.name in names}


def is_named_for_cuda(package: Package) -> bool:
    return bool(_NAMED_FOR_CUDA.fullmatch(package.key))


def links_torch(library: Library) -> bool:
    return any(map(is_torch_library, library.needed))


def _names_loaded_by(starts: Sequence[Library], libraries: Sequence[Library]) -> set[str]:
    by_name = {library.name: library for library in libraries}
    names, waiting = {library.name for library in starts}, list(starts)
    while waiting:
        for name in waiting.pop().needed:
            if name in by_name and name not in names:
                names.add(name)
                waiting.append(by_name[name])
    return names


def _stem(name: str) -> str:
    return name.partition(".so")[0]


def _is_for(python: Interpreter, path: str) -> bool:
    tag = _PYTHON_TAG.search(path)
    return not tag or tag[1] == python.name.replace("python", "").replace(".", "")


def _without_variant(path: str) -> str:
    if _BUILT_FOR.search(path):
        path = re.sub(r"cpu|cuda", "", path)
    return re.sub(r"\d+([._]\d+)*", "#", path)


def _may_be_chosen(path: str, torch: Requirement | None) -> bool:
    """False where the path names another torch or CUDA than this one."""
    for kind, number in _BUILT_FOR.findall(path):
        if torch is None or kind == "rocm":
            return False
        if kind.startswith("cu"):
            release = list(map(str, torch.cuda or ()))
        else:
            release = re.findall(r"\d+", torch.version)[:3]
        if re.sub(r"\D", "", number) not in ("".join(release[:count]) for count in (1, 2, 3)):
            return False
    return True
