"""What `cudafix install` has stored under `parts/`. A folder's name says what it holds."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .._model.versions import Version, dotted
from .._probe.disk import Disk
from .._probe.reading import read
from . import cleanup, files, roots

_USED_IN_BUILDS = ("nvcc", "cccl", "headers", "component", "gcc", "python", "ninja")  # Plans rest on these.
_MANIFEST = "cudafix-part.txt"  # "N files", not counting itself, then the packages that they came from.


@dataclass(frozen=True)
class Download:
    kind: str  # As in the Need that it met.
    release: Version
    path: str


def find(disk: Disk) -> list[Download]:
    """The whole ones. Clusters purge files that have gone unread, one by one."""
    return [download for download in _listed(disk) if _is_whole(disk, download)]


def publish(staged: str, kind: str, release: Version, packages: Sequence[str]) -> str:
    """Puts a prepared folder into use, in place of a damaged copy if there is one."""
    lines = [f"{_count_files(staged)} files", *packages]
    with open(f"{staged}/{_MANIFEST}", "w") as manifest:
        manifest.writelines(f"{line}\n" for line in lines)
    name = files.entry_name(f"{kind}-{dotted(release)}-{os.uname().machine}", sorted(packages))
    final = f"{roots.main_root()}/parts/{name}"
    for earlier in _listed(Disk()):  # Its name may have been made another way, and toolkits link to it.
        if _without_tags(read(f"{earlier.path}/{_MANIFEST}").splitlines()[1:]) == _without_tags(packages):
            final = earlier.path if earlier.kind == kind else final
    cleanup.discard(final)
    os.rename(staged, final)
    return final


def _listed(disk: Disk) -> list[Download]:
    root = roots.main_root()
    if not roots.is_trusted(root):
        return []
    pattern = re.compile(rf"([a-z0-9]+)-(\d+)\.(\d+)-{os.uname().machine}-[0-9a-f]{{16}}")
    names = filter(None, map(pattern.fullmatch, disk.names(f"{root}/parts")))
    return [Download(name[1], (int(name[2]), int(name[3])), f"{root}/parts/{name[0]}") for name in names]


def _without_tags(packages: Sequence[str]) -> set[str]:
    return {re.sub(r"(-[^-]+){3}\.whl$", "", name) for name in packages}


def _count_files(folder: str) -> int:
    return sum(len(names) for _, _, names in os.walk(folder))


def _is_whole(disk: Disk, download: Download) -> bool:
    """It also watches each subfolder, so that a saved plan notices a file that goes later."""
    expected, found = read(f"{download.path}/{_MANIFEST}").partition(" files")[0], 0
    for folder, _, names in os.walk(download.path):
        found += len(names)
        if download.kind in _USED_IN_BUILDS:
            disk.watch(folder)
    return expected.isdigit() and found > int(expected)
