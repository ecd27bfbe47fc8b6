"""Which source each header and library comes from, for one compiler."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping

from .._catalog.components import GOES_WITH_NVCC, Component
from .._catalog.releases import CONDA_COMPILER_MAJOR, FIRST_STRICT_MAJOR
from .._model.decision import HostChoice
from .._model.facts import Facts, Files
from .._model.fault import Fault
from .._model.versions import Version, dotted


def sources_beside(facts: Facts, release: Version) -> list[Files]:
    """The installed wheels, then the downloaded headers of the same major, nearest release first."""
    return [facts.wheels.get(release[0], Files()), *_of_same_major(facts.downloaded_headers, release)]


def added_beside(facts: Facts, release: Version) -> list[Files]:
    """The components that were downloaded by name, in the same order."""
    return _of_same_major(facts.added_components, release)


def merge_sources(facts: Facts, nvccs: Files, release: Version, in_place: bool = False) -> Files | Fault:
    """The files for an nvcc of `release` that came with `nvccs`. With `in_place`, others only fill gaps."""
    wheels, *downloaded = sources_beside(facts, facts.cuda or release)
    sources = [nvccs, wheels, *downloaded] if in_place else [wheels, nvccs, *downloaded]
    may_borrow_runtime = not in_place or (facts.compiler_finds_runtime and not nvccs.runtime)
    with_runtime = [source for source in (sources if may_borrow_runtime else [nvccs]) if source.runtime]
    if not with_runtime:
        return Fault("cuda-header-missing", "neither it nor the installed wheels have cuda_runtime.h")
    agreeing = [source for source in with_runtime if _agree(release, source.runtime or ())]
    if not agreeing:
        found = dotted(with_runtime[0].runtime or ())
        return Fault(
            "toolkit-parts-mismatch", f"nvcc is {dotted(release)} but the runtime headers are {found}"
        )

    crt = nvccs.crt or (wheels.crt if wheels.crt and wheels.crt.release in (None, release) else None)
    if crt is None:
        return Fault("toolkit-incomplete", "it has no crt/ headers")
    if crt.release not in (None, release):
        return Fault("toolkit-parts-mismatch", f"nvcc is {dotted(release)} but crt/ is {dotted(crt.release)}")

    # A toolkit's CCCL can be too new for the wheels' headers. The toolkit's headers then serve.
    cccls = [nvccs] if in_place and nvccs.cccl else [nvccs, wheels, *downloaded]
    pairs = [(runtime, _nearest_cccl(cccls, runtime.runtime or ())) for runtime in agreeing]
    runtime, cccl = min(pairs, key=lambda pair: cccl_too_new(pair[0].runtime, pair[1].cccl_release))

    added, bundled = added_beside(facts, runtime.runtime or release), facts.requirement.bundled_libraries
    headers = _first_of_each(source.headers for source in (runtime, *sources, *added))
    libraries = _libraries(bundled, [*sources, *added])
    # A toolkit in place is whole to its owner, so it gains no tool that they didn't ask for.
    installed_tools = {} if in_place else _installed_tools(facts, wheels, release)
    tools = _first_of_each([installed_tools, *(source.tools for source in added)])
    without_added = {*installed_tools, *_libraries(bundled, sources)}
    without_added.update(*(source.headers for source in sources))
    for name in GOES_WITH_NVCC:
        for merged, with_nvcc in ((headers, nvccs.headers), (libraries, nvccs.libraries)):
            if name in with_nvcc:
                merged[name] = with_nvcc[name]
    # What already builds against the user's own cuDNN or NCCL must go on doing so.
    for addon in (*facts.named_addons, *(facts.system_addons if in_place else ())):
        headers = {name: path for name, path in headers.items() if not name.startswith(addon)}
        link_name = re.compile(rf"lib{addon}.*\.so$")
        libraries = {name: path for name, path in libraries.items() if not link_name.match(name)}
    return Files(
        headers=headers,
        cccl=cccl.cccl,
        libraries=libraries,
        stubs=nvccs.stubs,
        crt=crt,
        runtime=runtime.runtime,
        cccl_release=cccl.cccl_release,
        identity=(*wheels.identity, *nvccs.identity),  # A download's path already follows its content.
        tools=tools,
        added=frozenset({*headers, *libraries, *tools} - without_added),
    )


def has_library(component: Component, libraries: Iterable[str]) -> bool:
    """True too for a component that has none."""
    is_its_own = re.compile(f"lib({component.libraries})").fullmatch
    return not component.libraries or any(is_its_own(library_stem(name)) for name in libraries)


def cccl_too_new(runtime: Version | None, cccl: Version | None) -> bool:
    """CCCL 12.9 uses functions that the 12.1 runtime headers lack. The other way round works."""
    return bool(runtime and cccl and runtime[0] == CONDA_COMPILER_MAJOR and cccl > runtime)


def clashing_math(files: Files, host: HostChoice) -> tuple[str, ...]:
    declared = host.compiler.strict_math if host.compiler else ()
    return tuple(name for name in declared if files.crt and name in files.crt.bare_math)


def library_stem(name: str) -> str:
    """libcudart, for libcudart.so.12 and for torch's renamed libcudart-e409450e.so.11.0."""
    return re.sub(r"(-[0-9a-f]{8})?\.so(\.\d+)*$", "", name)


def _of_same_major(downloads: Iterable[tuple[Version, Files]], release: Version) -> list[Files]:
    nearest_first = sorted(downloads, key=lambda download: abs(download[0][1] - release[1]))
    return [files for (major, _), files in nearest_first if major == release[0]]


def _first_of_each(mappings: Iterable[Mapping[str, str]]) -> dict[str, str]:
    merged: dict[str, str] = {}
    for mapping in mappings:
        merged = {**mapping, **merged}
    return merged


def _installed_tools(facts: Facts, wheels: Files, release: Version) -> dict[str, str]:
    """The user's own on PATH go first, so that they are not hidden. An older toolkit's know too few GPUs."""
    older = [f"{each.path}/bin" for each in facts.toolkits if each.nvcc and each.nvcc.version[:2] < release]
    on_path = {
        place: path for place, path in facts.tools_on_path.items() if os.path.dirname(path) not in older
    }
    return _first_of_each([on_path, wheels.tools, facts.tools_of_triton])


def _agree(nvcc: Version, runtime: Version) -> bool:
    return nvcc == runtime or (nvcc[0] == runtime[0] and nvcc[0] < FIRST_STRICT_MAJOR)


def _nearest_cccl(sources: list[Files], runtime: Version) -> Files:
    def distance(source: Files) -> tuple[bool, int]:
        release = source.cccl_release or runtime
        return release > runtime, abs(release[1] - runtime[1])

    return min((source for source in sources if source.cccl), key=distance, default=Files())


def _libraries(bundled: Mapping[str, str], sources: list[Files]) -> dict[str, str]:
    """All the names of one library come from one source, and `libX.so` is added for the linker."""
    merged: dict[str, str] = {}
    for source in sources:
        taken = set(map(library_stem, merged))
        merged.update(item for item in source.libraries.items() if library_stem(item[0]) not in taken)
    for name, path in sorted(merged.items(), reverse=True):
        if ".so." in name:
            merged.setdefault(library_stem(name) + ".so", path)
    for name, path in bundled.items():  # The copy that the consumer loads is the one to link against.
        if ".so" in name:
            merged.update({name: path, library_stem(name) + ".so": path})
    return merged
