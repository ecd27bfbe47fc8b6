"""Finds the libraries that a library needs, as the dynamic loader would, without loading any."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from .._catalog.layouts import DEFAULT_HOME
from .._model.interpreter import Interpreter
from .._probe.reading import read
from .elf import Damaged, Library, Symbols, read_library, read_symbols

_ELF_MACHINES = {"x86_64": "EM_X86_64", "aarch64": "EM_AARCH64", "ppc64le": "EM_PPC64"}


class Loader:
    def __init__(
        self, python: Interpreter, env: Mapping[str, str], installed: Iterable[str], downloaded: Iterable[str]
    ) -> None:
        """`installed` has the paths of all packages' libraries, and `downloaded` the folders of cudafix's."""
        self.unreadable: dict[str, str] = {}  # Each path, and the reason.
        self.for_another_cpu: dict[str, Library] = {}  # By path.
        self._libraries: dict[str, Library | None] = {}
        self._symbols: dict[str, Symbols | None] = {}
        self._machine = _ELF_MACHINES.get(python.machine)
        self._preloads = _by_name(re.findall(r"/[^:\s]+", env.get("LD_PRELOAD", "")))
        self._load_path = list(filter(None, env.get("LD_LIBRARY_PATH", "").split(":")))
        self._cache = _by_name(re.findall(r"(?<=\0)/[^\0]+", read("/etc/ld.so.cache")))
        self._default_folders = (f"/usr/lib/{python.machine}-linux-gnu", "/usr/lib64", "/usr/lib")
        self._installed = _by_name(installed)
        homes = filter(None, (env.get("CUDA_HOME"), env.get("CUDA_PATH"), python.prefix, DEFAULT_HOME))
        self._toolkit_folders = [f"{home}/{lib}" for home in homes for lib in ("lib64", "lib")]
        self._toolkit_folders += downloaded
        program = self.library(os.path.realpath(python.executable))
        self._python_rpath = program.rpath if program else ()  # This is how conda's libraries come first.

    def library(self, path: str) -> Library | None:
        """None unless it is a library for this CPU."""
        if path not in self._libraries:
            try:
                found = read_library(path) if os.path.isfile(path) else None
            except Damaged as error:
                found, self.unreadable[path] = None, str(error)
            if found and self._machine not in (None, found.machine):
                self.for_another_cpu[path] = found
                found = None
            self._libraries[path] = found
        return self._libraries[path]

    def symbols(self, library: Library) -> Symbols | None:
        if library.path not in self._symbols:
            try:
                self._symbols[library.path] = read_symbols(library.path)
            except Damaged as error:
                self._symbols[library.path], self.unreadable[library.path] = None, str(error)
        return self._symbols[library.path]

    def find(self, name: str, needed_by: Library) -> Library | None:
        first = () if needed_by.runpath else (*needed_by.rpath, *self._python_rpath)
        paths = [
            *self._preloads.get(name, ()),
            *(os.path.join(folder, name) for folder in (*first, *self._load_path, *needed_by.runpath)),
            *self._cache.get(name, ()),
            *(os.path.join(folder, name) for folder in self._default_folders),
        ]
        return self._first(paths)

    def find_anywhere(self, name: str, needed_by: Library) -> Library | None:
        """Also where a package's own code may look, to load it by its path."""
        elsewhere = [*self._installed.get(name, ()), *(f"{each}/{name}" for each in self._toolkit_folders)]
        return self.find(name, needed_by) or self._first(elsewhere)

    def is_installed(self, name: str) -> bool:
        return name in self._installed

    def with_dependencies(self, libraries: Sequence[Library]) -> dict[str, Library]:
        """By name. As in a process, a name that is already there is not looked for again."""
        loaded = {library.name: library for library in libraries}
        waiting = list(libraries)
        while waiting:
            library = waiting.pop(0)
            for name in library.needed:
                found = None if name in loaded else self.find_anywhere(name, library)
                if found:
                    loaded[name] = found
                    waiting.append(found)
        return loaded

    def _first(self, paths: Iterable[str]) -> Library | None:
        return next(filter(None, (self.library(os.path.normpath(path)) for path in paths)), None)


def _by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in paths:
        found.setdefault(os.path.basename(path), []).append(path)
    return found
