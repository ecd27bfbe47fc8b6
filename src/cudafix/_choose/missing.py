"""What `cudafix install` would have to download for this machine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._model import Facts, dotted
from .._records import Record
from .host import Limits, choose_host, highest_gcc, limits_of
from .mix import cccl_too_new, sources_beside
from .ranking import ATEN_HEADERS, Option

if TYPE_CHECKING:
    from .._model import Version

FIRST_OBTAINABLE_MAJOR = 12  # Neither PyPI nor conda-forge has an nvcc 11.
FIRST_WHEEL_MAJOR = 13  # CUDA 12's "nvcc" wheel has no nvcc.

# A header, the cuda-toolkit extra that installs it, and that wheel's rough size in MB.
HEADER_WHEELS = {
    "cuda_runtime.h": ("cudart", 2),
    "cuda_profiler_api.h": ("profiler", 1),
    "nvml.h": ("nvml", 1),
    "cublas_v2.h": ("cublas", 420),
    "cusparse.h": ("cusparse", 200),
    "cusolverDn.h": ("cusolver", 130),
    "curand_kernel.h": ("curand", 60),
    "cufft.h": ("cufft", 190),
    "nvrtc.h": ("nvrtc", 60),
    "cupti.h": ("cupti", 12),
    "nvjpeg.h": ("nvjpeg", 5),
    "npp.h": ("npp", 150),
}
# Before an nvcc is here, its host_config.h can't be read. These are the releases that raised the limit.
_MAX_GCC_SINCE = {(12, 0): 12, (12, 4): 13, (12, 8): 14, (13, 0): 15, (13, 4): 16}
_CUDA_12_MINORS = range(10)
_WITHOUT_TORCH_OR_DRIVER = (13, 0)
_SAFEST_GCC = 12  # Every nvcc from 12.0 on takes it, and few systems' libstdc++ is older.
_EULA = "NVIDIA EULA"


class Need(Record):
    kind: str
    what: str
    source: str  # "PyPI" or "conda-forge"
    megabytes: int  # An estimate, since nothing is asked of the network before the user agrees.
    licence: str
    releases: tuple[Version, ...]  # Acceptable ones, best first.
    extras: tuple[str, ...] = ()  # Of the cuda-toolkit package.


def needs(facts: Facts, best: Option | None, headers: Sequence[str] = ()) -> list[Need]:
    """In an order in which no compiler comes into use before its headers. `headers` are asked for by name."""
    found: list[Need] = []
    release = facts.cuda or (None if facts.torch else facts.driver.cuda or _WITHOUT_TORCH_OR_DRIVER)
    limits, has_host_fault = Limits(), _has_host_fault(facts, Limits())
    if best:
        limits = limits_of(best.release, best.files.crt)
        has_host_fault = best.host.fault is not None
        runtime = best.files.runtime or best.release
        found += _headers(facts, runtime, {*best.files.headers}, headers)
        if not best.files.cccl or cccl_too_new(runtime, best.files.cccl_release):
            found.append(_cccl(runtime))
    elif release and release[0] >= FIRST_OBTAINABLE_MAJOR and not facts.demands_toolkit:
        sources = sources_beside(facts, release)
        release = sources[0].runtime or release  # nvcc has to agree with the headers that are there.
        present = {name for source in sources for name in source.headers}
        found += _headers(
            facts, release, present, ("cuda_runtime.h", "cuda_profiler_api.h", "nvml.h", *headers)
        )
        cccl = _cccl(release)
        if not any(source.cccl and source.cccl_release in cccl.releases for source in sources):
            found.append(cccl)
        found.append(_nvcc(facts, release))
        limits = _expected_limits(found[-1].releases[0])
        has_host_fault = _has_host_fault(facts, limits)
    if has_host_fault:
        found.append(_gcc(facts, limits))
    python = facts.python
    if facts.torch and not (python.has_headers or python.fetched_headers):
        what = f"Python.h for Python {dotted(python.version)}{python.abi}"
        found.append(Need("python", what, "conda-forge", 30, "Python-2.0", (python.version,)))
    if facts.torch and facts.ninja is None:
        found.append(Need("ninja", "ninja", "PyPI", 1, "Apache-2.0", ()))
    return found


def _headers(facts: Facts, release: Version, present: set[str], asked: Sequence[str]) -> list[Need]:
    for_torch = ATEN_HEADERS if facts.torch else ()
    absent = [name for name in dict.fromkeys((*for_torch, *asked)) if name not in present]
    if not absent:
        return []
    extras, sizes = zip(*(HEADER_WHEELS[name] for name in absent))
    return [Need("headers", ", ".join(absent), "PyPI", sum(sizes), _EULA, (release,), extras)]


def _cccl(runtime: Version) -> Need:
    what = f"CCCL {dotted(runtime)} (Thrust, CUB)"
    if runtime[0] == FIRST_OBTAINABLE_MAJOR:
        older = tuple((runtime[0], minor) for minor in range(runtime[1], -1, -1))
        return Need("cccl", what, "conda-forge", 2, "Apache-2.0", older)
    return Need("cccl", what, "PyPI", 4, "Apache-2.0", (runtime,), ("cccl",))


def _nvcc(facts: Facts, wanted: Version) -> Need:
    if wanted[0] >= FIRST_WHEEL_MAJOR:
        return Need("nvcc", f"nvcc {dotted(wanted)}", "PyPI", 100, _EULA, (wanted,), ("nvcc",))
    # On a tie the newer one goes first, since it knows every GPU that torch does.
    minors = sorted(_CUDA_12_MINORS, key=lambda minor: (abs(minor - wanted[1]), -minor))
    releases = [(wanted[0], minor) for minor in minors]
    working = [release for release in releases if not _has_host_fault(facts, _expected_limits(release))]
    megabytes = 45 if (working or releases)[0] < (12, 8) else 65
    what = f"nvcc {dotted((working or releases)[0])}"
    return Need("nvcc", what, "conda-forge", megabytes, _EULA, tuple(working or releases))


def _gcc(facts: Facts, limits: Limits) -> Need:
    lowest = facts.torch.min_gcc if facts.torch else 0
    highest = max(lowest, min(highest_gcc(facts, limits) or _SAFEST_GCC, _SAFEST_GCC))
    releases = tuple((major,) for major in range(highest, max(lowest, min(highest, 9)) - 1, -1))
    return Need("gcc", f"g++ {highest}", "conda-forge", 120, "GPL-3.0 with the GCC exception", releases)


def _expected_limits(release: Version) -> Limits:
    return Limits(release, max(gcc for since, gcc in _MAX_GCC_SINCE.items() if since <= release))


def _has_host_fault(facts: Facts, limits: Limits) -> bool:
    return choose_host(facts, limits).fault is not None
