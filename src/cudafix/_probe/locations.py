"""The places where a toolkit may be."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._catalog.layouts import DEFAULT_HOME, SYSTEM_PLACES
from .._model.facts import ARGUMENT, DOWNLOADED, PIP
from .._model.interpreter import Interpreter
from .disk import Disk
from .wheels import shared_roots


@dataclass(frozen=True)
class Location:
    origin: str
    path: str
    nvcc: str | None


def named_locations(disk: Disk, env: Mapping[str, str], named: str | None) -> list[Location]:
    """A folder that the user named counts even with no nvcc in it, so that they hear why it lost."""
    found = [_location(disk, ARGUMENT, named)] if named else []
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        found += [_location(disk, variable, path) for path in _meant_folders(disk, env.get(variable, ""))]
    return found


def home_in_use(disk: Disk, env: Mapping[str, str], on_path: Sequence[str]) -> str | None:
    """What torch takes for CUDA_HOME when left alone, as the very string that goes into its commands."""
    named = env.get("CUDA_HOME") or env.get("CUDA_PATH")
    if named:
        return named
    for nvcc in disk.which("nvcc", on_path):
        return os.path.dirname(os.path.dirname(nvcc))
    return DEFAULT_HOME if disk.exists(DEFAULT_HOME) else None


def locations_behind(disk: Disk, env: Mapping[str, str], on_path: Sequence[str]) -> dict[str, Location]:
    """Where each variable that can name an nvcc leads. A bare `nvcc` follows PATH, and is left out."""
    found = {}
    for variable, value in (
        ("CUDA_HOME", home_in_use(disk, env, on_path)),
        ("CUDA_PATH", env.get("CUDA_PATH")),
    ):
        for path in _meant_folders(disk, value or "")[:1]:
            found[variable] = _location(disk, variable, path)
    programs = {name: re.findall(r"\S*/nvcc\b", env.get(name, "")) for name in ("PYTORCH_NVCC", "CUDACXX")}
    for variable, paths in {**programs, "PATH": disk.which("nvcc", on_path)}.items():
        for path in paths[:1]:
            nvcc = path if disk.is_program(path) else None
            found[variable] = Location(variable, os.path.dirname(os.path.dirname(path)), nvcc)
    return found


def other_locations(
    disk: Disk, python: Interpreter, env: Mapping[str, str], on_path: Sequence[str], downloads: Sequence[str]
) -> list[Location]:
    """In the order of choice."""
    found = [_location(disk, PIP, root) for root in shared_roots(disk, python.sites)]
    for download in downloads:
        found += [_location(disk, DOWNLOADED, root) for root in (download, *shared_roots(disk, [download]))]
    for prefix in (python.prefix, env.get("CONDA_PREFIX"), python.base_prefix):
        if prefix and disk.exists(f"{prefix}/conda-meta"):
            found.append(_location(disk, "conda", prefix))
    for nvcc in disk.which("nvcc", on_path):
        found.append(Location("PATH", os.path.dirname(os.path.dirname(nvcc)), nvcc))
    for place in SYSTEM_PLACES:
        found += [_location(disk, "system", path) for path in _expand(disk, *place)]
    return [location for location in found if location.nvcc]


def _location(disk: Disk, origin: str, path: str) -> Location:
    # People also name the bin folder, or nvcc itself.
    guesses = [os.path.join(path, "bin", "nvcc")]
    if os.path.basename(path.rstrip("/")) in ("bin", "nvcc"):
        guesses += [os.path.join(path, "nvcc"), path]
    return Location(origin, path, next(filter(disk.is_program, guesses), None))


def _meant_folders(disk: Disk, value: str) -> list[str]:
    """The folders that a variable names, allowing for colon lists, quotes and an unexpanded `~`."""
    if os.path.isabs(value) and disk.exists(value):
        return [value]
    entries = (entry.strip().strip("'\"") for entry in value.split(":"))
    return [os.path.abspath(os.path.expanduser(entry)) for entry in entries if entry]


def _expand(disk: Disk, top: str, *patterns: str) -> list[str]:
    paths = [top]
    for pattern in patterns:
        fits = re.compile(pattern).fullmatch
        paths = [f"{path}/{name}" for path in paths for name in disk.names(path) if fits(name)]
    return paths
