"""NVIDIA's wheels: a folder each under `nvidia/` for CUDA 11 and 12, and a shared `nvidia/cu13/` after."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from .._catalog.components import BY_NAME, COMPONENTS
from .._catalog.releases import FIRST_SHARED_FOLDER_MAJOR
from .._model.facts import Files
from .._model.versions import Version, numbers
from .disk import Disk
from .distributions import Installed, installed
from .files import read_files, read_tools

_ANY_WHEEL = "|".join((r"cuda_[a-z_]+?", *(component.wheel for component in COMPONENTS)))
_SHARED_FOLDER = re.compile(r"cu\d\d")


def shared_roots(disk: Disk, sites: Sequence[str]) -> list[str]:
    found = [(site, name) for site in sites for name in disk.names(f"{site}/nvidia")]
    return [f"{site}/nvidia/{name}" for site, name in found if _SHARED_FOLDER.fullmatch(name)]


def majors(disk: Disk, sites: Sequence[str]) -> set[int]:
    named = {_major(wheel) for site in sites for wheel in _wheels(disk, site)}
    return {*filter(None, named), *(int(root[-2:]) for root in shared_roots(disk, sites))}


def read_wheels(disk: Disk, sites: Sequence[str], major: int) -> Files:
    """All the wheels of one CUDA major, as one source. Earlier sites win."""
    folders, versions, of_other_majors = [], [], set()
    unnamed_major = major if major >= FIRST_SHARED_FOLDER_MAJOR else None
    for site in sites:
        wheels = _wheels(disk, site)
        versions += [wheel.version for wheel in wheels if (_major(wheel) or unnamed_major) == major]
        for name in disk.names(f"{site}/nvidia"):
            owners = [wheel for wheel in wheels if wheel.name == f"nvidia_{name}_cu{_major(wheel)}"]
            if _serves(name, owners, major):
                folders.append(f"{site}/nvidia/{name}")
                if len(owners) > 1:  # The cu11 and cu12 wheels of a component share its folder.
                    listed = {_major(wheel): wheel.files() for wheel in owners}
                    of_other_majors |= set().union(*listed.values()) - listed[major]
    folders.sort(key=lambda folder: not folder.endswith((f"/cu{major}", "/" + BY_NAME["cudart"].wheel)))
    includes, libs = [f"{folder}/include" for folder in folders], [f"{folder}/lib" for folder in folders]
    files = with_releases(disk, read_files(disk, includes, libs, skip=of_other_majors))
    if files.runtime and files.runtime[0] != major:
        files = replace(files, runtime=None)
    return replace(files, identity=(*files.identity, *versions), tools=read_tools(disk, folders))


def with_releases(disk: Disk, files: Files) -> Files:
    """Adds the releases of crt/ and CCCL, which their headers don't state, where wheels installed them."""
    if files.crt:
        header = files.crt.files["host_config.h"]
        version = version_of(disk, header, "crt") or version_of(disk, header, "nvcc")
        files = replace(files, crt=replace(files.crt, release=version and version[:2]))
    if files.cccl:
        version = version_of(disk, files.cccl["thrust"], "cccl")
        files = replace(files, cccl_release=version and version[:2])
    return files


def version_of(disk: Disk, path: str, component: str) -> Version | None:
    """The version of the component's wheel, if `path` is a file of a wheel."""
    place = re.fullmatch(r"(.*)/nvidia/(\w+)/(include|lib)/.*", path)
    if not place:
        return None
    ending = "" if _SHARED_FOLDER.fullmatch(place[2]) else r"_cu\d\d"
    wheels = installed(disk, place[1], f"nvidia_{BY_NAME[component].wheel}{ending}")
    return numbers(wheels[0].version) if wheels else None


def toolkit_pin(disk: Disk, sites: Sequence[str]) -> str | None:
    return next((each.version for site in sites for each in installed(disk, site, "cuda_toolkit")), None)


def _wheels(disk: Disk, site: str) -> list[Installed]:
    return installed(disk, site, rf"nvidia_(?:{_ANY_WHEEL})(?:_cu\d\d)?")


def _major(wheel: Installed) -> int | None:
    """From the name's -cuNN ending, which the wheels of the shared folder lack."""
    return int(wheel.name[-2:]) if _SHARED_FOLDER.fullmatch(wheel.name[-4:]) else None


def _serves(folder: str, owners: list[Installed], major: int) -> bool:
    if owners:
        return major in map(_major, owners)
    if major >= FIRST_SHARED_FOLDER_MAJOR:
        return folder in (f"cu{major}", *(component.wheel for component in COMPONENTS if component.addon))
    return bool(re.fullmatch(_ANY_WHEEL, folder))
