"""ninja and Python's headers."""

from __future__ import annotations

import os
import re
import sys
import sysconfig
from collections.abc import Mapping, Sequence

from .._model import Ninja, Python
from .disk import Disk


def find_ninja(
    disk: Disk, env: Mapping[str, str], search_path: Sequence[str], sites: Sequence[str], parts: Sequence[str]
) -> Ninja | None:
    """A working ninja on PATH stays: another version would discard its log and rebuild everything."""
    on_path = disk.which("ninja", search_path)
    folders = [
        *(f"{site}/{place}" for site in sites for place in ("ninja/data/bin", "bin")),
        os.path.dirname(sys.executable or ""),
        f"{sys.prefix}/bin",
        os.path.expanduser("~/.local/bin"),
        *(f"{part}/bin" for part in parts),
    ]

    def works(path: str) -> bool:
        status, output = disk.run([path, "--version"], env)
        return status == 0 and bool(re.match(r"\d+\.\d+", output))

    if on_path and works(on_path[0]):
        return Ninja(on_path[0], on_path=True)
    others = filter(works, dict.fromkeys(disk.which("ninja", folders) + on_path[1:]))
    return next((Ninja(path, on_path=False) for path in others), None)


def find_python(disk: Disk, env: Mapping[str, str], parts: Sequence[str]) -> Python:
    include = sysconfig.get_path("include", "posix_prefix")  # As torch asks for it.
    abi = "t" if "t" in sys.abiflags else ""
    name = f"python{sys.version_info[0]}.{sys.version_info[1]}{abi}"
    searched = [include, *env.get("CPATH", "").split(":"), *env.get("CPLUS_INCLUDE_PATH", "").split(":")]

    def has_headers(folder: str) -> bool:
        return bool(folder) and disk.exists(f"{folder}/Python.h")

    split_config = f"/usr/include/{os.uname().machine}-linux-gnu/{name}"
    return Python(
        executable=sys.executable,
        version=tuple(sys.version_info[:2]),
        include=include,
        has_headers=any(map(has_headers, searched)),
        fetched_headers=next(filter(has_headers, (f"{part}/include/{name}" for part in parts)), None),
        split_config=split_config
        if include.startswith("/usr/include/") and disk.exists(split_config)
        else None,
        abi=abi,
    )
