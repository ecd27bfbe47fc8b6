"""Lists the CUDA headers and libraries in a set of folders."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable

from .._catalog.components import ANY_LIBRARY, BY_PLACE, CCCL_FOLDERS
from .._catalog.layouts import OTHER_HEADER_STARTS
from .._catalog.releases import CLASHING_MATH
from .._model.facts import Crt, Files
from .._model.versions import Version, release_of
from .disk import Disk

_LIBRARY = re.compile(rf"lib({ANY_LIBRARY})[\w-]*\.(a|so(\.\d+)*)")
_CUDA_HEADER_START = f"{ANY_LIBRARY}|{OTHER_HEADER_STARTS}"


def is_cuda_library(name: str) -> bool:
    return bool(_LIBRARY.fullmatch(name))


def read_files(
    disk: Disk,
    includes: Iterable[str],
    libs: Iterable[str],
    *,
    shared: bool = False,
    skip: Collection[str] = (),
) -> Files:
    """Where two folders hold the same name, the first wins. A `shared` folder has other packages' too."""
    includes, libs = list(includes), list(libs)
    headers = _list(disk, includes, skip, _CUDA_HEADER_START if shared else r"[^_.]")
    cccl_places = [place for include in includes for place in (f"{include}/cccl", include)]
    cccl = _list(disk, cccl_places, skip, f"({'|'.join(CCCL_FOLDERS)})$")
    libraries = _list(disk, libs, skip, _LIBRARY.pattern + "$")
    stubs = _list(disk, [f"{lib}/stubs" for lib in libs], skip, r"lib(cuda|nvidia-ml)\.so$")
    runtime = parse_runtime_version(disk.text(headers.get("cuda_runtime_api.h", "")))
    crt = headers.get("crt")
    if "thrust" not in cccl or not disk.exists(cccl["thrust"] + "/version.h"):
        cccl = {}
    sized = [*headers.values(), *libraries.values(), *([cccl["thrust"] + "/version.h"] if cccl else [])]
    return Files(
        headers={name: path for name, path in headers.items() if name not in (*CCCL_FOLDERS, "cccl", "crt")},
        cccl=cccl,
        libraries=libraries,
        stubs=stubs,
        crt=_read_crt(disk, crt) if crt else None,
        runtime=runtime if "cuda_runtime.h" in headers else None,
        identity=tuple(str(os.path.getsize(path)) for path in sized if os.path.isfile(path)),
    )


def read_tools(disk: Disk, tops: Iterable[str]) -> dict[str, str]:
    """The tools that other programs look for in a toolkit, by their place under one of `tops`."""
    found: dict[str, str] = {}
    for top in tops:
        for place in BY_PLACE:
            if place.partition("/")[0] in disk.names(top) and disk.exists(f"{top}/{place}"):
                found.setdefault(place, f"{top}/{place}")
    return found


def _list(disk: Disk, folders: list[str], skip: Collection[str], pattern: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for folder in folders:
        for name in filter(re.compile(pattern).match, disk.names(folder)):
            path = f"{folder}/{name}"
            if name not in found and path not in skip and os.access(path, os.R_OK):
                found[name] = path
    return found


def parse_runtime_version(header: str) -> Version | None:
    found = re.search(r"#define\s+CUDART_VERSION\s+(\d+)", header)
    return release_of(int(found[1])) if found else None


def _read_crt(disk: Disk, folder: str) -> Crt | None:
    config = disk.text(f"{folder}/host_config.h")
    files = {name: f"{folder}/{name}" for name in disk.names(folder) if not name.startswith("_")}
    return parse_crt(files, config, disk.text(f"{folder}/math_functions.h")) if config else None


def parse_crt(files: dict[str, str], host_config: str, math_functions: str) -> Crt:
    gcc = re.search(r"if __GNUC__ > (\d+)", host_config)
    clang = re.findall(r"if \(__clang_major__ >= (\d+)\)", host_config)
    declared = re.findall(r"\nextern\b[^;(\n]* (\w+)\((?:double|float) \w+\)[ \t]*;", "\n" + math_functions)
    return Crt(
        files,
        max_gcc=int(gcc[1]) if gcc else None,
        max_clang=int(clang[-1]) - 1 if clang else None,
        bare_math=tuple(name for name in CLASHING_MATH if name in declared),
    )
