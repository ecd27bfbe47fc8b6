"""Lists the CUDA headers and libraries in a set of folders."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from .._live import stamp
from .._model import Crt, Files
from .disk import Disk

if TYPE_CHECKING:
    from .._model import Version

# The functions that CUDA declares and that glibc 2.41 and 2.42 came to declare too.
CLASHING_MATH = ("sinpi", "sinpif", "cospi", "cospif", "rsqrt", "rsqrtf")

_CCCL = ("thrust", "cub", "cuda", "nv")
_LIBRARY = re.compile(
    r"lib(cudart|cudadevrt|culibos|cublas|cudnn|cufft|cufile|cupti|curand|cusolver|cusparse|nccl|npp"
    r"|nvblas|nvfatbin|nvjpeg|nvJitLink|nvperf|nvptxcompiler|nvrtc|nvshmem|nvToolsExt|nvtx3|nvvm)"
    r"[\w-]*\.(a|so(\.\d+)*)"
)
# For /usr/include and conda prefixes, where everything else's headers lie among CUDA's.
_HEADER = re.compile(
    r"(cuda|cublas|cudnn|cufft|cufile|cupti|curand|cusolver|cusparse|cuComplex|nccl|npp|sm_\d\d_"
    r"|nv(blas|functional|jpeg|JitLink|Fatbin|ml|perf|PTX|rtc|shmem|ToolsExt|tx3|vm)|cooperative_groups"
    r"|(surface|texture|vector|driver|device|builtin|library|common|math)_\w*(functions|types)\.h"
    r"|channel_descriptor|device_launch_parameters|fatbinary|host_(config|defines)|math_constants|mma\.h|crt$)"
)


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
    """Where two folders hold the same name, the first wins."""
    includes, libs = list(includes), list(libs)
    headers = _list(disk, includes, skip, _HEADER.match if shared else lambda n: not n.startswith(("_", ".")))
    cccl = _list(disk, [d for i in includes for d in (f"{i}/cccl", i)], skip, _CCCL.__contains__)
    libraries = _list(disk, libs, skip, is_cuda_library)
    stubs = _list(disk, [f"{d}/stubs" for d in libs], skip, ("libcuda.so", "libnvidia-ml.so").__contains__)
    runtime = parse_runtime_version(disk.text(headers.get("cuda_runtime_api.h", "")))
    crt = headers.get("crt")
    if "thrust" not in cccl or not disk.exists(cccl["thrust"] + "/version.h"):
        cccl = {}
    sized = [*headers.values(), *libraries.values(), *([cccl["thrust"] + "/version.h"] if cccl else [])]
    return Files(
        headers={n: path for n, path in headers.items() if n not in (*_CCCL, "cccl", "crt")},
        cccl=cccl,
        libraries=libraries,
        stubs=stubs,
        crt=_read_crt(disk, crt) if crt else None,
        runtime=runtime if "cuda_runtime.h" in headers else None,
        identity=tuple(str(found[2]) for found in map(stamp, sized) if found and stat.S_ISREG(found[0])),
    )


def _list(
    disk: Disk, folders: list[str], skip: Collection[str], wanted: Callable[[str], object]
) -> dict[str, str]:
    found: dict[str, str] = {}
    for folder in folders:
        for name in filter(wanted, disk.names(folder)):
            path = f"{folder}/{name}"
            if name not in found and path not in skip and os.access(path, os.R_OK):
                found[name] = path
    return found


def parse_runtime_version(header: str) -> Version | None:
    found = re.search(r"#define\s+CUDART_VERSION\s+(\d+)", header)
    return release_of(int(found[1])) if found else None


def release_of(number: int) -> Version:
    """12080 is CUDA 12.8."""
    return number // 1000, number % 1000 // 10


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
