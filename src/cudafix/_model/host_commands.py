"""Which host compilers torch and nvcc run, under given variables."""

from __future__ import annotations

import re
from collections.abc import Mapping


def nvcc_flags(env: Mapping[str, str]) -> str:
    return f"{env.get('NVCC_PREPEND_FLAGS', '')} {env.get('NVCC_APPEND_FLAGS', '')}"


def ccbin_in(flags: str) -> str | None:
    found = re.findall(r"(?:-ccbin|--compiler-bindir)[= ]+(\S+)", flags)
    return found[-1].strip("'\"") if found else None


def commands_in_use(env: Mapping[str, str], default_gcc: str = "gcc") -> tuple[str, str]:
    """The compiler behind nvcc, and the one for .cpp files. torch passes CC; the last -ccbin wins."""
    for_nvcc = (
        ccbin_in(env.get("NVCC_APPEND_FLAGS", ""))
        or env.get("CC")
        or ccbin_in(env.get("NVCC_PREPEND_FLAGS", ""))
        or env.get("NVCC_CCBIN")
    )
    return for_nvcc or env.get("CC", default_gcc), env.get("CXX", "c++")  # torch passes an empty one on.
