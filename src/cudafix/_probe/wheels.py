"""NVIDIA's wheels: `nvidia/<part>/` for CUDA 11 and 12, and a shared `nvidia/cu13/` from 13 on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._model import Files
from .._records import Record
from .disk import Disk
from .files import read_files

if TYPE_CHECKING:
    from .._model import Version

_PART = (
    r"cuda_[a-z_]+?|cublas|cudnn|cufft|cufile|curand|cusolver|cusparse|cusparselt|nccl|nvfatbin"
    r"|nvjitlink|nvjpeg|npp|nvml_dev|nvshmem|nvtx|nvvm"
)
_DIST = re.compile(rf"nvidia_({_PART})(?:_cu(\d\d))?-((\d+)\.(\d+)[^-]*)\.dist-info")
_OWN_FOLDER_IN_ANY_MAJOR = ("cudnn", "cusparselt", "nccl", "nvshmem")
_FIRST_SHARED_MAJOR = 13


class _Dist(Record):
    info: str
    part: str
    major: int | None  # From the name's -cuNN ending, which the shared layout's wheels lack.
    version: str
    release: Version


def shared_roots(disk: Disk, sites: Sequence[str]) -> list[str]:
    return [f"{s}/nvidia/{n}" for s in sites for n in disk.names(f"{s}/nvidia") if re.fullmatch(r"cu\d\d", n)]


def majors(disk: Disk, sites: Sequence[str]) -> set[int]:
    split = {dist.major for site in sites for dist in _dists(disk, site) if dist.major}
    return split | {int(root[-2:]) for root in shared_roots(disk, sites)}


def read_wheels(disk: Disk, sites: Sequence[str], major: int) -> Files:
    """All the wheels of one CUDA major, as one source. Earlier sites win."""
    folders, ours, foreign = [], [], set()
    for site in sites:
        dists = _dists(disk, site)
        shared_major = major if major >= _FIRST_SHARED_MAJOR else None
        ours += [dist for dist in dists if (dist.major or shared_major) == major]
        for name in disk.names(f"{site}/nvidia"):
            owners = [dist for dist in dists if dist.part == name and dist.major]
            if name == f"cu{major}" or _serves(name, owners, major):
                folders.append(f"{site}/nvidia/{name}")
                # The cu11 and cu12 wheels of a part install into the same folder.
                if len(owners) > 1:
                    listed = {dist.major: _recorded(disk, site, dist) for dist in owners}
                    foreign |= set().union(*listed.values()) - listed.get(major, set())
    folders.sort(key=lambda folder: not folder.endswith((f"/cu{major}", "/cuda_runtime")))
    files = read_files(disk, (f"{f}/include" for f in folders), (f"{f}/lib" for f in folders), skip=foreign)
    if files.runtime and files.runtime[0] != major:
        files = files.replace(runtime=None)
    return with_releases(disk, files).replace(identity=(*files.identity, *(dist.version for dist in ours)))


def with_releases(disk: Disk, files: Files) -> Files:
    """Adds the releases of crt/ and CCCL, which their headers don't state, where wheels installed them."""
    if files.crt:
        release = _release(disk, files.crt.files["host_config.h"], ("cuda_crt", "cuda_nvcc"))
        files = files.replace(crt=files.crt.replace(release=release))
    if files.cccl:
        files = files.replace(cccl_release=_release(disk, files.cccl["thrust"], ("cuda_cccl",)))
    return files


def toolkit_pin(disk: Disk, sites: Sequence[str]) -> str | None:
    found = (re.fullmatch(r"cuda_toolkit-(.+)\.dist-info", n) for site in sites for n in disk.names(site))
    return next((match[1] for match in found if match), None)


def _release(disk: Disk, path: str, parts: tuple[str, ...]) -> Version | None:
    place = re.fullmatch(r"(.*)/nvidia/(\w+)/include/.*", path)
    if not place:
        return None
    is_split = not re.fullmatch(r"cu\d\d", place[2])
    dists = [dist for dist in _dists(disk, place[1]) if bool(dist.major) == is_split]
    return next((dist.release for part in parts for dist in dists if dist.part == part), None)


def _serves(folder: str, owners: list[_Dist], major: int) -> bool:
    if owners:
        return any(dist.major == major for dist in owners)
    if major >= _FIRST_SHARED_MAJOR:
        return folder in _OWN_FOLDER_IN_ANY_MAJOR
    return bool(re.fullmatch(_PART, folder))


def _dists(disk: Disk, site: str) -> list[_Dist]:
    found = filter(None, map(_DIST.fullmatch, disk.names(site)))
    return [_Dist(m[0], m[1], int(m[2]) if m[2] else None, m[3], (int(m[4]), int(m[5]))) for m in found]


def _recorded(disk: Disk, site: str, dist: _Dist) -> set[str]:
    lines = disk.text(f"{site}/{dist.info}/RECORD").splitlines()
    return {f"{site}/{line.partition(',')[0]}" for line in lines}
