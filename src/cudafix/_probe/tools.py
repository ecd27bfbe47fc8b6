"""ninja, Python's headers, and CUDA's tools apart from a toolkit."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from .._catalog.components import BY_PLACE
from .._model.facts import Ninja, PythonHeaders
from .._model.interpreter import Interpreter
from .disk import Disk


def find_ninja(
    disk: Disk, python: Interpreter, env: Mapping[str, str], on_path: Sequence[str], downloads: Sequence[str]
) -> Ninja | None:
    """A working ninja on PATH stays: another version would discard its log and rebuild everything."""
    found_on_path = disk.which("ninja", on_path)
    folders = [
        *(f"{site}/{place}" for site in python.sites for place in ("ninja/data/bin", "bin")),
        os.path.dirname(python.executable),
        f"{python.prefix}/bin",
        os.path.expanduser("~/.local/bin"),
        *(f"{download}/{place}" for download in downloads for place in ("ninja/data/bin", "bin")),
    ]

    def works(path: str) -> bool:
        status, output = disk.run([path, "--version"], env)
        return status == 0 and bool(re.match(r"\d+\.\d+", output))

    if found_on_path and works(found_on_path[0]):
        return Ninja(found_on_path[0], on_path=True)
    others = filter(works, dict.fromkeys(disk.which("ninja", folders) + found_on_path[1:]))
    return next((Ninja(path, on_path=False) for path in others), None)


def find_tools_on_path(disk: Disk, on_path: Sequence[str]) -> dict[str, str]:
    places = [place for place in BY_PLACE if place.startswith("bin/")]
    return {place: path for place in places for path in disk.which(os.path.basename(place), on_path)[:1]}


def find_python_headers(
    disk: Disk, python: Interpreter, env: Mapping[str, str], downloads: Sequence[str]
) -> PythonHeaders:
    def has_headers(folder: str) -> bool:
        return bool(folder) and disk.exists(f"{folder}/Python.h")

    searched = [
        python.include,
        *env.get("CPATH", "").split(":"),
        *env.get("CPLUS_INCLUDE_PATH", "").split(":"),
    ]
    split_config = f"/usr/include/{python.machine}-linux-gnu/{python.name}"
    is_split = python.include.startswith("/usr/include/") and disk.exists(split_config)
    return PythonHeaders(
        found=any(map(has_headers, searched)),
        downloaded=next(filter(has_headers, (f"{top}/include/{python.name}" for top in downloads)), None),
        split_config=split_config if is_split else None,
    )
