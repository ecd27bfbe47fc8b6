"""The parts that `cudafix install` fetched. A folder's name says what it holds."""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING

from .. import _live, _store
from .._model import Files
from .._records import Record
from .disk import Disk
from .files import read_files
from .wheels import read_wheels

if TYPE_CHECKING:
    from .._model import Version

HEADER_KINDS = ("cccl", "headers")
RATTLER_KIND = f"rattler{sys.implementation.cache_tag}{sys.abiflags}".replace("-", "")
MANIFEST = "cudafix-part.txt"  # "N files", not counting itself, then the packages that they came from.


class Part(Record):
    kind: str  # nvcc, cccl, headers, gcc, python, ninja or RATTLER_KIND
    release: Version
    path: str


def part_name(kind: str, release: Version, files: list[str]) -> str:
    return _store.entry_name(f"{kind}-{release[0]}.{release[1]}-{os.uname().machine}", sorted(files))


def find_parts(disk: Disk) -> list[Part]:
    """The whole ones. Clusters purge files that have gone unread, one by one."""
    root = _live.main_root()
    folder = f"{root}/parts"
    name = re.compile(rf"([a-z0-9]+)-(\d+)\.(\d+)-{os.uname().machine}-[0-9a-f]{{16}}")
    found = filter(None, map(name.fullmatch, disk.names(folder) if _live.is_trusted(root) else ()))
    parts = [Part(m[1], (int(m[2]), int(m[3])), f"{folder}/{m[0]}") for m in found]
    return [part for part in parts if _is_whole(part.path)]


def rattler_folder() -> str | None:
    return next((part.path for part in find_parts(Disk()) if part.kind == RATTLER_KIND), None)


def count_files(folder: str) -> int:
    return sum(len(names) for _, _, names in os.walk(folder))


def _is_whole(folder: str) -> bool:
    expected = _live.read(f"{folder}/{MANIFEST}").partition(" files")[0]
    return expected.isdigit() and count_files(folder) > int(expected)


def read_header_part(disk: Disk, part: Part) -> Files:
    if disk.exists(f"{part.path}/nvidia"):
        files = read_wheels(disk, [part.path], part.release[0])
    else:
        targets = [f"{part.path}/targets/{name}" for name in disk.names(f"{part.path}/targets")]
        files = read_files(disk, (f"{t}/include" for t in targets), (f"{t}/lib" for t in targets))
    return files.replace(cccl_release=part.release)
