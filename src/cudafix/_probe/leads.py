"""The places where a toolkit may be."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping, Sequence

from .._model import ARGUMENT, FETCHED, PIP
from .._records import Record
from .disk import Disk
from .wheels import shared_roots

# Each step is a pattern for one folder's name.
_SYSTEM_PLACES = (
    ("/usr/local", r"cuda(-[\d.]+)?"),
    ("/opt", r"cuda(-[\d.]+)?"),
    ("/usr/lib", "nvidia-cuda-toolkit"),
    ("/opt/nvidia/hpc_sdk", r"Linux_\w+", r"\d+\.\d+", "cuda", r"\d+\.\d+"),
)


class Lead(Record):
    origin: str
    path: str
    nvcc: str | None


def find_leads(
    disk: Disk,
    env: Mapping[str, str],
    named: str | None,
    search_path: Sequence[str],
    sites: Sequence[str],
    fetched: Sequence[str],
) -> list[Lead]:
    """In the order of choice. A folder that the user named is a lead even with no nvcc in it."""
    leads = [_lead(disk, ARGUMENT, named)] if named else []
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        leads += [_lead(disk, variable, path) for path in _meant_folders(disk, env.get(variable, ""))]

    prefixes = [p for p in (sys.prefix, env.get("CONDA_PREFIX"), sys.base_prefix) if p]
    places = [
        *((PIP, root) for root in shared_roots(disk, sites)),
        *((FETCHED, root) for part in fetched for root in (part, *shared_roots(disk, [part]))),
        *(("conda", prefix) for prefix in prefixes if disk.exists(f"{prefix}/conda-meta")),
    ]
    found = [_lead(disk, origin, path) for origin, path in places]
    found += [Lead("PATH", os.path.dirname(os.path.dirname(p)), p) for p in disk.which("nvcc", search_path)]
    found += [_lead(disk, "system", path) for place in _SYSTEM_PLACES for path in _expand(disk, *place)]
    return leads + [lead for lead in found if lead.nvcc]


def _lead(disk: Disk, origin: str, path: str) -> Lead:
    # People also name the bin folder, or nvcc itself.
    guesses = [os.path.join(path, "bin", "nvcc")]
    if os.path.basename(path.rstrip("/")) in ("bin", "nvcc"):
        guesses += [os.path.join(path, "nvcc"), path]
    return Lead(origin, path, next(filter(disk.is_program, guesses), None))


def _meant_folders(disk: Disk, value: str) -> list[str]:
    """The folders that a variable names, allowing for colon lists, quotes and an unexpanded `~`."""
    if os.path.isabs(value) and disk.exists(value):
        return [value]
    entries = (entry.strip().strip("'\"") for entry in value.split(":"))
    return [os.path.abspath(os.path.expanduser(entry)) for entry in entries if entry]


def _expand(disk: Disk, top: str, *patterns: str) -> list[str]:
    paths = [top]
    for pattern in patterns:
        paths = [f"{path}/{n}" for path in paths for n in disk.names(path) if re.fullmatch(pattern, n)]
    return paths
