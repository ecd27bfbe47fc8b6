"""Which host compilers torch and nvcc run, under given variables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple


class HostCommands(NamedTuple):
    cc: str  # Behind nvcc in torch's builds.
    cxx: str  # For .cpp files and the link.
    for_plain_nvcc: str  # Behind nvcc as make and CMake run it, where CC counts for nothing.


def nvcc_flags(env: Mapping[str, str]) -> str:
    return f"{env.get('NVCC_PREPEND_FLAGS', '')} {env.get('NVCC_APPEND_FLAGS', '')}"


def ccbin_in(flags: str) -> str | None:
    found = re.findall(r"(?:-ccbin|--compiler-bindir)[= ]+(\S+)", flags)
    return found[-1].strip("'\"") if found else None


def commands_in_use(env: Mapping[str, str], default_gcc: str | None = None) -> HostCommands:
    """torch passes CC as -ccbin, even an empty one, and nvcc obeys the last -ccbin."""
    plain = ccbin_in(nvcc_flags(env)) or env.get("NVCC_CCBIN") or default_gcc or "gcc"
    cc = ccbin_in(env.get("NVCC_APPEND_FLAGS", "")) or env.get("CC", plain)
    return HostCommands(cc, env.get("CXX", "c++"), plain)
