"""Which CUDA libraries the loader finds by itself, and which of those are older than the wheels' own."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from .._catalog.components import COMPONENTS, Component
from .._model.facts import Files, Shadow
from .._model.versions import Version, numbers
from .disk import Disk
from .files import is_cuda_library
from .wheels import version_of


def loadable(disk: Disk, load_path: Sequence[str]) -> dict[str, str]:
    """Each library's name, and the file that a program with no run path would get."""
    paths = [
        f"{folder}/{name}" for folder in load_path if os.path.isabs(folder) for name in disk.names(folder)
    ]
    paths += re.findall(r"(?<=\0)/[^\0]*/lib(?:cu|n)[^\0/]*", disk.text("/etc/ld.so.cache"))
    found: dict[str, str] = {}
    for path in paths:
        if is_cuda_library(os.path.basename(path)) and os.path.exists(path):
            found.setdefault(os.path.basename(path), path)
    return found


def shadows(disk: Disk, wheels: Files, release: Version, load_path: Sequence[str]) -> tuple[Shadow, ...]:
    """A copy that is newer, or whose version can't be told, may be there on purpose, and is left alone."""
    found = []
    for component in COMPONENTS:
        for name, library in wheels.libraries.items():
            if not any(re.fullmatch(rf"lib{pattern}\.so\.\d+", name) for pattern in component.shadowable):
                continue
            foreign = next(filter(disk.watch, (f"{folder}/{name}" for folder in load_path)), None)
            if foreign and not os.path.samefile(foreign, library):
                theirs, ours = _version(disk, foreign, component), _version(disk, library, component)
                if not component.addon:  # Its wheel may be far newer than the release that needs it.
                    ours = min(ours, release) if ours else release
                if theirs[: len(ours)] < ours[: len(theirs)]:
                    found.append(Shadow(library, foreign, theirs))
    return tuple(found)


def loaded_by_transformer_engine(disk: Disk, sites: Sequence[str], wheels: Files) -> tuple[str, ...]:
    """Where it finds no toolkit, it loads every file of these components, the `.alt` copies included."""
    if not any(disk.exists(f"{site}/transformer_engine") for site in sites):
        return ()
    is_loaded = re.compile(r"lib(nvrtc|curand|cublas|cudart|cudnn).*\.so\.[\d.]+").fullmatch
    folders = dict.fromkeys(map(os.path.dirname, wheels.libraries.values()))
    return tuple(f"{folder}/{name}" for folder in folders for name in disk.names(folder) if is_loaded(name))


def _version(disk: Disk, library: str, component: Component) -> Version:
    """From its wheel, its real file's name or its symbols. Empty if none tells."""
    real = os.path.realpath(library)
    in_name = numbers(real.rpartition(".so.")[2])
    version = version_of(disk, real, component.name) or (in_name if len(in_name) > 1 else ())
    if not version and component.version_symbol:
        with open(real, "rb") as file:
            symbols = re.findall(component.version_symbol.encode(), file.read(1 << 20))
        version = max((tuple(map(int, symbol)) for symbol in symbols), default=())
    return version
