"""Which source each header and library comes from, for one compiler."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from .._model import Facts, Fault, Files, dotted

if TYPE_CHECKING:
    from .._model import Version

# From this major on, CCCL refuses an nvcc and runtime headers of different minors.
_STRICT_MAJOR = 13
_GOES_WITH_NVCC = ("fatbinary_section.h", "nvvm.h", "nvPTXCompiler.h", "libcudadevrt.a")


def sources_beside(facts: Facts, release: Version) -> list[Files]:
    """torch's wheels, then the fetched headers of the same major, nearest release first."""
    fetched = sorted(facts.fetched, key=lambda part: abs(part[0][1] - release[1]))
    return [facts.wheels.get(release[0], Files()), *(files for r, files in fetched if r[0] == release[0])]


def mix(facts: Facts, own: Files, release: Version, in_place: bool = False) -> Files | Fault:
    """The files for the nvcc of `release`, whose own are `own`. With `in_place`, others only fill gaps."""
    wheels, *fetched = sources_beside(facts, facts.cuda or release)
    sources = [own, wheels, *fetched] if in_place else [wheels, own, *fetched]
    with_runtime = [source for source in ([own] if in_place else sources) if source.runtime]
    if not with_runtime:
        return Fault("cuda-header-missing", "neither it nor the installed wheels have cuda_runtime.h")
    agreeing = [source for source in with_runtime if _agree(release, source.runtime or ())]
    if not agreeing:
        headers = dotted(with_runtime[0].runtime or ())
        return Fault(
            "toolkit-parts-mismatch", f"nvcc is {dotted(release)} but the runtime headers are {headers}"
        )

    crt = own.crt or (wheels.crt if wheels.crt and wheels.crt.release in (None, release) else None)
    if crt is None:
        return Fault("toolkit-incomplete", "it has no crt/ headers")
    if crt.release not in (None, release):
        return Fault("toolkit-parts-mismatch", f"nvcc is {dotted(release)} but crt/ is {dotted(crt.release)}")

    # A toolkit's own CCCL can be too new for the wheels' headers. Its own headers then serve.
    cccls = [own] if in_place and own.cccl else [source for source in (own, wheels, *fetched) if source.cccl]
    pairs = [(runtime, _nearest_cccl(cccls, runtime.runtime or ())) for runtime in agreeing]
    runtime, cccl = min(pairs, key=lambda pair: cccl_too_new(pair[0].runtime, pair[1].cccl_release))

    from_nvcc = {**own.headers, **own.libraries}
    from_nvcc = {name: path for name, path in from_nvcc.items() if name in _GOES_WITH_NVCC}
    headers_by_name = _merge(source.headers for source in (runtime, *sources))
    libraries = _libraries(facts.torch.bundled if facts.torch else {}, sources)
    # What already builds against the user's own cuDNN or NCCL must go on doing so.
    theirs = (*facts.named_addons, *(facts.system_addons if in_place else ()))
    headers_by_name = {name: path for name, path in headers_by_name.items() if not name.startswith(theirs)}
    libraries = {n: p for n, p in libraries.items() if not (n[3:].startswith(theirs) and n.endswith(".so"))}
    return Files(
        headers={name: from_nvcc.get(name, path) for name, path in headers_by_name.items()},
        cccl=cccl.cccl,
        libraries={name: from_nvcc.get(name, path) for name, path in libraries.items()},
        stubs=own.stubs,
        crt=crt,
        runtime=runtime.runtime,
        cccl_release=cccl.cccl_release,
        identity=(*wheels.identity, *own.identity),  # A fetched part's path already follows its content.
    )


def cccl_too_new(runtime: Version | None, cccl: Version | None) -> bool:
    """CCCL 12.9 uses functions that the 12.1 runtime headers lack. The other way round works."""
    return bool(runtime and cccl and runtime[0] < _STRICT_MAJOR and cccl > runtime)


def library_stem(name: str) -> str:
    """libcudart, for libcudart.so.12 and for torch's renamed libcudart-e409450e.so.11.0."""
    return re.sub(r"(-[0-9a-f]{8})?\.so(\.\d+)*$", "", name)


def _agree(nvcc: Version, runtime: Version) -> bool:
    return nvcc == runtime or (nvcc[0] == runtime[0] and nvcc[0] < _STRICT_MAJOR)


def _nearest_cccl(sources: list[Files], runtime: Version) -> Files:
    def distance(source: Files) -> tuple[bool, int]:
        release = source.cccl_release or runtime
        return release > runtime, abs(release[1] - runtime[1])

    return min(sources, key=distance, default=Files())


def _merge(mappings: Iterable[Mapping[str, str]]) -> dict[str, str]:
    merged: dict[str, str] = {}
    for mapping in mappings:
        merged = {**mapping, **merged}
    return merged


def _libraries(bundled: Mapping[str, str], sources: list[Files]) -> dict[str, str]:
    """All the names of one library come from one source, and `libX.so` is added for the linker."""
    merged: dict[str, str] = {}
    for source in sources:
        taken = set(map(library_stem, merged))
        merged.update(
            {name: path for name, path in source.libraries.items() if library_stem(name) not in taken}
        )
    for name, path in sorted(merged.items(), reverse=True):
        if ".so." in name:
            merged.setdefault(library_stem(name) + ".so", path)
    for name, path in bundled.items():  # The copy that torch loads is the one to link against.
        if ".so" in name:
            merged.update({name: path, library_stem(name) + ".so": path})
    return merged
