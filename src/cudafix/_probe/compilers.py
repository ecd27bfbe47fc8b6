"""Host compilers: the ones that the environment names, and others that are installed."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

from .._model import Compiler
from .disk import Disk
from .files import CLASHING_MATH

_CXX_NAME = re.compile(r"(\w+-conda-linux-gnu-)?g\+\+(-\d+)?")
_TOOLSETS = "/opt/rh"  # Red Hat's side-by-side compilers, which are on PATH only when enabled.
# Needs the C++ front end and library, and shows glibc's declarations.
_PROBE = "#include <cstddef>\n#include <math.h>\ncudafix_probe __GNUC__ __clang_major__\n"


def examine(disk: Disk, command: str, env: Mapping[str, str], search_path: Sequence[str]) -> Compiler | None:
    """The compiler behind a command such as `gcc-11` or `ccache g++`, or None if it can't compile C++."""
    try:
        words = [command] if os.path.exists(command) else shlex.split(command)
    except ValueError:
        return None
    if words and os.path.isdir(words[0]):  # -ccbin also takes a folder.
        words = [os.path.join(words[0], "gcc")]
    found = disk.which(words[0], search_path) if words else []
    if not found:
        return None
    status, output = disk.run([found[0], *words[1:], "-E", "-x", "c++", "-"], env, _PROBE)
    return parse_probe(command, output) if status == 0 else None


def parse_probe(command: str, output: str) -> Compiler | None:
    found = re.search(r"cudafix_probe\s+(\d+)\s+(\w+)", re.sub(r"(?m)^#.*$", "", output[-2000:]))
    if not found:
        return None
    is_clang = found[2].isdigit()
    declared = set(re.findall(r"extern (?:double|float) (\w+) \(", output))
    return Compiler(
        cc=command,
        cxx=command,
        family="clang" if is_clang else "gcc",
        major=int(found[2] if is_clang else found[1]),
        strict_math=tuple(name for name in CLASHING_MATH if name in declared),
        own_sysroot="/sysroot/usr/include/" in output,
    )


def installed_pairs(disk: Disk, folders: Iterable[str]) -> list[tuple[str, str]]:
    """Each gcc with its g++. clang is no way out: it would read the unfit gcc's C++ headers."""
    toolsets = [f"{_TOOLSETS}/{name}/root/usr/bin" for name in disk.names(_TOOLSETS)]
    pairs: dict[str, tuple[str, str]] = {}
    for folder in (*folders, *toolsets):
        for name in filter(_CXX_NAME.fullmatch, disk.names(folder)):
            cc = os.path.join(folder, name.replace("g++", "gcc"))
            cxx = os.path.join(folder, name)
            if disk.is_program(cc) and disk.is_program(cxx):
                pairs.setdefault(os.path.realpath(cxx), (cc, cxx))
    return list(pairs.values())
