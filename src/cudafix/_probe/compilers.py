"""Host compilers: the ones that the environment names, and others that are installed."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from .._catalog.releases import CLASHING_MATH
from .._model.facts import Compiler, Host
from .background import Background
from .disk import Disk

_CXX_NAME = re.compile(r"(\w+-conda-linux-gnu-)?g\+\+(-\d+)?")
_TOOLSETS = "/opt/rh"  # Red Hat's side-by-side compilers, which are on PATH only when enabled.
# Needs the C++ front end and library, and shows glibc's declarations.
_PROBE = """
#include <cstddef>
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS  // Skips <cmath>, which takes twice as long.
#include <math.h>
cudafix_probe __GNUC__ __clang_major__
"""


def find_host(
    disk: Disk,
    commands: Iterable[str],
    env: Mapping[str, str],
    on_path: Sequence[str],
    prefixes: Sequence[str],
) -> Host:
    """Examines `commands`, such as `gcc-11` or `ccache g++`, and each gcc on PATH or in `prefixes`."""
    pairs = _installed_pairs(disk, [*on_path, *(f"{prefix}/bin" for prefix in prefixes)])
    words = {command: _words(disk, command, on_path) for command in (*commands, *(cxx for _, cxx in pairs))}
    distinct = set(filter(None, words.values()))
    runs = {each: Background(disk.run, [*each, "-E", "-x", "c++", "-"], env, _PROBE) for each in distinct}
    outputs = {each: run.result()[1] for each, run in runs.items() if run.result()[0] == 0}
    named = {command: parse_probe(command, each, outputs.get(each, "")) for command, each in words.items()}
    installed = ((cc, named[cxx]) for cc, cxx in pairs)
    return Host(named, tuple(replace(compiler, cc=cc) for cc, compiler in installed if compiler))


def _words(disk: Disk, command: str, search_path: Sequence[str]) -> tuple[str, ...]:
    """What to run, the same for all the names of one gcc. Empty where there is no such program."""
    try:
        words = [command] if os.path.isabs(command) and os.path.exists(command) else shlex.split(command)
    except ValueError:
        return ()
    if words and "/" in words[0] and os.path.isdir(words[0]):  # -ccbin also takes a folder.
        words = [os.path.join(words[0], "gcc")]
    found = disk.which(words[0], search_path) if words else []
    if not found:
        return ()
    real = os.path.realpath(found[0])  # ccache and clang go by the name that they are called by.
    return (real if re.search(r"g(cc|\+\+)(-\d+)?$", real) else found[0], *words[1:])


def parse_probe(command: str, words: tuple[str, ...], output: str) -> Compiler | None:
    found = re.search(r"cudafix_probe\s+(\d+)\s+(\w+)", re.sub(r"(?m)^#.*$", "", output[-2000:]))
    if not found:
        return None
    is_clang = found[2].isdigit()
    return Compiler(
        cc=command,
        cxx=command,
        family="clang" if is_clang else "gcc",
        major=int(found[2] if is_clang else found[1]),
        strict_math=tuple(name for name in CLASHING_MATH if f" {name} (" in output),
        words=words,
        has_sysroot="/sysroot/usr/include/" in output,
    )


def _installed_pairs(disk: Disk, folders: Iterable[str]) -> list[tuple[str, str]]:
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
